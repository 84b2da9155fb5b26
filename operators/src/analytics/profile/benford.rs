//! Leading digits against Benford's law.

use serde::{Deserialize, Serialize};

use crate::Number;
use crate::base::number::Form;
use crate::exact::{ExactSum, Keep, ValueCounts};

/// With fewer numbers, the rarest digit is expected less than five times, and chi-squared means little.
const FEWEST_NUMBERS: i64 = 110;

/// How far the leading digits of a path's numbers are from Benford's law. Zeros are left out and signs ignored.
///
/// It is given for at least 110 numbers with nine different values, the largest at least ten times the smallest. It is
/// no verdict: numbers that span few powers of ten, or that are cut off, stray from the law in all honesty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Benford {
    /// How many numbers start with each digit from 1 to 9, as they are written in decimal.
    pub digits: [i64; 9],
    /// Pearson's statistic, with 8 degrees of freedom. It grows with the count, however slight the deviation.
    pub chi_squared: Number,
    /// The effect size: the mean absolute difference between the nine shares and the law's.
    pub deviation: Number,
}

impl Benford {
    /// The share of each digit d from 1 to 9 under the law: log10(1 + 1/d).
    pub fn shares() -> [f64; 9] {
        std::array::from_fn(|index| libm::log10(1.0 + 1.0 / (index + 1) as f64))
    }

    pub(super) fn of(numbers: &ValueCounts<Number>, &Digits(digits): &Digits) -> Option<Self> {
        let count = digits.into_iter().fold(0, i64::wrapping_add);
        if count < FEWEST_NUMBERS || !is_spread_out(numbers) {
            return None;
        }
        let gaps = || digits.into_iter().zip(Self::shares()).map(|(n, law)| (n as f64 / count as f64 - law, law));
        Some(Self {
            digits,
            chi_squared: (count as f64 * gaps().map(|(gap, law)| gap * gap / law).sum::<f64>()).into(),
            deviation: (gaps().map(|(gap, _)| gap.abs()).sum::<f64>() / 9.0).into(),
        })
    }
}

fn is_spread_out(numbers: &ValueCounts<Number>) -> bool {
    let (last_negative, first_positive) = (numbers.rank(&Number::ZERO) - 1, numbers.rank(&Number::LEAST_POSITIVE));
    let magnitudes = |ranks: [i64; 2]| ranks.into_iter().filter_map(|rank| Some(magnitude(*numbers.nth(rank)?)));
    let ends = magnitudes([last_negative, first_positive]).min().zip(magnitudes([0, numbers.count() - 1]).max());
    let spans_a_decade = ends.is_some_and(|(least, most)| ExactSum::of([(most, 1), (least, -10)]).signum() >= 0);
    spans_a_decade && numbers.iter().filter(|(number, _)| **number != Number::ZERO).nth(8).is_some()
}

fn magnitude(number: Number) -> Number {
    ExactSum::of([(number, if number < Number::ZERO { -1 } else { 1 })]).divided_by(1, Keep::Decimal)
}

/// How many numbers start with each digit from 1 to 9.
#[derive(Default, PartialEq)]
pub(super) struct Digits([i64; 9]);

impl Digits {
    #[inline]
    pub(super) fn update(&mut self, number: Number, diff: i64) {
        if let Some(digit) = leading_digit(number) {
            let count = &mut self.0[usize::from(digit) - 1];
            *count = count.wrapping_add(diff);
        }
    }
}

/// A float's is read from its text, because the float 0.3 is a little below three tenths.
#[inline]
fn leading_digit(number: Number) -> Option<u8> {
    let first =
        |digits: i128| Some((digits.unsigned_abs() / 10u128.pow(digits.unsigned_abs().checked_ilog10()?)) as u8);
    match number.form() {
        Form::Integer(integer) => first(integer),
        Form::Decimal(decimal) => first(decimal.digits),
        Form::Float(float) => {
            zmij::Buffer::new().format(float).bytes().find(|byte| (b'1'..=b'9').contains(byte)).map(|byte| byte - b'0')
        }
    }
}

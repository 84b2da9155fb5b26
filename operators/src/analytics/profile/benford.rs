//! Leading digits against Benford's law.

use serde::{Deserialize, Serialize};

use crate::Number;
use crate::base::number::Form;
use crate::exact::{ExactSum, Keep, ValueCounts};

/// With fewer numbers, the rarest digit is expected less than five times, and chi-squared means little.
const FEWEST_NUMBERS: i64 = 110;
/// The law is about numbers that range over several powers of ten. Identifiers, times and most measurements do not.
const LEAST_SPAN: isize = 100;

/// How far the leading digits of a path's numbers are from Benford's law. Zeros are left out and signs ignored.
///
/// It is given for at least 110 numbers with nine different values, of which the middle 90% of the commoner sign span a
/// factor of 100. It is no verdict: numbers that are cut off stray from the law in all honesty.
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
    let signs = [0..numbers.rank(&Number::ZERO), numbers.rank(&Number::LEAST_POSITIVE)..numbers.count()];
    let ranks = signs.into_iter().max_by_key(|ranks| ranks.end - ranks.start).unwrap_or_default();
    let tail = (ranks.end - ranks.start) / 20;
    let ends = [ranks.start + tail, ranks.end - 1 - tail].map(|rank| numbers.nth(rank).copied().map(magnitude));
    let is_wide = |(a, b): (Number, Number)| ExactSum::of([(a.max(b), 1), (a.min(b), -LEAST_SPAN)]).signum() >= 0;
    ends[0].zip(ends[1]).is_some_and(is_wide)
        && numbers.iter().filter(|(number, _)| **number != Number::ZERO).nth(8).is_some()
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

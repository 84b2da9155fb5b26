//! Numbers as millionths, which is how sums and lists keep money.

use recant_operators::Number;

const MILLION: i64 = 1_000_000;

/// A column of numbers with no null among them, as millionths. Each has its group and its weight.
pub struct Amounts<'a> {
    pub groups: &'a [u32],
    pub millionths: &'a [i64],
    pub weights: &'a [isize],
}

impl Amounts<'_> {
    #[inline(always)]
    pub fn add_to<S>(&self, states: &mut [S], add: impl Fn(&mut S, i64, isize)) {
        for ((&group, &millionths), &weight) in self.groups.iter().zip(self.millionths).zip(self.weights) {
            add(&mut states[group as usize], millionths, weight);
        }
    }
}

/// Of a number that has at most six places, if they fit.
#[inline(always)]
pub fn millionths(number: Number) -> Option<i64> {
    let (digits, exponent) = number.to_decimal()?;
    match exponent {
        0 => i64::try_from(digits).ok()?.checked_mul(MILLION),
        -6 => digits.try_into().ok(),
        _ => None,
    }
}

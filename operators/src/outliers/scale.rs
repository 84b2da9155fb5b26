//! The median and the MAD that a key's values are measured by.

use crate::Number;
use crate::exact::{ExactSum, ValueCounts};

/// The MAD of a standard normal distribution, as Iglewicz and Hoaglin round it.
const NORMAL_MAD: f64 = 0.6745;

pub(super) struct Scale {
    /// The median is their mean, which may be no `Number`: large integers can lie closer together than floats do.
    middle: [Number; 2],
    pub(super) median: Number,
    pub(super) mad: Number,
}

impl Scale {
    /// `None` if there is nothing but NaN.
    pub(super) fn of(counts: &ValueCounts<Number>) -> Option<Self> {
        let (median, mad, count) = (counts.median()?, counts.mad()?, counts.rank(&Number::NAN));
        Some(Self { middle: [*counts.nth((count - 1) / 2)?, *counts.nth(count / 2)?], median, mad })
    }

    pub(super) fn gives_scores(&self) -> bool {
        self.mad > Number::ZERO && self.mad.is_finite()
    }

    /// Whether every value has the same z by both. The middle two can move while their mean does not.
    pub(super) fn scores_like(&self, other: &Self) -> bool {
        let sum = |scale: &Self, sign| scale.middle.map(|value| (value, sign));
        (self.median, self.mad) == (other.median, other.mad)
            && ExactSum::quotient(sum(self, 1).into_iter().chain(sum(other, -1)), 1) == Number::ZERO
    }

    /// The exact distance of `value` above the median, divided by `divisor` and rounded once.
    fn deviation(&self, value: Number, divisor: isize) -> Number {
        ExactSum::quotient([(value, 2), (self.middle[0], -1), (self.middle[1], -1)], 2 * divisor)
    }

    /// It never falls as `value` rises, so the outliers are the two ends of the sorted values.
    pub(super) fn z(&self, value: Number) -> f64 {
        let in_mads = |divisor| self.deviation(value, divisor).to_f64() / self.mad.to_f64();
        let whole = in_mads(1);
        // Two finite floats can be farther apart than any float, but not twice as far.
        NORMAL_MAD * if whole.is_finite() { whole } else { 2.0 * in_mads(2) }
    }
}

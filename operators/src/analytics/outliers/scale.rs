//! The median and the spread that a key's values are measured by.

use crate::Number;
use crate::exact::{ExactSum, Keep, ValueCounts};

/// The MAD of a standard normal distribution, as Iglewicz and Hoaglin round it.
const NORMAL_MAD: f64 = 0.6745;
/// The standard deviation of a normal distribution over its mean distance from the median: the root of pi / 2.
const NORMAL_MEAN_DISTANCES: f64 = 1.253314;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scale {
    /// The median is their mean, which may be no `Number`: floats can lie closer together than their means do.
    middle: [Number; 2],
    pub(super) median: Number,
    pub(super) mad: Number,
    /// The mean distance of the finite values from the median, where the MAD is 0 and so measures nothing.
    mean_distance: Option<Number>,
}

impl Scale {
    /// `None` if there is nothing but NaN. `distances` is that of `counts`, and is made anew if it does not serve.
    pub(super) fn of(counts: &ValueCounts<Number>, distances: &mut Option<Box<Distances>>) -> Option<Self> {
        let (median, mad, count) = (counts.median()?, counts.mad()?, counts.rank(&Number::NAN));
        let middle = [*counts.nth((count - 1) / 2)?, *counts.nth(count / 2)?];
        let mean_distance = (mad == Number::ZERO).then(|| {
            distances.take_if(|distances| distances.center != middle[0]);
            distances.get_or_insert_with(|| Distances::of(counts, middle[0]).into()).mean()
        });
        Some(Self { middle, median, mad, mean_distance })
    }

    pub(super) fn gives_scores(&self) -> bool {
        self.mad.is_finite()
    }

    /// Whether every value has the same z by both. The middle two can move while their mean does not.
    pub(super) fn scores_like(&self, other: &Self) -> bool {
        let sum = |scale: &Self, sign| scale.middle.map(|value| (value, sign));
        (self.median, self.mad, self.mean_distance) == (other.median, other.mad, other.mean_distance)
            && ExactSum::of(sum(self, 1).into_iter().chain(sum(other, -1))).signum() == 0
    }

    /// The exact distance of `value` above the median, divided by `divisor` and rounded once.
    fn deviation(&self, value: Number, divisor: isize) -> Number {
        ExactSum::quotient([(value, 2), (self.middle[0], -1), (self.middle[1], -1)], 2 * divisor)
    }

    /// About the value that has this `z`.
    pub(super) fn value_at(&self, z: f64) -> f64 {
        let unit =
            self.mean_distance.map_or(self.mad.to_f64() / NORMAL_MAD, |mean| mean.to_f64() * NORMAL_MEAN_DISTANCES);
        self.median.to_f64() + z * unit
    }

    /// It never falls as `value` rises, so the outliers are the two ends of the sorted values. It is NaN for the median
    /// if all finite values are equal.
    pub(super) fn z(&self, value: Number) -> f64 {
        let spread = self.mean_distance.unwrap_or(self.mad).to_f64();
        let in_spreads = |divisor| self.deviation(value, divisor).to_f64() / spread;
        // Two finite floats can be farther apart than any float, but not twice as far.
        let ratio = Some(in_spreads(1)).filter(|ratio| ratio.is_finite()).unwrap_or_else(|| 2.0 * in_spreads(2));
        if self.mean_distance.is_some() { ratio / NORMAL_MEAN_DISTANCES } else { NORMAL_MAD * ratio }
    }
}

/// The total distance of the finite values from one of them, which follows changes at O(1) each.
pub(super) struct Distances {
    center: Number,
    total: ExactSum,
    count: i64,
}

impl Distances {
    fn of(counts: &ValueCounts<Number>, center: Number) -> Self {
        let mut distances = Self { center, total: ExactSum::default(), count: 0 };
        counts.iter().for_each(|(&value, count)| distances.update(value, count as isize));
        distances
    }

    pub(super) fn update(&mut self, value: Number, diff: isize) {
        if value.is_finite() {
            self.total.update(value.max(self.center), diff);
            self.total.update(value.min(self.center), diff.wrapping_neg());
            self.count = self.count.wrapping_add(diff as i64);
        }
    }

    fn mean(&self) -> Number {
        self.total.divided_by(self.count.max(1), Keep::Nothing)
    }
}

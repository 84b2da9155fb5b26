//! The median absolute deviation, by selection.

use super::{ExactSum, Keep, ValueCounts};
use crate::Number;

impl ValueCounts<Number> {
    /// The median of the absolute deviations from the median, leaving out NaN. Both medians average the middle two.
    ///
    /// It is exact if the values that decide it are integers or decimals and it fits 38 digits, and is otherwise rounded
    /// once. An infinity is infinitely far from a finite median, and a median that is not finite gives NaN. It costs
    /// O(log n) look-ups.
    ///
    /// ```
    /// use recant_operators::{Number, exact::ValueCounts};
    ///
    /// let mut counts = ValueCounts::<Number>::default();
    /// [1, 2, 4, 900, 901].into_iter().for_each(|value| counts.update(value.into(), 1));
    /// counts.update(901.into(), -1);
    /// assert_eq!(counts.mad(), Some(1.5.into()));
    /// ```
    pub fn mad(&self) -> Option<Number> {
        let count = Some(self.without_nan()).filter(|&count| count > 0)?;
        let ranks = [(count - 1) / 2, count / 2];
        let middle = self.pair(ranks)?;
        if !middle.iter().all(|value| value.is_finite()) {
            return Some(Number::NAN);
        }
        let lower = self.nth_nearest(ranks[0], middle, count)?;
        let upper = if count % 2 == 1 { lower } else { self.nth_nearest(ranks[1], middle, count)? };
        // Each of the two deviations is doubled, which keeps the median from being rounded.
        let mut fourfold = ExactSum::default();
        for value in [lower, upper] {
            if !value.is_finite() {
                return Some(f64::INFINITY.into());
            }
            let sign = if value <= middle[0] { -1 } else { 1 };
            fourfold.update(value, 2 * sign);
            middle.iter().for_each(|&half| fourfold.update(half, -sign));
        }
        let has_floats = [lower, upper].iter().chain(&middle).any(|value| value.as_decimal().is_none());
        Some(fourfold.divided_by(4, if has_floats { Keep::Nothing } else { Keep::Decimal }))
    }

    /// The value whose distance from the mean of `middle` has zero-based `rank`, among the least `count` values.
    ///
    /// The `rank + 1` nearest values are neighbours, so this finds where their run starts and takes its farther end.
    fn nth_nearest(&self, rank: i64, middle: [Number; 2], count: i64) -> Option<Number> {
        let (mut first, mut limit) = (0, count - rank - 1);
        while first < limit {
            let start = first.midpoint(limit);
            if adds_to_less(self.pair([start, start + rank + 1])?, middle) {
                first = start + 1;
            } else {
                limit = start;
            }
        }
        let ends = self.pair([first, first + rank])?;
        Some(if adds_to_less(ends, middle) { ends[0] } else { ends[1] })
    }

    fn pair(&self, ranks: [i64; 2]) -> Option<[Number; 2]> {
        Some([*self.nth(ranks[0])?, *self.nth(ranks[1])?])
    }
}

/// Whether the exact sum of `pair` is below that of `other`. It is not if `pair` holds both infinities.
fn adds_to_less(pair: [Number; 2], other: [Number; 2]) -> bool {
    let ([a, b], [c, d]) = (pair.map(Number::to_f64), other.map(Number::to_f64));
    let (estimate, error) = ((a + b) - (c + d), (a.abs() + b.abs() + c.abs() + d.abs()) * (4.0 * f64::EPSILON));
    // Below the least normal float, a decimal's rounding error no longer shrinks with it.
    if estimate.abs() > error + f64::MIN_POSITIVE {
        return estimate < 0.0;
    }
    let difference = ExactSum::of([(pair[0], 1), (pair[1], 1), (other[0], -1), (other[1], -1)]);
    difference.non_finite().map_or_else(|| difference.signum() < 0, |sum| sum < Number::ZERO)
}

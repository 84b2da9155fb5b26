//! Aggregates that keep a count for each distinct value, and so ignore a value whose count is negative.

use super::numeric_aggregate;
use crate::base::quantile::{all_quantiles, read_all};
use crate::exact::ValueCounts;
use crate::{Number, Quantile, Result};

/// The least value. It keeps [`ValueCounts`], so retracting the least reveals the next in O(log n).
#[derive(Clone, Copy, Debug, Default)]
pub struct Min;
numeric_aggregate!([] Min, ValueCounts<Number>, |_, state| -> Option<Number> { state.min() });

/// The greatest value, which is NaN if there is one. It keeps [`ValueCounts`], at O(log n) for a change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Max;
numeric_aggregate!([] Max, ValueCounts<Number>, |_, state| -> Option<Number> { state.max() });

/// The middle value, or the mean of the middle two, leaving out NaN. It keeps [`ValueCounts`], at O(log n) for a change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Median;
numeric_aggregate!([] Median, ValueCounts<Number>, |_, state| -> Option<Number> { state.median() });

/// The median of the absolute deviations from the median, leaving out NaN, as [`ValueCounts::mad`] gives it.
///
/// A change costs O(log n), and a read O(log<sup>2</sup> n).
#[derive(Clone, Copy, Debug, Default)]
pub struct Mad;
numeric_aggregate!([] Mad, ValueCounts<Number>, |_, state| -> Option<Number> { state.mad() });

/// For each q, the value of the nearest [rank](Quantile), leaving out NaN. It keeps [`ValueCounts`], at O(log n) for a
/// change.
#[derive(Clone, Copy, Debug)]
pub struct ExactQuantiles<const N: usize>([Quantile; N]);

impl<const N: usize> ExactQuantiles<N> {
    /// Refuses a fraction outside 0 to 1.
    pub fn new(fractions: [f64; N]) -> Result<Self> {
        all_quantiles(fractions).map(Self)
    }
}

numeric_aggregate!([const N: usize] ExactQuantiles<N>, ValueCounts<Number>, |this, state| -> Option<[Number; N]> {
    read_all(&this.0, |q| state.quantile(q))
});

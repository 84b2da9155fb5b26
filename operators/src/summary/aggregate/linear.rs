//! Aggregates whose state is a few sums. They keep no rows, so an unmatched retraction counts as negative weight.

use super::{Aggregate, Context, numeric_aggregate};
use crate::Number;
use crate::exact::{ExactSum, Moments};

/// The number of rows, nulls included.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count;

impl<V: ?Sized> Aggregate<V> for Count {
    type State = i64;
    type Output = i64;

    fn make(&self) -> i64 {
        0
    }

    #[inline]
    fn update(&self, state: &mut i64, _: &V, diff: isize) {
        *state = state.wrapping_add(diff as i64);
    }

    #[inline]
    fn merge(&self, state: &mut i64, other: &i64) {
        *state = state.wrapping_add(*other);
    }

    fn is_zero(&self, state: &i64) -> bool {
        *state == 0
    }

    #[inline]
    fn read(&self, state: &i64, _: &Context) -> i64 {
        *state
    }
}

/// The number of values that are not `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct CountValues;

impl<V> Aggregate<Option<V>> for CountValues {
    type State = i64;
    type Output = i64;

    fn make(&self) -> i64 {
        0
    }

    fn update(&self, state: &mut i64, value: &Option<V>, diff: isize) {
        value.iter().for_each(|value| Count.update(state, value, diff));
    }

    fn merge(&self, state: &mut i64, other: &i64) {
        *state = state.wrapping_add(*other);
    }

    fn is_zero(&self, state: &i64) -> bool {
        *state == 0
    }

    fn read(&self, state: &i64, _: &Context) -> i64 {
        *state
    }
}

/// The exact sum, rounded once if it has floats or over 38 digits; `None` when every value is null. See [`ExactSum`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;
numeric_aggregate!([] Sum, ExactSum, |_, state| -> Option<Number> { state.sum() });

/// The exact mean, rounded once; `None` when every value is null. See [`ExactSum`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean;
numeric_aggregate!([] Mean, ExactSum, |_, state| -> Option<Number> { state.mean() });

/// The exact sample variance, rounded once; `None` of fewer than two values. See [`Moments`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Variance;
numeric_aggregate!([] Variance, Moments, |_, state| -> Option<Number> { state.variance() });

/// The exact sample standard deviation, rounded once; `None` of fewer than two values. See [`Moments`].
#[derive(Clone, Copy, Debug, Default)]
pub struct StdDev;
numeric_aggregate!([] StdDev, Moments, |_, state| -> Option<Number> { state.std_dev() });

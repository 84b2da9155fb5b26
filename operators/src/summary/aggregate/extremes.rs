//! The minimum and maximum of an input that has no retractions.

use super::{Context, Summary};
use crate::{Number, Numeric};

/// The least and the greatest value, as [`Min`](super::Min) and [`Max`](super::Max) give them; `None` when every value
/// is null. The greatest is NaN if there is one.
///
/// In [`AppendOnly`](super::AppendOnly) it keeps those two numbers alone, and a change costs O(1).
///
/// ```
/// use recant_operators::aggregate::{Aggregate, AppendOnly, Extremes};
///
/// let range = AppendOnly(Extremes).of(|value: &i32| *value);
/// let mut state = range.make();
/// [4, -2, 9].iter().for_each(|value| range.update(&mut state, value, 1));
/// assert_eq!(range.read(&state, &Default::default()), Some(((-2).into(), 9.into())));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Extremes;

impl<V: Numeric> Summary<V> for Extremes {
    type Item = Number;
    type State = Option<(Number, Number)>;
    type Output = Option<(Number, Number)>;
    const ORDER_MATTERS: bool = false;

    #[inline]
    fn item(&self, value: &V) -> Option<Number> {
        value.number()
    }

    fn make(&self) -> Self::State {
        None
    }

    #[inline]
    fn insert(&self, state: &mut Self::State, item: &Number, _: u64) {
        widen(state, (*item, *item));
    }

    fn merge(&self, state: &mut Self::State, other: &Self::State) {
        other.iter().for_each(|&range| widen(state, range));
    }

    fn read(&self, state: &Self::State, _: &Context) -> Self::Output {
        *state
    }
}

#[inline]
fn widen(range: &mut Option<(Number, Number)>, (least, greatest): (Number, Number)) {
    *range = Some(range.map_or((least, greatest), |range| (range.0.min(least), range.1.max(greatest))));
}

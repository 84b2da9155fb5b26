//! The least and the greatest value of any ordered type.
//!
//! Each keeps a count for each distinct value, at O(log n) for a change, so retracting the result reveals the next. A
//! value whose count is negative is ignored, and `None` is a value like any other.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Aggregate, Context, Unmerge};
use crate::exact::ValueCounts;

/// The least value in its own order. Of (time, value) pairs, that is the earliest.
#[derive(Clone, Copy, Debug, Default)]
pub struct First;

/// The greatest value in its own order. Of (time, value) pairs, that is the latest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Last;

/// The value for which the function gives the least. Of those that tie, it is the least.
///
/// ```
/// use recant_operators::prelude::*;
///
/// let cheapest = MinBy(|offer: &(char, u32)| offer.1);
/// let mut state = cheapest.make();
/// [(('a', 7), 1), (('b', 3), 1), (('c', 5), 1), (('b', 3), -1)]
///     .iter()
///     .for_each(|(offer, diff)| cheapest.update(&mut state, offer, *diff));
/// assert_eq!(cheapest.read(&state, &Default::default()), Some(('c', 5)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct MinBy<F>(pub F);

/// The value for which the function gives the greatest. Of those that tie, it is the greatest.
#[derive(Clone, Copy, Debug)]
pub struct MaxBy<F>(pub F);

macro_rules! extreme {
    ([$($generics:tt)*] $aggregate:ty, $order:ty, |$this:pat_param, $value:pat_param| $key:expr, |$count:pat_param| $rank:expr) => {
        impl<V: Clone + Ord + Debug + Send + Serialize + DeserializeOwned + 'static, $($generics)*> Aggregate<V>
            for $aggregate
        {
            type State = ValueCounts<($order, V)>;
            type Output = Option<V>;

            fn make(&self) -> Self::State {
                ValueCounts::default()
            }

            fn update(&self, state: &mut Self::State, value: &V, diff: isize) {
                let ($this, $value) = (self, value);
                state.update(($key, value.clone()), diff);
            }

            fn merge(&self, state: &mut Self::State, other: &Self::State) {
                state.merge(other);
            }

            fn unmerge<'a>(
                &self,
                state: &mut Self::State,
                gone: impl Iterator<Item = &'a Self::State> + Clone,
                rest: impl Iterator<Item = &'a Self::State> + Clone,
            ) {
                state.unmerge(gone, rest);
            }

            fn is_zero(&self, state: &Self::State) -> bool {
                state.is_zero()
            }

            fn read(&self, state: &Self::State, _: &Context) -> Option<V> {
                let $count = state.count();
                state.nth($rank).map(|(_, value)| value.clone())
            }

            fn heap_bytes(&self, state: &Self::State) -> usize {
                state.heap_bytes()
            }
        }
    };
}

extreme!([] First, (), |_, _| (), |_| 0);
extreme!([] Last, (), |_, _| (), |count| count.saturating_sub(1));
extreme!(
    [O: Clone + Ord + Send + Serialize + DeserializeOwned + 'static, F: Fn(&V) -> O + Clone + 'static]
    MinBy<F>, O, |this, value| this.0(value), |_| 0
);
extreme!(
    [O: Clone + Ord + Send + Serialize + DeserializeOwned + 'static, F: Fn(&V) -> O + Clone + 'static]
    MaxBy<F>, O, |this, value| this.0(value), |count| count.saturating_sub(1)
);

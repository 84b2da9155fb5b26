//! Exact aggregates that keep a count for each distinct item, and so ignore an item whose count is negative.

use super::{Aggregate, Context};
use crate::base::error::require;
use crate::exact::{DistinctItems, FrequentItems, ItemEntropy};
use crate::{Categorical, Number, Result};

/// Implements [`Aggregate`] for all categorical values from a plain data structure with the usual verbs.
macro_rules! item_aggregate {
    ($aggregate:ty, $state:ident, |$this:pat_param, $read:ident| -> $output:ty $body:block) => {
        impl<V: Categorical> Aggregate<V> for $aggregate {
            type State = $state<V::Item>;
            type Output = $output;

            fn make(&self) -> Self::State {
                $state::default()
            }

            #[inline(always)]
            fn update(&self, state: &mut Self::State, value: &V, diff: isize) {
                if let Some(item) = value.item() {
                    state.update(item, diff);
                }
            }

            fn merge(&self, state: &mut Self::State, other: &Self::State) {
                state.merge(other);
            }

            fn settle(&self, state: &mut Self::State) {
                state.settle();
            }

            fn is_zero(&self, state: &Self::State) -> bool {
                state.is_zero()
            }

            fn read(&self, $read: &Self::State, _: &Context) -> $output {
                let $this = self;
                $body
            }

            fn heap_bytes(&self, state: &Self::State) -> usize {
                state.heap_bytes()
            }
        }
    };
}

/// The number of distinct items. One counts until its last copy is retracted. Nulls are skipped, and NaN is one item.
///
/// It keeps [`DistinctItems`], at O(1) for a change.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactDistinct;
item_aggregate!(ExactDistinct, DistinctItems, |_, state| -> i64 { state.distinct() });

/// The k most frequent items with their counts, by falling count and then by rising item. Nulls are skipped.
///
/// It keeps [`FrequentItems`], so retracting a leader reveals the next. A change costs O(log n), and a read O(k).
#[derive(Clone, Copy, Debug)]
pub struct TopK(usize);

impl TopK {
    /// Refuses a `k` of 0.
    pub fn new(k: usize) -> Result<Self> {
        require(k > 0, "k", k, "at least 1").map(|()| Self(k))
    }
}

item_aggregate!(TopK, FrequentItems, |this, state| -> Vec<(V::Item, i64)> { state.top(this.0) });

/// The Shannon entropy of the items, in bits; `None` when every value is null. NaN is one item.
///
/// It keeps [`ItemEntropy`], at O(log n) for a change or a read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entropy;
item_aggregate!(Entropy, ItemEntropy, |_, state| -> Option<Number> { state.entropy() });

//! About how often some chosen items occur.

use super::sketch_state;
use crate::aggregate::{Aggregate, Context, Summary};
use crate::sketch::{ConservativeCountMin, CountMin, Sketch};
use crate::{Categorical, Item, Result};

/// How often each watched item occurs, in the order given, estimated by a [`CountMin`] of all items but nulls.
///
/// The sketch is 2,719 by 5 unless set, and at most 109 KB at that size. An unmatched retraction counts as negative
/// weight. A change costs O(depth), and a changed result that much for each watched item.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, Frequencies};
///
/// let failures = Frequencies::new([404, 500]).of(|status: &u16| *status);
/// let mut state = failures.make();
/// for (status, diff) in [(200, 90), (404, 3), (404, -1)] {
///     failures.update(&mut state, &status, diff);
/// }
/// assert_eq!(failures.read(&state, &Default::default()), [2, 0]);
/// ```
#[derive(Clone, Debug)]
pub struct Frequencies<I> {
    watched: Vec<I>,
    empty: CountMin,
}

impl<I: Item> Frequencies<I> {
    /// Reports on the `watched` items.
    pub fn new(watched: impl IntoIterator<Item = I>) -> Self {
        Self { watched: watched.into_iter().collect(), empty: CountMin::default() }
    }

    /// Sets the size of the sketch, as [`CountMin::new`] does.
    pub fn size(self, width: usize, depth: usize) -> Result<Self> {
        Ok(Self { empty: CountMin::new(width, depth)?, ..self })
    }
}

impl<I: Item, V: Categorical<Item = I>> Aggregate<V> for Frequencies<I> {
    type Output = Vec<i64>;
    sketch_state!(CountMin);

    #[inline]
    fn update(&self, state: &mut CountMin, value: &V, diff: isize) {
        if let Some(item) = value.item() {
            state.update(item, diff);
        }
    }

    fn is_zero(&self, state: &CountMin) -> bool {
        state.is_zero()
    }

    fn read(&self, state: &CountMin, _: &Context) -> Vec<i64> {
        self.watched.iter().map(|item| state.estimate(item)).collect()
    }
}

/// Like [`Frequencies`], from a [`ConservativeCountMin`]: estimates are closer, but items only go in and order matters.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, ConservativeFrequencies, Rebuilt};
///
/// let failures = Rebuilt(ConservativeFrequencies::new([404, 500])).of(|status: &u16| *status);
/// let mut state = failures.make();
/// failures.update(&mut state, &404, 3);
/// failures.update(&mut state, &404, -1);
/// assert_eq!(failures.read(&state, &Default::default()), [2, 0]);
/// ```
#[derive(Clone, Debug)]
pub struct ConservativeFrequencies<I> {
    watched: Vec<I>,
    empty: ConservativeCountMin,
}

impl<I: Item> ConservativeFrequencies<I> {
    /// Reports on the `watched` items.
    pub fn new(watched: impl IntoIterator<Item = I>) -> Self {
        Self { watched: watched.into_iter().collect(), empty: ConservativeCountMin::default() }
    }

    /// Sets the size of the sketch, as [`ConservativeCountMin::new`] does.
    pub fn size(self, width: usize, depth: usize) -> Result<Self> {
        Ok(Self { empty: ConservativeCountMin::new(width, depth)?, ..self })
    }
}

impl<I: Item, V: Categorical<Item = I>> Summary<V> for ConservativeFrequencies<I> {
    type Item = I;
    type Output = Vec<u64>;
    sketch_state!(ConservativeCountMin);

    #[inline]
    fn item(&self, value: &V) -> Option<I> {
        value.item().cloned()
    }

    #[inline]
    fn insert(&self, state: &mut ConservativeCountMin, item: &I, count: u64) {
        state.update(item, count);
    }

    fn read(&self, state: &ConservativeCountMin, _: &Context) -> Vec<u64> {
        self.watched.iter().map(|item| state.estimate(item)).collect()
    }
}

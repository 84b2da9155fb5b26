//! Summaries that cannot take a value back, and the two ways to make an aggregate of one.

use std::borrow::Cow;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Aggregate, Context, Unmerge};
use crate::exact::ValueCounts;

/// Like an [`Aggregate`], but values only go in, and their order may matter.
///
/// [`Rebuilt`] makes it an aggregate that takes retractions, and [`AppendOnly`] one that stays small.
pub trait Summary<V: ?Sized>: Clone + 'static {
    /// What is taken from each value.
    type Item: Clone + Ord + Send + Serialize + DeserializeOwned + 'static;
    /// The summary itself.
    type State: Clone + Send + Serialize + DeserializeOwned + 'static;
    /// The result.
    type Output: Clone + Ord + Debug + 'static;

    /// Whether the order of inserts and merges can change the output. If not, items need not be sorted.
    const ORDER_MATTERS: bool = true;

    /// The value's item, or `None` to skip it.
    fn item(&self, value: &V) -> Option<Self::Item>;

    /// The summary of no items.
    fn make(&self) -> Self::State;

    /// Adds `item` `count` times. The count is never zero.
    fn insert(&self, state: &mut Self::State, item: &Self::Item, count: u64);

    /// Adds everything that `other` has seen.
    fn merge(&self, state: &mut Self::State, other: &Self::State);

    /// The result.
    fn read(&self, state: &Self::State, context: &Context) -> Self::Output;

    /// About how many bytes the state holds beyond its own size, for reports. It should cost O(1).
    fn heap_bytes(&self, _state: &Self::State) -> usize {
        0
    }
}

/// A [`Summary`] that takes retractions: it keeps a count for each distinct item, and builds the summary from them, in
/// sorted order, for each read.
///
/// So the result is exact in the usual sense: it depends on neither order nor history. The price is O(n) memory and
/// O(n) for each changed result, for n distinct items. An item whose count is negative is ignored.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rebuilt<S>(pub S);

impl<V: ?Sized, S: Summary<V>> Aggregate<V> for Rebuilt<S> {
    type State = ValueCounts<S::Item>;
    type Output = S::Output;

    fn make(&self) -> Self::State {
        ValueCounts::default()
    }

    fn update(&self, state: &mut Self::State, value: &V, diff: isize) {
        if let Some(item) = self.0.item(value) {
            state.update(item, diff);
        }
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

    fn read(&self, state: &Self::State, context: &Context) -> S::Output {
        let mut summary = self.0.make();
        state.iter().for_each(|(item, count)| self.0.insert(&mut summary, item, count.unsigned_abs()));
        self.0.read(&summary, context)
    }

    fn heap_bytes(&self, state: &Self::State) -> usize {
        state.heap_bytes()
    }
}

/// A [`Summary`] in its own small state. A retraction cancels an insert of its own logical time. Operators reject any
/// other, as [`Rejection::Retraction`].
///
/// Each logical time's items go in sorted, so the result is the same for any number of workers. Where order matters, it
/// does depend on how the rows were divided into logical times.
///
/// [`Rejection::Retraction`]: crate::Rejection::Retraction
#[derive(Clone, Copy, Debug, Default)]
pub struct AppendOnly<S>(pub S);

/// The state of an [`AppendOnly`] aggregate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Appended<I, S> {
    /// Absent until an item goes in.
    summary: Option<S>,
    /// This logical time's items, where order matters.
    waiting: Vec<(I, u64)>,
}

impl<V: ?Sized, S: Summary<V>> Aggregate<V> for AppendOnly<S> {
    type State = Appended<S::Item, S::State>;
    type Output = S::Output;

    fn make(&self) -> Self::State {
        Appended { summary: None, waiting: Vec::new() }
    }

    #[inline]
    fn update(&self, state: &mut Self::State, value: &V, diff: isize) {
        match self.0.item(value).filter(|_| diff > 0) {
            Some(item) if S::ORDER_MATTERS => state.waiting.push((item, diff as u64)),
            Some(item) => self.0.insert(state.summary.get_or_insert_with(|| self.0.make()), &item, diff as u64),
            None => {}
        }
    }

    fn merge(&self, state: &mut Self::State, other: &Self::State) {
        state.waiting.extend_from_slice(&other.waiting);
        match (&mut state.summary, &other.summary) {
            (Some(summary), Some(other)) => self.0.merge(summary, other),
            (None, other) => state.summary.clone_from(other),
            (Some(_), None) => {}
        }
    }

    fn settle(&self, state: &mut Self::State) {
        let mut waiting = std::mem::take(&mut state.waiting);
        waiting.sort_unstable();
        for same in waiting.chunk_by(|a, b| a.0 == b.0) {
            let count = same.iter().fold(0, |sum: u64, item| sum.saturating_add(item.1));
            self.0.insert(state.summary.get_or_insert_with(|| self.0.make()), &same[0].0, count);
        }
    }

    fn is_append_only(&self) -> bool {
        true
    }

    fn order_matters(&self) -> bool {
        S::ORDER_MATTERS
    }

    fn is_zero(&self, state: &Self::State) -> bool {
        state.summary.is_none() && state.waiting.is_empty()
    }

    fn read(&self, state: &Self::State, context: &Context) -> S::Output {
        let mut state = Cow::Borrowed(state);
        if !state.waiting.is_empty() {
            Aggregate::<V>::settle(self, state.to_mut());
        }
        match &state.summary {
            Some(summary) => self.0.read(summary, context),
            None => self.0.read(&self.0.make(), context),
        }
    }

    fn heap_bytes(&self, state: &Self::State) -> usize {
        let summary = state.summary.as_ref().map_or(0, |summary| self.0.heap_bytes(summary));
        summary + state.waiting.capacity() * size_of::<(S::Item, u64)>()
    }
}

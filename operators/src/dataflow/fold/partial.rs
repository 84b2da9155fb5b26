//! The state of some rows: those of one logical time, of a pane, or of a whole group.

use serde::{Deserialize, Serialize};

use crate::aggregate::{Aggregate, Context};

/// An aggregate's state, and the net number of rows in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partial<S> {
    /// The inserts less the retractions.
    pub rows: i64,
    /// What the aggregate has made of them.
    pub state: S,
}

impl<S: 'static> Partial<S> {
    pub(crate) fn new<V>(aggregate: &impl Aggregate<V, State = S>) -> Self {
        Self { rows: 0, state: aggregate.make() }
    }

    #[inline]
    pub(crate) fn merge<V>(&mut self, aggregate: &impl Aggregate<V, State = S>, other: &Self) {
        self.rows = self.rows.wrapping_add(other.rows);
        aggregate.merge(&mut self.state, &other.state);
    }

    /// Takes out the parts that are `gone`, which leaves the `rest`.
    pub(crate) fn unmerge<'a, V>(
        &mut self,
        aggregate: &impl Aggregate<V, State = S>,
        gone: impl Iterator<Item = &'a Self> + Clone,
        rest: impl Iterator<Item = &'a Self> + Clone,
    ) {
        self.rows = gone.clone().fold(self.rows, |rows, part| rows.wrapping_sub(part.rows));
        aggregate.unmerge(&mut self.state, gone.map(|part| &part.state), rest.map(|part| &part.state));
    }

    /// Ends a run of merges.
    #[inline]
    pub(crate) fn settle<V>(&mut self, aggregate: &impl Aggregate<V, State = S>) {
        aggregate.settle(&mut self.state);
    }

    /// There is a result while there are more inserts than retractions.
    #[inline]
    pub(crate) fn read<V, A: Aggregate<V, State = S>>(&self, aggregate: &A, context: &Context) -> Option<A::Output> {
        (self.rows > 0).then(|| aggregate.read(&self.state, context))
    }

    /// Whether the state can be freed. Retractions that wait for their inserts keep it.
    #[inline]
    pub(crate) fn is_zero<V>(&self, aggregate: &impl Aggregate<V, State = S>) -> bool {
        self.rows == 0 && aggregate.is_zero(&self.state)
    }

    #[inline]
    pub(crate) fn heap_bytes<V>(&self, aggregate: &impl Aggregate<V, State = S>) -> usize {
        aggregate.heap_bytes(&self.state)
    }
}

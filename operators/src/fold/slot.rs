//! The state of one group or window, and the result that downstream holds for it.

use super::Partial;
use crate::aggregate::{Aggregate, Context};

pub(crate) struct Slot<V, A: Aggregate<V>> {
    total: Partial<A::State>,
    emitted: Option<A::Output>,
}

impl<V, A: Aggregate<V>> Slot<V, A> {
    pub(crate) fn new(aggregate: &A) -> Self {
        Self { total: Partial { rows: 0, state: aggregate.make() }, emitted: None }
    }

    #[inline]
    pub(crate) fn merge(&mut self, aggregate: &A, partial: &Partial<A::State>) {
        self.total.rows = self.total.rows.wrapping_add(partial.rows);
        aggregate.merge(&mut self.total.state, &partial.state);
    }

    /// Ends a logical time's merges.
    #[inline]
    pub(crate) fn settle(&mut self, aggregate: &A) {
        aggregate.settle(&mut self.total.state);
    }

    /// A group has a result while it has more inserts than retractions.
    #[inline]
    fn read(&self, aggregate: &A, context: &Context) -> Option<A::Output> {
        (self.total.rows > 0).then(|| aggregate.read(&self.total.state, context))
    }

    /// Reads the result, and if it is a new one, retracts the old and inserts it.
    #[inline]
    pub(crate) fn refresh(&mut self, aggregate: &A, context: &Context, mut emit: impl FnMut(A::Output, isize)) {
        let result = self.read(aggregate, context);
        if result != self.emitted {
            if let Some(old) = std::mem::replace(&mut self.emitted, result.clone()) {
                emit(old, -1);
            }
            if let Some(new) = result {
                emit(new, 1);
            }
        }
    }

    /// The final result, which is read now unless it has been kept fresh.
    pub(crate) fn close(self, aggregate: &A, context: &Context) -> Option<A::Output> {
        if self.emitted.is_some() { self.emitted } else { self.read(aggregate, context) }
    }

    /// Whether the slot can be freed. Retractions that wait for their inserts keep it.
    #[inline]
    pub(crate) fn is_zero(&self, aggregate: &A) -> bool {
        self.total.rows == 0 && aggregate.is_zero(&self.total.state)
    }

    #[inline]
    pub(crate) fn bytes(&self, aggregate: &A) -> usize {
        size_of::<Self>() + aggregate.heap_bytes(&self.total.state)
    }
}

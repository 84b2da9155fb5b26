//! The state of one group or window, and the result that downstream holds for it.

use super::Partial;
use crate::aggregate::{Aggregate, Context};

pub(crate) struct Slot<V, A: Aggregate<V>> {
    total: Partial<A::State>,
    emitted: Option<A::Output>,
}

impl<V, A: Aggregate<V>> Slot<V, A> {
    pub(crate) fn new(aggregate: &A) -> Self {
        Self { total: Partial::new(aggregate), emitted: None }
    }

    #[inline]
    pub(crate) fn merge(&mut self, aggregate: &A, partial: &Partial<A::State>) {
        self.total.merge(aggregate, partial);
    }

    /// Ends a logical time's merges.
    #[inline]
    pub(crate) fn settle(&mut self, aggregate: &A) {
        self.total.settle(aggregate);
    }

    /// Reads the result, and if it is a new one, retracts the old and inserts it.
    #[inline]
    pub(crate) fn refresh(&mut self, aggregate: &A, context: &Context, mut emit: impl FnMut(A::Output, isize)) {
        let result = self.total.read(aggregate, context);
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
        if self.emitted.is_some() { self.emitted } else { self.total.read(aggregate, context) }
    }

    #[inline]
    pub(crate) fn is_zero(&self, aggregate: &A) -> bool {
        self.total.is_zero(aggregate)
    }

    #[inline]
    pub(crate) fn bytes(&self, aggregate: &A) -> usize {
        size_of::<Self>() + self.total.heap_bytes(aggregate)
    }
}

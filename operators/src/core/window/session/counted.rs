//! An aggregate that has a result only while it has more inserts than retractions.

use crate::aggregate::{Aggregate, Context};

#[derive(Clone)]
pub(super) struct Counted<A>(pub(super) A);

impl<V, A: Aggregate<V>> Aggregate<V> for Counted<A> {
    type State = (i64, A::State);
    type Output = Option<A::Output>;

    fn make(&self) -> Self::State {
        (0, self.0.make())
    }

    fn update(&self, (rows, state): &mut Self::State, value: &V, diff: isize) {
        *rows = rows.wrapping_add(diff as i64);
        self.0.update(state, value, diff);
    }

    fn merge(&self, (rows, state): &mut Self::State, other: &Self::State) {
        *rows = rows.wrapping_add(other.0);
        self.0.merge(state, &other.1);
    }

    fn settle(&self, (_, state): &mut Self::State) {
        self.0.settle(state);
    }

    fn is_append_only(&self) -> bool {
        self.0.is_append_only()
    }

    fn is_zero(&self, (rows, state): &Self::State) -> bool {
        *rows == 0 && self.0.is_zero(state)
    }

    fn read(&self, (rows, state): &Self::State, context: &Context) -> Self::Output {
        (*rows > 0).then(|| self.0.read(state, context))
    }

    fn heap_bytes(&self, (_, state): &Self::State) -> usize {
        self.0.heap_bytes(state)
    }
}

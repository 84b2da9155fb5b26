//! Aggregates made of aggregates: tuples, and projections onto a field.

use super::{Aggregate, Context};

/// An aggregate of a value computed from each row, made by [`Aggregate::of`].
#[derive(Clone, Copy, Debug)]
pub struct Of<A, F> {
    pub(super) aggregate: A,
    pub(super) field: F,
}

/// An aggregate of a field borrowed from each row, made by [`Aggregate::of_ref`].
#[derive(Clone, Copy, Debug)]
pub struct OfRef<A, F> {
    pub(super) aggregate: A,
    pub(super) field: F,
}

macro_rules! projection {
    ($projection:ident, [$($value:tt)*], $returned:ty) => {
        impl<R, $($value)*, A: Aggregate<V>, F: Fn(&R) -> $returned + Clone + 'static> Aggregate<R> for $projection<A, F> {
            type State = A::State;
            type Output = A::Output;

            fn make(&self) -> A::State {
                self.aggregate.make()
            }

            #[inline]
            fn update(&self, state: &mut A::State, row: &R, diff: isize) {
                self.aggregate.update(state, &(self.field)(row), diff);
            }

            #[inline]
            fn merge(&self, state: &mut A::State, other: &A::State) {
                self.aggregate.merge(state, other);
            }

            fn is_zero(&self, state: &A::State) -> bool {
                self.aggregate.is_zero(state)
            }

            #[inline]
            fn read(&self, state: &A::State, context: &Context) -> A::Output {
                self.aggregate.read(state, context)
            }

            #[inline]
            fn heap_bytes(&self, state: &A::State) -> usize {
                self.aggregate.heap_bytes(state)
            }
        }
    };
}
projection!(Of, [V], V);
projection!(OfRef, [V: ?Sized], &V);

macro_rules! tuple {
    ($($part:ident $index:tt),+) => {
        impl<V: ?Sized, $($part: Aggregate<V>),+> Aggregate<V> for ($($part,)+) {
            type State = ($($part::State,)+);
            type Output = ($($part::Output,)+);

            fn make(&self) -> Self::State {
                ($(self.$index.make(),)+)
            }

            #[inline]
            fn update(&self, state: &mut Self::State, value: &V, diff: isize) {
                $(self.$index.update(&mut state.$index, value, diff);)+
            }

            #[inline]
            fn merge(&self, state: &mut Self::State, other: &Self::State) {
                $(self.$index.merge(&mut state.$index, &other.$index);)+
            }

            fn is_zero(&self, state: &Self::State) -> bool {
                $(self.$index.is_zero(&state.$index))&&+
            }

            #[inline]
            fn read(&self, state: &Self::State, context: &Context) -> Self::Output {
                ($(self.$index.read(&state.$index, context),)+)
            }

            #[inline]
            fn heap_bytes(&self, state: &Self::State) -> usize {
                0 $(+ self.$index.heap_bytes(&state.$index))+
            }
        }
    };
}
tuple!(A 0);
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);

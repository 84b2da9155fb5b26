//! Aggregates made of aggregates: tuples, projections onto a field, and other ways to read a state.

use std::fmt::Debug;

use super::{Aggregate, Context, Summary};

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

/// An aggregate of some of the rows, made by [`Aggregate::filter`].
#[derive(Clone, Copy, Debug)]
pub struct Filtered<A, F> {
    pub(super) aggregate: A,
    pub(super) keeps: F,
}

/// An aggregate or a [`Summary`] whose output is a function of your choice, applied to its state.
///
/// That is how a sketch itself gets into the output, or quantiles that are chosen at run time.
///
/// ```
/// use recant_operators::aggregate::Reading;
/// use recant_operators::prelude::*;
/// use recant_operators::sketch::DdSketch;
///
/// let aggregate = Reading(Quantiles::new([])?, DdSketch::nan_count).of(|value: &f64| *value);
/// let mut state = aggregate.make();
/// aggregate.update(&mut state, &f64::NAN, 2);
/// assert_eq!(aggregate.read(&state, &Default::default()), 2);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reading<A, F>(pub A, pub F);

/// The methods that a wrapper leaves to the aggregate in its field `$inner`.
macro_rules! delegate {
    ($inner:tt) => {
        type State = A::State;

        fn make(&self) -> A::State {
            self.$inner.make()
        }

        #[inline]
        fn merge(&self, state: &mut A::State, other: &A::State) {
            self.$inner.merge(state, other);
        }

        #[inline]
        fn heap_bytes(&self, state: &A::State) -> usize {
            self.$inner.heap_bytes(state)
        }
    };
    ($inner:tt, Aggregate) => {
        delegate!($inner);

        fn unmerge<'a>(
            &self,
            state: &mut Self::State,
            gone: impl Iterator<Item = &'a Self::State> + Clone,
            rest: impl Iterator<Item = &'a Self::State> + Clone,
        ) {
            self.$inner.unmerge(state, gone, rest);
        }

        #[inline]
        fn settle(&self, state: &mut A::State) {
            self.$inner.settle(state);
        }

        #[inline]
        fn is_append_only(&self) -> bool {
            self.$inner.is_append_only()
        }

        fn order_matters(&self) -> bool {
            self.$inner.order_matters()
        }

        fn is_zero(&self, state: &A::State) -> bool {
            self.$inner.is_zero(state)
        }
    };
}

macro_rules! projection {
    ($projection:ident, [$($value:tt)*], $returned:ty) => {
        impl<R, $($value)*, A, F> Aggregate<R> for $projection<A, F>
        where
            A: Aggregate<V>,
            F: Fn(&R) -> $returned + Clone + 'static,
        {
            type Output = A::Output;
            delegate!(aggregate, Aggregate);

            #[inline(always)]
            fn update(&self, state: &mut A::State, row: &R, diff: isize) {
                self.aggregate.update(state, &(self.field)(row), diff);
            }

            #[inline]
            fn read(&self, state: &A::State, context: &Context) -> A::Output {
                self.aggregate.read(state, context)
            }
        }
    };
}
projection!(Of, [V], V);
projection!(OfRef, [V: ?Sized], &V);

impl<V: ?Sized, A: Aggregate<V>, F: Fn(&V) -> bool + Clone + 'static> Aggregate<V> for Filtered<A, F> {
    type Output = A::Output;
    delegate!(aggregate, Aggregate);

    #[inline(always)]
    fn update(&self, state: &mut A::State, value: &V, diff: isize) {
        if (self.keeps)(value) {
            self.aggregate.update(state, value, diff);
        }
    }

    #[inline]
    fn read(&self, state: &A::State, context: &Context) -> A::Output {
        self.aggregate.read(state, context)
    }
}

impl<V: ?Sized, A: Aggregate<V>, O, F> Aggregate<V> for Reading<A, F>
where
    O: Clone + Ord + Debug + 'static,
    F: Fn(&A::State) -> O + Clone + 'static,
{
    type Output = O;
    delegate!(0, Aggregate);

    #[inline(always)]
    fn update(&self, state: &mut A::State, value: &V, diff: isize) {
        self.0.update(state, value, diff);
    }

    fn read(&self, state: &A::State, _: &Context) -> O {
        self.1(state)
    }
}

impl<V: ?Sized, A: Summary<V>, O, F> Summary<V> for Reading<A, F>
where
    O: Clone + Ord + Debug + 'static,
    F: Fn(&A::State) -> O + Clone + 'static,
{
    type Item = A::Item;
    type Output = O;
    const ORDER_MATTERS: bool = A::ORDER_MATTERS;
    delegate!(0);

    #[inline]
    fn item(&self, value: &V) -> Option<A::Item> {
        self.0.item(value)
    }

    #[inline]
    fn insert(&self, state: &mut A::State, item: &A::Item, count: u64) {
        self.0.insert(state, item, count);
    }

    fn read(&self, state: &A::State, _: &Context) -> O {
        self.1(state)
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt),+) => {
        impl<V: ?Sized, $($part: Aggregate<V>),+> Aggregate<V> for ($($part,)+) {
            type State = ($($part::State,)+);
            type Output = ($($part::Output,)+);

            fn make(&self) -> Self::State {
                ($(self.$index.make(),)+)
            }

            #[inline(always)]
            fn update(&self, state: &mut Self::State, value: &V, diff: isize) {
                $(self.$index.update(&mut state.$index, value, diff);)+
            }

            #[inline]
            fn merge(&self, state: &mut Self::State, other: &Self::State) {
                $(self.$index.merge(&mut state.$index, &other.$index);)+
            }

            fn unmerge<'a>(
                &self,
                state: &mut Self::State,
                gone: impl Iterator<Item = &'a Self::State> + Clone,
                rest: impl Iterator<Item = &'a Self::State> + Clone,
            ) {
                $(self.$index.unmerge(
                    &mut state.$index,
                    gone.clone().map(|other| &other.$index),
                    rest.clone().map(|other| &other.$index),
                );)+
            }

            #[inline]
            fn settle(&self, state: &mut Self::State) {
                $(self.$index.settle(&mut state.$index);)+
            }

            #[inline]
            fn is_append_only(&self) -> bool {
                $(self.$index.is_append_only())||+
            }

            fn order_matters(&self) -> bool {
                $(self.$index.order_matters())||+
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

//! The library's aggregates behind one type, so that a list of them can be chosen at run time.

use std::borrow::{Borrow, BorrowMut};

use recant::Number;
use recant::aggregate::*;
use recant::exact::*;
use recant::sketch::{CountingHyperLogLog, DdSketch, HdrHistogram, HyperLogLog, SpaceSaving, TDigest};
use recant_formats::row::{Cell, Values};
use serde::{Deserialize, Serialize};

/// An [`Aggregate`] that can be a trait object.
pub trait Part: Send + Sync {
    fn make(&self) -> State;
    fn update(&self, state: &mut State, row: &Values, diff: isize);
    fn merge(&self, state: &mut State, other: &State);
    /// `gone` and `rest` hold a state for each part, and this part's is at `index`.
    fn unmerge(&self, state: &mut State, index: usize, gone: &[&[State]], rest: &[&[State]]);
    fn settle(&self, state: &mut State);
    fn order_matters(&self) -> bool;
    fn is_zero(&self, state: &State) -> bool;
    fn read(&self, state: &State, context: &Context) -> Cell;
    fn heap_bytes(&self, state: &State) -> usize;
}

/// An aggregate, and how its output is shown.
pub struct Shown<A, F>(pub A, pub F);

impl<A, F> Part for Shown<A, F>
where
    A: Aggregate<Values, State: Variant> + Send + Sync,
    F: Fn(A::Output) -> Cell + Send + Sync,
{
    fn make(&self) -> State {
        self.0.make().wrap()
    }

    fn update(&self, state: &mut State, row: &Values, diff: isize) {
        self.0.update(Variant::of_mut(state), row, diff);
    }

    fn merge(&self, state: &mut State, other: &State) {
        self.0.merge(Variant::of_mut(state), Variant::of(other));
    }

    fn unmerge(&self, state: &mut State, index: usize, gone: &[&[State]], rest: &[&[State]]) {
        let [gone, rest] = [gone, rest].map(|all| all.iter().map(move |states| Variant::of(&states[index])));
        self.0.unmerge(Variant::of_mut(state), gone, rest);
    }

    fn settle(&self, state: &mut State) {
        self.0.settle(Variant::of_mut(state));
    }

    fn order_matters(&self) -> bool {
        self.0.order_matters()
    }

    fn is_zero(&self, state: &State) -> bool {
        self.0.is_zero(Variant::of(state))
    }

    fn read(&self, state: &State, context: &Context) -> Cell {
        self.1(self.0.read(Variant::of(state), context))
    }

    fn heap_bytes(&self, state: &State) -> usize {
        A::State::BOXED_BYTES + self.0.heap_bytes(Variant::of(state))
    }
}

/// A type that [`State`] can hold.
pub trait Variant {
    const BOXED_BYTES: usize;

    fn wrap(self) -> State;
    fn of(state: &State) -> &Self;
    fn of_mut(state: &mut State) -> &mut Self;
}

macro_rules! states {
    ($($variant:ident($held:ty) = $state:ty,)*) => {
        /// States cross between workers, so they are an enum and not trait objects.
        #[derive(Clone, Serialize, Deserialize)]
        pub enum State {
            $($variant($held),)*
        }

        $(impl Variant for $state {
            const BOXED_BYTES: usize = size_of::<$state>().saturating_sub(size_of::<$held>());

            fn wrap(self) -> State {
                State::$variant(self.into())
            }

            #[inline]
            fn of(state: &State) -> &Self {
                let State::$variant(held) = state else { unreachable!("a part gets the state that it made") };
                held.borrow()
            }

            #[inline]
            fn of_mut(state: &mut State) -> &mut Self {
                let State::$variant(held) = state else { unreachable!("a part gets the state that it made") };
                held.borrow_mut()
            }
        })*
    };
}

states! {
    Count(i64) = i64,
    Sum(ExactSum) = ExactSum,
    Moments(Box<Moments>) = Moments,
    Decayed(Box<DecayedMean>) = DecayedMean,
    Numbers(ValueCounts<Number>) = ValueCounts<Number>,
    Items(ValueCounts<Cell>) = ValueCounts<Cell>,
    Distinct(Box<DistinctItems<Cell>>) = DistinctItems<Cell>,
    Frequent(Box<FrequentItems<Cell>>) = FrequentItems<Cell>,
    Entropy(Box<ItemEntropy<Cell>>) = ItemEntropy<Cell>,
    DdSketch(Box<DdSketch>) = DdSketch,
    Hdr(Box<HdrHistogram>) = HdrHistogram,
    CountingHll(Box<CountingHyperLogLog>) = CountingHyperLogLog,
    Extremes(Box<Appended<Number, Option<(Number, Number)>>>) = Appended<Number, Option<(Number, Number)>>,
    PlainHll(Box<Appended<(u64, u64), HyperLogLog>>) = Appended<(u64, u64), HyperLogLog>,
    TDigest(Box<Appended<Number, TDigest>>) = Appended<Number, TDigest>,
    SpaceSaving(Box<Appended<Cell, SpaceSaving<Cell>>>) = Appended<Cell, SpaceSaving<Cell>>,
}

//! The library's aggregates behind one type, so that a list of them can be chosen at run time.

use std::any::Any;
use std::borrow::{Borrow, BorrowMut};
use std::marker::PhantomData;
use std::mem;

use prefetch_index::prefetch_index;
use recant_operators::aggregate::*;
use recant_operators::exact::*;
use recant_operators::sketch::{CountingHyperLogLog, DdSketch, HdrHistogram, HyperLogLog, SpaceSaving, TDigest};
use recant_operators::{Number, Numeric};
use recant_plan::{Array, Cell};
use serde::{Deserialize, Serialize};

use super::amounts::Amounts;
use super::bag::Bag;
use super::custom::AnyState;
use super::total::Total;

/// How many places ahead of its turn a key or a state is prefetched.
pub const AHEAD: usize = 16;

/// An [`Aggregate`] that can be a trait object.
pub trait Part: Send + Sync {
    fn make(&self) -> State;
    fn update(&self, state: &mut State, cell: &Cell, time: i64, diff: isize);
    fn merge(&self, state: &mut State, other: &State);
    /// `gone` and `rest` hold a state for each part, and this part's is at `index`.
    fn unmerge(&self, state: &mut State, index: usize, gone: &[&[State]], rest: &[&[State]]);
    fn settle(&self, state: &mut State);
    fn order_matters(&self) -> bool;
    fn is_zero(&self, state: &State) -> bool;
    fn read(&self, state: &State, context: &Context) -> Cell;
    fn heap_bytes(&self, state: &State) -> usize;

    fn accumulator(&self) -> Box<dyn Accumulator>;
    /// From the accumulator of any part that has the same type of state.
    fn read_group(&self, accumulator: &dyn Accumulator, group: usize, context: &Context) -> Cell;
}

/// One aggregate's states for many groups, side by side.
pub trait Accumulator {
    fn resize(&mut self, groups: usize);
    /// Each row has its group, its weight and, in windows, its time. Without a `column`, every row counts.
    fn update(&mut self, groups: &[u32], column: Option<&Array>, times: &[i64], weights: &[isize]);
    /// Its partial states are every `stride`th of the `states`.
    fn merge(&mut self, merges: &[Merge], states: &[State], stride: usize);
    fn settle(&mut self, groups: &[u32]);
    fn take(&mut self, group: usize) -> State;
    fn is_zero(&self, group: usize) -> bool;
    /// Empties their states.
    fn reset(&mut self, groups: &[u32]);
    fn swap(&mut self, first: usize, second: usize);
    /// What updates have added is not counted.
    fn bytes(&self) -> usize;
    fn states(&self) -> &dyn Any;
}

/// The number of a group, and that of a partial state which goes into it.
#[derive(Clone, Copy)]
pub struct Merge {
    pub group: u32,
    pub partial: u32,
}

impl Merge {
    /// Each partial state goes into the next of the `groups`.
    pub fn in_turn(groups: &[u32]) -> Vec<Self> {
        groups.iter().zip(0..).map(|(&group, partial)| Self { group, partial }).collect()
    }
}

/// How much to reserve for a list of this `len` to reach the `wanted` one. Room that is not used takes no memory, but what
/// a list leaves behind as it grows does for a while. So it grows fourfold.
pub fn room_for(len: usize, wanted: usize, capacity: usize) -> usize {
    if wanted > capacity { wanted.max(4 * capacity) - len } else { 0 }
}

/// What an aggregate reads of a row.
pub trait Value: 'static {
    fn with(cell: &Cell, time: i64, read: impl FnOnce(&Self));
}

impl Value for Cell {
    #[inline(always)]
    fn with(cell: &Cell, _: i64, read: impl FnOnce(&Self)) {
        read(cell);
    }
}

impl Value for (i64, Option<Number>) {
    fn with(cell: &Cell, time: i64, read: impl FnOnce(&Self)) {
        read(&(time, cell.number()));
    }
}

/// Does what an aggregate's `update` would, without making a cell of each number.
pub type Shortcut<S> = fn(Amounts, &mut [S]);

/// An aggregate, and how its output is shown.
pub struct Shown<A: Aggregate<V>, V> {
    aggregate: A,
    show: fn(A::Output) -> Cell,
    shortcut: Option<Shortcut<A::State>>,
    value: PhantomData<fn(V)>,
}

impl<A: Aggregate<V>, V> Shown<A, V> {
    pub fn new(aggregate: A, show: fn(A::Output) -> Cell, shortcut: Option<Shortcut<A::State>>) -> Self {
        Self { aggregate, show, shortcut, value: PhantomData }
    }
}

impl<A: Aggregate<V, State: Variant> + Send + Sync, V: Value> Part for Shown<A, V> {
    fn make(&self) -> State {
        self.aggregate.make().wrap()
    }

    fn update(&self, state: &mut State, cell: &Cell, time: i64, diff: isize) {
        V::with(cell, time, |value| self.aggregate.update(Variant::of_mut(state), value, diff));
    }

    fn merge(&self, state: &mut State, other: &State) {
        self.aggregate.merge(Variant::of_mut(state), Variant::of(other));
    }

    fn unmerge(&self, state: &mut State, index: usize, gone: &[&[State]], rest: &[&[State]]) {
        let [gone, rest] = [gone, rest].map(|all| all.iter().map(move |states| Variant::of(&states[index])));
        self.aggregate.unmerge(Variant::of_mut(state), gone, rest);
    }

    fn settle(&self, state: &mut State) {
        self.aggregate.settle(Variant::of_mut(state));
    }

    fn order_matters(&self) -> bool {
        self.aggregate.order_matters()
    }

    fn is_zero(&self, state: &State) -> bool {
        self.aggregate.is_zero(Variant::of(state))
    }

    fn read(&self, state: &State, context: &Context) -> Cell {
        (self.show)(self.aggregate.read(Variant::of(state), context))
    }

    fn heap_bytes(&self, state: &State) -> usize {
        A::State::BOXED_BYTES + self.aggregate.heap_bytes(Variant::of(state))
    }

    fn accumulator(&self) -> Box<dyn Accumulator> {
        Box::new(States::<A, V> {
            aggregate: self.aggregate.clone(),
            shortcut: self.shortcut,
            states: Vec::new(),
            heap_bytes: 0,
        })
    }

    fn read_group(&self, accumulator: &dyn Accumulator, group: usize, context: &Context) -> Cell {
        let states: &Vec<A::State> = accumulator.states().downcast_ref().expect("the states are of one type");
        (self.show)(self.aggregate.read(&states[group], context))
    }
}

struct States<A: Aggregate<V>, V> {
    aggregate: A,
    shortcut: Option<Shortcut<A::State>>,
    states: Vec<A::State>,
    heap_bytes: usize,
}

impl<A: Aggregate<V>, V> States<A, V> {
    #[inline]
    fn edit(&mut self, group: usize, edit: impl FnOnce(&A, &mut A::State)) {
        let state = &mut self.states[group];
        let before = self.aggregate.heap_bytes(state);
        edit(&self.aggregate, state);
        self.heap_bytes = (self.heap_bytes + self.aggregate.heap_bytes(state)).saturating_sub(before);
    }
}

impl<A: Aggregate<V, State: Variant>, V: Value> Accumulator for States<A, V> {
    fn resize(&mut self, groups: usize) {
        self.states.reserve(room_for(self.states.len(), groups, self.states.capacity()));
        self.states.resize_with(groups, || self.aggregate.make());
    }

    fn update(&mut self, groups: &[u32], column: Option<&Array>, times: &[i64], weights: &[isize]) {
        let (aggregate, states) = (&self.aggregate, &mut self.states[..]);
        let Some(column) = column else {
            for (&group, &weight) in groups.iter().zip(weights) {
                V::with(&Cell::Null, 0, |value| aggregate.update(&mut states[group as usize], value, weight));
            }
            return;
        };
        if let Some(shortcut) = self.shortcut
            && let Some(millionths) = column.millionths()
        {
            return shortcut(Amounts { groups, millionths: &millionths, weights }, states);
        }
        column.for_each(
            #[inline(always)]
            |row, cell| {
                let (state, time) = (&mut states[groups[row] as usize], times.get(row).copied().unwrap_or(0));
                V::with(
                    cell,
                    time,
                    #[inline(always)]
                    |value| aggregate.update(state, value, weights[row]),
                );
            },
        );
    }

    fn merge(&mut self, merges: &[Merge], states: &[State], stride: usize) {
        for (at, &Merge { group, partial }) in merges.iter().enumerate() {
            merges.get(at + AHEAD).iter().for_each(|later| prefetch_index(&self.states, later.group as usize));
            let other = Variant::of(&states[partial as usize * stride]);
            self.edit(group as usize, |aggregate, state| aggregate.merge(state, other));
        }
    }

    fn settle(&mut self, groups: &[u32]) {
        groups.iter().for_each(|&group| self.edit(group as usize, A::settle));
    }

    fn take(&mut self, group: usize) -> State {
        mem::replace(&mut self.states[group], self.aggregate.make()).wrap()
    }

    fn is_zero(&self, group: usize) -> bool {
        self.aggregate.is_zero(&self.states[group])
    }

    fn reset(&mut self, groups: &[u32]) {
        groups.iter().for_each(|&group| self.edit(group as usize, |aggregate, state| *state = aggregate.make()));
    }

    fn swap(&mut self, first: usize, second: usize) {
        self.states.swap(first, second);
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.states[..]) + self.heap_bytes
    }

    fn states(&self) -> &dyn Any {
        &self.states
    }
}

/// A type that [`State`] can hold.
pub trait Variant: 'static {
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

/// The integers are apart, where they take less than half the room and the time.
type Distinction = (DistinctItems<i64>, DistinctItems<Cell>);

states! {
    Count(i64) = i64,
    Total(Total) = Total,
    Bag(Box<Bag>) = Bag,
    Moments(Box<Moments>) = Moments,
    Decayed(Box<DecayedMean>) = DecayedMean,
    Numbers(Box<ValueCounts<Number>>) = ValueCounts<Number>,
    Items(Box<ValueCounts<Cell>>) = ValueCounts<Cell>,
    Ordered(Box<ValueCounts<((), Cell)>>) = ValueCounts<((), Cell)>,
    Custom(Box<AnyState>) = AnyState,
    Distinct(Box<Distinction>) = Distinction,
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

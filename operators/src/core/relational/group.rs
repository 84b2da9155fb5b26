//! An aggregate for each key.

use std::hash::Hash;

use differential_dataflow::lattice::Lattice;
use differential_dataflow::{AsCollection, ExchangeData, VecCollection};
use foldhash::HashMap;
use serde::Serialize;
use timely::dataflow::operators::generic::operator::empty;
use timely::progress::Timestamp;

use crate::aggregate::{Aggregate, Context};
use crate::base::event_time::END;
use crate::base::heap::heap_of_all;
use crate::dataflow::fold::{Combine, Partial, Placed, Slot, netted_for};
use crate::dataflow::shell::{Kernel, Shell, Sink, by_key, type_name};
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark};

/// Aggregates rows of the form (key, value).
pub trait GroupRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// One row (key, result) for each key that has more inserts than retractions.
    ///
    /// A change that alters a result retracts the old one and inserts the new; one that does not emits nothing. A diff
    /// of 2 is two rows. Nulls and NaN are up to the aggregate. One state is kept for each key, until it is zero. A
    /// change costs one update of the aggregate, and each key that a logical time touches one merge and one read.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let sales = scope.new_collection_from([('a', 5), ('a', 9), ('b', 1)]).1;
    ///     let refunds = scope.new_collection_from([('a', 9), ('b', 1)]).1.negate();
    ///     let expected = scope.new_collection_from([('a', (1, Some(Number::from(5))))]).1;
    ///     sales.concat(refunds).group((Count, Max)).results.assert_eq(expected);
    /// });
    /// ```
    fn group<A: Aggregate<V>>(self, aggregate: A) -> Grouped<'s, T, K, V, A::Output>;

    /// As [`group`](Self::group), but each result is read and emitted only once, when `watermark` reaches the end of
    /// the input. Changes after that are late.
    fn group_final<A: Aggregate<V>>(
        self,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> FinalGroups<'s, T, K, V, A::Output>;
}

/// The outputs of [`GroupRows::group`].
#[non_exhaustive]
pub struct Grouped<'s, T: Timestamp, K: 'static, V: 'static, O: 'static> {
    /// Each key's current result.
    pub results: VecCollection<'s, T, (K, O)>,
    /// The retractions that an append-only aggregate refused. Other aggregates reject nothing.
    pub rejected: VecCollection<'s, T, ((K, V), Rejection)>,
}

/// The outputs of [`GroupRows::group_final`].
#[non_exhaustive]
pub struct FinalGroups<'s, T: LogicalTime, K: 'static, V: 'static, O: 'static> {
    /// Each key's result, inserted at the end of the input.
    pub closed: VecCollection<'s, T, (K, O)>,
    /// The changes that came after the end, and the retractions that an append-only aggregate refused.
    pub rejected: VecCollection<'s, T, ((K, V), Rejection)>,
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: 'static> GroupRows<'s, T, K, V> for VecCollection<'s, T, (K, V)> {
    fn group<A: Aggregate<V>>(self, aggregate: A) -> Grouped<'s, T, K, V, A::Output> {
        let FinalGroups { closed: results, rejected } = build(self, aggregate, None);
        Grouped { results, rejected }
    }

    fn group_final<A: Aggregate<V>>(
        self,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> FinalGroups<'s, T, K, V, A::Output> {
        build(self, aggregate, Some(watermark))
    }
}

/// [`GroupRows`] where logical time is only a lattice, as inside `iterate`. The compiler picks it where that does not apply.
pub trait LatticeGroupRows<'s, T: Timestamp, K: 'static, V: 'static>: Sealed {
    /// As [`GroupRows::group`], through differential's `reduce`: it keeps the rows, and a change costs all of its key's.
    /// For sums over large groups, make an [`ExactSum`](crate::exact::ExactSum) the weight instead.
    ///
    /// Nothing is rejected. An append-only aggregate gets the rows whose net count is positive.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::{input::Input, operators::Iterate};
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let edges = scope.new_collection_from([(1, 2), (2, 3), (7, 8)]).1;
    ///     let own = edges.clone().flat_map(|(from, to)| [(from, from), (to, to)]);
    ///     let least_ancestor = own.clone().iterate(|inner, labels| {
    ///         let offered = labels.inner_join(edges.enter(inner)).map(|(_, (label, to))| (to, label));
    ///         offered.concat(own.enter(inner)).group(First).results.flat_map(|(node, least)| Some((node, least?)))
    ///     });
    ///     least_ancestor.assert_eq(scope.new_collection_from([(1, 1), (2, 1), (3, 1), (7, 7), (8, 7)]).1);
    /// });
    /// ```
    fn group<A: Aggregate<V>>(&self, aggregate: A) -> Grouped<'s, T, K, V, A::Output>;
}

impl<'s, T: Timestamp + Lattice, K: ExchangeData + Hash, V: ExchangeData> LatticeGroupRows<'s, T, K, V>
    for VecCollection<'s, T, (K, V)>
{
    fn group<A: Aggregate<V>>(&self, aggregate: A) -> Grouped<'s, T, K, V, A::Output> {
        let results = self.clone().reduce(move |_, values, out| {
            let (mut state, mut rows) = (aggregate.make(), 0_isize);
            for &(value, count) in values.iter().filter(|(_, count)| *count > 0 || !aggregate.is_append_only()) {
                aggregate.update(&mut state, value, count);
                rows = rows.wrapping_add(count);
            }
            aggregate.settle(&mut state);
            out.extend((rows > 0).then(|| (aggregate.read(&state, &Context::default()), 1)));
        });
        Grouped { results, rejected: empty(self.scope()).as_collection() }
    }
}

/// Without a watermark to wait for, results are emitted as they change.
fn build<'s, T: LogicalTime, K: ExchangeData + Hash, V: 'static, A: Aggregate<V>>(
    rows: VecCollection<'s, T, (K, V)>,
    aggregate: A,
    until: Option<&Watermark<'s, T>>,
) -> FinalGroups<'s, T, K, V, A::Output> {
    let rows = netted_for(rows, &aggregate, |(key, value), hasher| {
        key.hash(hasher);
        value
    });
    let place = |(key, value), watermark| match watermark {
        END => Placed::Rejected((key, value), Rejection::Late),
        _ => Placed::In(key, value),
    };
    let combine = Combine::new(aggregate.clone(), place);
    let (partials, rejected) = Shell::new("Group", rows).watermark(until).in_place(combine);
    let kernel = Groups { aggregate, live: until.is_none(), slots: HashMap::default(), touched: Vec::new(), bytes: 0 };
    let shell = Shell::new("GroupMerge", partials).watermark(until).parameters(type_name::<A>());
    let (closed, _) = shell.routed(by_key, kernel);
    FinalGroups { closed, rejected }
}

struct Groups<K, V, A: Aggregate<V>> {
    aggregate: A,
    live: bool,
    /// With each slot, whether its key is in `touched`.
    slots: HashMap<K, (Slot<V, A>, bool)>,
    touched: Vec<K>,
    bytes: usize,
}

impl<K: Clone + Hash + Eq + Serialize + 'static, V: 'static, A: Aggregate<V>> Kernel for Groups<K, V, A> {
    type In = (K, Partial<A::State>);
    type Out = (K, A::Output);
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((key, partial), _) in changes {
            let (slot, touched) = self.slots.entry(key.clone()).or_insert_with(|| {
                let slot = Slot::new(&self.aggregate);
                self.bytes += slot.bytes(&self.aggregate);
                (slot, false)
            });
            self.bytes -= slot.bytes(&self.aggregate);
            slot.merge(&self.aggregate, &partial);
            self.bytes += slot.bytes(&self.aggregate);
            if !std::mem::replace(touched, true) {
                self.touched.push(key);
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        let (aggregate, context) = (&self.aggregate, Context::default());
        for key in self.touched.drain(..) {
            let Some((slot, touched)) = self.slots.get_mut(&key) else { continue };
            *touched = false;
            self.bytes -= slot.bytes(aggregate);
            slot.settle(aggregate);
            self.bytes += slot.bytes(aggregate);
            if self.live {
                slot.refresh(aggregate, &context, |result, diff| out.emit((key.clone(), result), diff));
            }
            if slot.is_zero(aggregate) {
                self.bytes -= slot.bytes(aggregate);
                self.slots.remove(&key);
            }
        }
        if watermark == END {
            let slots = std::mem::take(&mut self.slots).into_iter();
            out.emit_all(slots.filter_map(|(key, (slot, _))| Some(((key, slot.close(aggregate, &context)?), 1))));
            self.bytes = 0;
        }
    }

    fn bytes(&self) -> usize {
        self.bytes + self.slots.len() * size_of::<K>() + heap_of_all(self.slots.keys())
    }
}

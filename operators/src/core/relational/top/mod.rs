//! The first rows of each key, in any order.

mod ranking;
mod rest;

use std::hash::Hash;
use std::iter;

use differential_dataflow::{ExchangeData, VecCollection};

use crate::base::event_time::{BEGINNING, is_late};
use crate::dataflow::changes::{Changes, net, release};
use crate::dataflow::keyed::Keyed;
use crate::dataflow::shell::{Kernel, Shell, Sink, by_key};
use crate::dataflow::sweeps::Sweeps;
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark};
use ranking::{Cutoff, Ranking, Ties};

/// Keeps the first rows of each key, of the form (key, value).
pub trait TopRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// Each key's `count` rows for which `order` gives the least. For the greatest, wrap it in [`Reverse`](std::cmp::Reverse).
    ///
    /// When one of them is retracted, the next takes its place. Ties go by the value, and a diff of 2 is two rows. A row
    /// whose net count is negative is held, and ignored until inserts cancel it. `None` and NaN stand where their type
    /// sorts them. Every row is kept, and all of a key's on one worker; [`Timed::top_by`](crate::Timed::top_by) frees
    /// them. A change costs O(log n) on average, plus the outputs that it changes.
    ///
    /// ```
    /// use std::cmp::Reverse;
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let bids = |bids: &[(char, u32)]| scope.new_collection_from(bids.to_vec()).1.map(|bid| ("vase".to_string(), bid));
    ///     let standing = bids(&[('a', 20), ('b', 90), ('c', 35), ('d', 10)]).concat(bids(&[('b', 90)]).negate());
    ///     standing.top_by(2, |&(_, price)| Reverse(price)).assert_eq(bids(&[('c', 35), ('a', 20)]));
    /// });
    /// ```
    fn top_by<O: Clone + Ord + 'static>(
        self,
        count: usize,
        order: impl Fn(&V) -> O + 'static,
    ) -> VecCollection<'s, T, (K, V)>;

    /// As [`top_by`](Self::top_by), as (key, (rank, value)). Ranks run from 1 and none is shared, as in SQL's `ROW_NUMBER`.
    ///
    /// A change to the first rows costs O(`count`), since it moves the ranks of all those after it.
    fn ranked_top_by<O: Clone + Ord + 'static>(
        self,
        count: usize,
        order: impl Fn(&V) -> O + 'static,
    ) -> VecCollection<'s, T, (K, (usize, V))>;

    /// As [`top_by`](Self::top_by), and with the rows for which `order` gives the same as for the last of those, as in SQL's
    /// `RANK`. A change to the first rows costs O(`count`).
    fn top_with_ties_by<O: Clone + Ord + 'static>(
        self,
        count: usize,
        order: impl Fn(&V) -> O + 'static,
    ) -> VecCollection<'s, T, (K, V)>;

    /// One row for each key: the one for which `order` gives the least. It is [`top_by`](Self::top_by) with a count of 1.
    fn dedup_by<O: Clone + Ord + 'static>(self, order: impl Fn(&V) -> O + 'static) -> VecCollection<'s, T, (K, V)>;
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData> TopRows<'s, T, K, V>
    for VecCollection<'s, T, (K, V)>
{
    fn top_by<O: Clone + Ord + 'static>(self, count: usize, order: impl Fn(&V) -> O + 'static) -> Self {
        top(self, (count, Form::Plain), order, None, |key, _, value| (key, value)).0
    }

    fn ranked_top_by<O: Clone + Ord + 'static>(
        self,
        count: usize,
        order: impl Fn(&V) -> O + 'static,
    ) -> VecCollection<'s, T, (K, (usize, V))> {
        top(self, (count, Form::Ranked), order, None, |key, rank, value| (key, (rank, value))).0
    }

    fn top_with_ties_by<O: Clone + Ord + 'static>(self, count: usize, order: impl Fn(&V) -> O + 'static) -> Self {
        top(self, (count, Form::tied_by_order()), order, None, |key, _, value| (key, value)).0
    }

    fn dedup_by<O: Clone + Ord + 'static>(self, order: impl Fn(&V) -> O + 'static) -> Self {
        self.top_by(1, order)
    }
}

/// For values `V` that go by an order `O`.
pub(crate) enum Form<O, V> {
    Plain,
    Ranked,
    WithTies(Ties<(O, V)>),
}

impl<O: Eq, V> Form<O, V> {
    pub(crate) fn tied_by_order() -> Self {
        Self::WithTies(Box::new(|a, b| a.0 == b.0))
    }
}

type Late<'s, T, K, V> = VecCollection<'s, T, ((K, V), Rejection)>;
type EventTime<K> = fn(&K) -> i64;

/// `shape` makes an output row of a key, a rank and a value. The rank is 0 unless the form is ranked. With a watermark, a key
/// is freed once its event time is late, and later changes to it are returned.
pub(crate) fn top<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData, O: Clone + Ord + 'static, R: 'static>(
    rows: VecCollection<'s, T, (K, V)>,
    (count, form): (usize, Form<O, V>),
    order: impl Fn(&V) -> O + 'static,
    watermark: Option<(&Watermark<'s, T>, EventTime<K>)>,
    shape: impl Fn(K, usize, V) -> R + 'static,
) -> (VecCollection<'s, T, R>, Late<'s, T, K, V>) {
    let (watermark, event_time) = watermark.unzip();
    let is_ranked = matches!(form, Form::Ranked);
    let ties = if let Form::WithTies(ties) = form { Some(ties) } else { None };
    let shell = Shell::new("Top", rows).watermark(watermark).parameters((count, is_ranked, ties.is_some()));
    let kernel = Top {
        cutoff: Cutoff { copies: count.try_into().unwrap_or(isize::MAX), ties },
        is_ranked,
        order,
        shape,
        event_time,
        keys: Keyed::new(),
        watermark: BEGINNING,
        late: Vec::new(),
        sweeps: Sweeps::new(),
        contenders: Vec::new(),
        moves: Vec::new(),
    };
    shell.routed(by_key, kernel)
}

struct Top<K, V, O, F, S> {
    cutoff: Cutoff<(O, V)>,
    is_ranked: bool,
    order: F,
    shape: S,
    event_time: Option<EventTime<K>>,
    keys: Keyed<K, Ranking<(O, V)>, V>,
    watermark: i64,
    late: Changes<((K, V), Rejection)>,
    sweeps: Sweeps,
    /// The changes that may reach one key's first rows, and those that they make there.
    contenders: Changes<(O, V)>,
    moves: Changes<(O, V)>,
}

impl<K, V, O, F, R, S> Kernel for Top<K, V, O, F, S>
where
    K: ExchangeData + Hash,
    V: ExchangeData,
    O: Clone + Ord + 'static,
    F: Fn(&V) -> O + 'static,
    R: 'static,
    S: Fn(K, usize, V) -> R + 'static,
{
    type In = (K, V);
    type Out = R;
    type Side = ((K, V), Rejection);

    #[inline]
    fn absorb(&mut self, changes: impl Iterator<Item = ((K, V), isize)>) {
        for ((key, value), diff) in changes {
            if let Some(time) = self.event_time.map(|time| time(&key)) {
                if is_late(time, self.watermark) {
                    self.late.push((((key, value), Rejection::Late), diff));
                    continue;
                }
                self.sweeps.count(time);
            }
            self.keys.push(key, value, diff);
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<R>, late: &mut impl Sink<Self::Side>) {
        late.emit_all(self.late.drain(..));
        self.watermark = watermark;
        let Self { contenders, moves, .. } = self;
        self.keys.drain(|key, ranking, group| {
            let changes = group.changes().map(|(value, diff)| (((self.order)(&value), value), diff));
            ranking.apply(&self.cutoff, changes, contenders, moves);
            net(moves);
            let mut emit = |rank, value, diff| out.emit((self.shape)(key.clone(), rank, value), diff);
            if self.is_ranked && !moves.is_empty() {
                rerank(
                    ranking.first(&self.cutoff).map(|(row, count)| (row.clone(), count)).collect(),
                    moves,
                    |rank, (_, value), diff| emit(rank, value.clone(), diff),
                );
            } else {
                moves.drain(..).for_each(|((_, value), diff)| emit(0, value, diff));
            }
        });
        release(contenders);
        release(moves);
        if let Some(time) = self.event_time {
            let free = |key: &K, ranking: &mut Ranking<_>| {
                if is_late(time(key), watermark) {
                    *ranking = Ranking::default();
                }
            };
            self.sweeps.run(watermark, || self.keys.sweep(free));
        }
    }

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    fn bytes(&self) -> usize {
        self.keys.bytes::<(O, V)>()
    }
}

/// Emits the ranks whose rows differ between `new` and what it was before `moves`, which it empties.
fn rerank<R: Clone + Ord>(new: Changes<R>, moves: &mut Changes<R>, mut emit: impl FnMut(usize, &R, isize)) {
    fn copies<R>(rows: &Changes<R>) -> impl Iterator<Item = Option<&R>> {
        rows.iter().flat_map(|(row, count)| iter::repeat_n(Some(row), *count as usize)).chain(iter::repeat(None))
    }
    let mut old: Vec<_> = moves.drain(..).map(|(row, diff)| (row, -diff)).chain(new.iter().cloned()).collect();
    net(&mut old);
    let ranks = (1..).zip(copies(&old).zip(copies(&new))).take_while(|(_, rows)| *rows != (None, None));
    for (rank, (old, new)) in ranks.filter(|(_, (old, new))| old != new) {
        [(old, -1), (new, 1)].into_iter().for_each(|(row, diff)| row.into_iter().for_each(|row| emit(rank, row, diff)));
    }
}

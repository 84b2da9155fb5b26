//! The evaluator in a dataflow.

#[cfg(feature = "patterns")]
mod matches;
mod referents;
mod trend;

use std::hash::Hash;

use differential_dataflow::lattice::Lattice;
use differential_dataflow::{ExchangeData, VecCollection};
use serde::{Deserialize, Serialize};

#[cfg(feature = "patterns")]
pub use matches::{Match, MatchRows, TracePattern};
pub use trend::{Trend, TrendRows};

use super::{Evaluation, Evaluator, Finding, Outcome, References, Referents, item_id};

use crate::core::sequence::live;
use crate::sealed::Sealed;
use crate::{LogicalTime, SequenceRows, Timed, Value};

/// Compares rows of the form (key, (position, value)), where the value is a [`Value`].
pub trait CompareRows<'s, T: LogicalTime, K: 'static, P: 'static>: Sealed {
    /// One comparison for each item and the one before it under its key, in the order of (position, value).
    ///
    /// A late or retracted item changes only the comparisons beside it. Copies of an item are compared with each other,
    /// and an item whose net count is negative is ignored. Nulls and NaN are up to the [`Mode`](super::Mode). An
    /// unknown or incomparable item keeps its place in the sequence; one in which a search finds nothing has none. All
    /// items are kept, with their evaluations. A change costs one evaluation, on the worker that has it, then O(log n)
    /// and up to three comparisons.
    ///
    /// ```
    /// use recant_operators::compare::Relation;
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let row = |(position, value): (u32, i32)| ('a', (position, Value::from(value)));
    ///     let readings = scope.new_collection_from([(1, 5), (2, 80), (3, 8)].map(row)).1;
    ///     let mistakes = scope.new_collection_from([(2, 80)].map(row)).1.negate();
    ///     let expected = scope.new_collection_from([(1, 3, Relation::Increasing)]).1;
    ///     let comparisons = readings.concat(mistakes).compare(Evaluator::default()).comparisons;
    ///     comparisons.map(|c| (c.previous.position, c.current.position, c.outcome.relation)).assert_eq(expected);
    /// });
    /// ```
    fn compare(self, evaluator: Evaluator) -> Compared<'s, T, K, P>;

    /// As [`compare`](Self::compare), with rows (id, value) for references to refer to.
    ///
    /// When a referent changes, the items that reach it through any chain of references are evaluated again, once each,
    /// and no others. Reach goes by the references in items and referents, whether or not the evaluator gets to them;
    /// one that a rule or a model makes up is dangling unless the item reaches that id too. [`Referents`] says what
    /// several rows with one id mean, and a row whose net count is negative is ignored.
    ///
    /// Items that name the same ids are evaluated on one worker. Each such set of ids keeps the referents that it
    /// reaches, and a chain of n references takes n rounds.
    fn compare_with_referents(
        self,
        evaluator: Evaluator,
        referents: VecCollection<'s, T, (String, Value)>,
    ) -> Compared<'s, T, K, P>
    where
        T: Lattice;

    /// As [`compare`](Self::compare), or with `referents` as [`compare_with_referents`](Self::compare_with_referents).
    /// `id` takes the place of [`item_id`], for positions of which only a part should seed what is drawn at random.
    fn compare_with_ids(
        self,
        evaluator: Evaluator,
        referents: Option<VecCollection<'s, T, (String, Value)>>,
        id: fn(&K, &P) -> u64,
    ) -> Compared<'s, T, K, P>
    where
        T: Lattice;
}

/// The outputs of [`CompareRows::compare`].
#[non_exhaustive]
pub struct Compared<'s, T: LogicalTime, K: 'static, P: 'static> {
    /// Each item against the one before it.
    pub comparisons: VecCollection<'s, T, Comparison<K, P>>,
    /// The items, with their keys, in which an incomplete search found nothing.
    pub unknown_searches: VecCollection<'s, T, (K, Entry<P>)>,
}

/// The outputs of [`Timed::compare`], which mean what they do in [`Compared`].
#[non_exhaustive]
pub struct TimedComparisons<'s, T: LogicalTime, K: 'static, P: 'static = i64> {
    /// Each has the event time of its later item.
    pub comparisons: Timed<'s, T, K, Comparison<K, P>>,
    /// The items in which an incomplete search found nothing.
    pub unknown_searches: Timed<'s, T, K, Entry<P>>,
}

/// Two neighbouring items, and how they relate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison<K, P> {
    /// The key of both.
    pub key: K,
    /// The earlier item.
    pub previous: Entry<P>,
    /// The later item.
    pub current: Entry<P>,
    /// The relation, with its measure or levels, its status and its confidence.
    pub outcome: Outcome,
}

/// An item, and what was made of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry<P> {
    /// Its position.
    pub position: P,
    /// Its value, as it arrived.
    pub value: Value,
    /// What it evaluated to, with the trace.
    pub evaluation: Evaluation,
}

type Item<K, P> = (K, (P, Value));
type Evaluated<K, P> = (K, (P, (Value, Evaluation)));

impl<'s, T, K, P> CompareRows<'s, T, K, P> for VecCollection<'s, T, Item<K, P>>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    P: ExchangeData,
{
    fn compare(self, evaluator: Evaluator) -> Compared<'s, T, K, P> {
        let evaluate = Evaluate { evaluator, id: |key, position| item_id(key, position) };
        relate_neighbours(evaluate.in_place(self), evaluate.evaluator)
    }

    fn compare_with_referents(
        self,
        evaluator: Evaluator,
        referents: VecCollection<'s, T, (String, Value)>,
    ) -> Compared<'s, T, K, P>
    where
        T: Lattice,
    {
        self.compare_with_ids(evaluator, Some(referents), |key, position| item_id(key, position))
    }

    fn compare_with_ids(
        self,
        evaluator: Evaluator,
        referents: Option<VecCollection<'s, T, (String, Value)>>,
        id: fn(&K, &P) -> u64,
    ) -> Compared<'s, T, K, P>
    where
        T: Lattice,
    {
        let evaluate = Evaluate { evaluator: evaluator.clone(), id };
        let Some(referents) = referents.filter(|_| evaluator.references != References::Symbolic) else {
            return relate_neighbours(evaluate.in_place(self), evaluator);
        };
        let plain = evaluate.in_place(self.clone().filter(|(_, (_, value))| !value.has_references()));
        let referring = self.filter(|(_, (_, value))| value.has_references());
        relate_neighbours(plain.concat(referents::evaluate_with_referents(referring, referents, evaluate)), evaluator)
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash> Timed<'s, T, K, Value> {
    /// As [`CompareRows::compare`], with event times for positions. Below the watermark, each key keeps its last item.
    pub fn compare(self, evaluator: Evaluator) -> TimedComparisons<'s, T, K> {
        self.with_time().compare_placed(evaluator, |key, position| item_id(key, position))
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, P: ExchangeData> Timed<'s, T, K, (P, Value)> {
    /// As [`Timed::compare`], for items with positions of their own, which order those at one event time. `id` is as in
    /// [`CompareRows::compare_with_ids`].
    pub fn compare_placed(self, evaluator: Evaluator, id: fn(&K, &P) -> u64) -> TimedComparisons<'s, T, K, P> {
        let evaluate = Evaluate { evaluator: evaluator.clone(), id };
        let items = self.admitted("compare").map(move |key, item| evaluate.attached((key, item)));
        let found = |wanted| items.clone().filter(move |_, (_, item)| finding(item) == wanted);
        let comparisons = found(Finding::Match).lag(1).flat_map(move |key, (current, previous)| {
            Some((key.clone(), relate(&evaluator, key, previous?.1, current)))
        });
        let unknown_searches = found(Finding::Unknown).lag(0).map(|key, (item, _)| (key, entry(item)));
        TimedComparisons { comparisons, unknown_searches }
    }
}

/// An evaluator, and how it tells items apart.
#[derive(Clone)]
struct Evaluate<K, P> {
    evaluator: Evaluator,
    id: fn(&K, &P) -> u64,
}

impl<K: ExchangeData, P: ExchangeData> Evaluate<K, P> {
    fn item(&self, (key, (position, value)): &Item<K, P>, referents: &Referents) -> Evaluation {
        let id = if self.evaluator.needs_item_ids() { (self.id)(key, position) } else { 0 };
        self.evaluator.evaluate_with(value, id, referents)
    }

    fn in_place<'s, T: LogicalTime>(
        &self,
        items: VecCollection<'s, T, Item<K, P>>,
    ) -> VecCollection<'s, T, Evaluated<K, P>> {
        let evaluate = self.clone();
        items.map(move |item| evaluate.attached(item))
    }

    fn attached(&self, item: Item<K, P>) -> Evaluated<K, P> {
        let evaluation = self.item(&item, &Referents::default());
        attach(item, evaluation)
    }
}

fn attach<K, P>((key, (position, value)): Item<K, P>, evaluation: Evaluation) -> Evaluated<K, P> {
    (key, (position, (value, evaluation)))
}

fn finding((_, evaluation): &(Value, Evaluation)) -> Finding {
    evaluation.finding().unwrap_or(Finding::Match)
}

type Placed<P> = (P, (Value, Evaluation));

fn entry<P>((position, (value, evaluation)): Placed<P>) -> Entry<P> {
    Entry { position, value, evaluation }
}

fn relate<K, P>(evaluator: &Evaluator, key: K, previous: Placed<P>, current: Placed<P>) -> Comparison<K, P> {
    let (previous, current) = (entry(previous), entry(current));
    let outcome = evaluator.relate(&previous.evaluation, &current.evaluation);
    Comparison { key, previous, current, outcome }
}

fn relate_neighbours<T: LogicalTime, K: ExchangeData + Hash, P: ExchangeData>(
    items: VecCollection<'_, T, Evaluated<K, P>>,
    evaluator: Evaluator,
) -> Compared<'_, T, K, P> {
    let found = |wanted| items.clone().filter(move |(_, (_, item))| finding(item) == wanted);
    let unknown_searches = live(found(Finding::Unknown)).map(|(key, item)| (key, entry(item)));
    let pairs = found(Finding::Match).lag(1);
    let comparisons =
        pairs.flat_map(move |(key, (current, previous))| Some(relate(&evaluator, key, previous?, current)));
    Compared { comparisons, unknown_searches }
}

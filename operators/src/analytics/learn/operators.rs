//! The learner on collections.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::mem;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{AsCollection, ExchangeData, Hashable, VecCollection};
use timely::dataflow::operators::Exchange;
use timely::dataflow::operators::vec::Broadcast;

use super::{Learner, Prediction, Rule, Rules};
use crate::LogicalTime;
use crate::dataflow::shell::{Kernel, Shell, Sink};
use crate::sealed::Sealed;

/// Learns from rows of (label, features), and classifies rows of (key, features).
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::learn::{LearnRows, Learner};
/// use std::sync::mpsc;
///
/// let (sender, changes) = mpsc::channel();
/// recant_operators::timely::execute_directly(move |worker| {
///     let mut examples = worker.dataflow::<u64, _, _>(|scope| {
///         let (input, examples) = scope.new_collection();
///         let (_, queries) = scope.new_collection_from([((), vec![1, 2, 3])]);
///         queries.classify(examples.learn(Learner::default())).inspect(move |(((), prediction), time, diff)| {
///             sender.send((*time, *prediction.label(), *diff)).unwrap();
///         });
///         input
///     });
///     examples.insert(('a', vec![1, 2]));
///     examples.insert(('b', vec![1, 2, 3]));
///     examples.advance_to(1);
///     examples.remove(('b', vec![1, 2, 3]));
/// });
/// assert_eq!(Vec::from_iter(changes), [(0, 'b', 1), (1, 'a', 1), (1, 'b', -1)]);
/// ```
pub trait LearnRows<'s, T: LogicalTime, K, F>: Sealed {
    /// The rules that `learner` makes of the examples, each once.
    ///
    /// After a retraction they are the rules of a run that never saw the example. An example takes part once if its
    /// net count is positive, and otherwise not at all. A retraction must list the features as the insert did.
    ///
    /// All examples are kept, on one worker. A logical time in which one comes or goes learns afresh, at the cost
    /// given for [`Learner`], and emits only the rules that differ. So change examples in batches.
    fn learn(self, learner: Learner) -> VecCollection<'s, T, Rule<F, K>>;

    /// Each query's key with its prediction under the current rules, as often as the query's net count, even if that
    /// is negative. While there are no rules, nothing comes out.
    ///
    /// Every worker keeps all rules and its share of the queries. A changed query is matched once, at the cost given
    /// for [`Rules`]. When a rule changes, all queries are matched again, and the predictions that differ are replaced.
    fn classify<L: ExchangeData>(self, rules: VecCollection<'s, T, Rule<F, L>>) -> Predictions<'s, T, K, L>
    where
        K: Hash;
}

type Predictions<'s, T, K, L> = VecCollection<'s, T, (K, Prediction<L>)>;

impl<'s, T: LogicalTime, K: ExchangeData, F: ExchangeData> LearnRows<'s, T, K, F>
    for VecCollection<'s, T, (K, Vec<F>)>
{
    fn learn(self, learner: Learner) -> VecCollection<'s, T, Rule<F, K>> {
        let kernel = Learn { learner, examples: Members::new(), rules: BTreeSet::new() };
        Shell::new("Learn", self).routed(|_| 0, kernel).0
    }

    fn classify<L: ExchangeData>(self, rules: VecCollection<'s, T, Rule<F, L>>) -> Predictions<'s, T, K, L>
    where
        K: Hash,
    {
        let queries = self.inner.exchange(|((key, _), _, _)| key.hashed()).as_collection();
        let input = queries.map(Message::Query).concat(rules.inner.broadcast().as_collection().map(Message::Rule));
        let kernel = Classify {
            members: Members::new(),
            rules: Rules::from_iter([]),
            changes: Vec::new(),
            queries: BTreeMap::new(),
        };
        Shell::new("Classify", input).in_place(kernel).0
    }
}

/// The rows whose net count is positive.
struct Members<D> {
    counts: BTreeMap<D, isize>,
    changes: Vec<(D, isize)>,
}

impl<D: Ord> Members<D> {
    fn new() -> Self {
        Self { counts: BTreeMap::new(), changes: Vec::new() }
    }

    /// Applies the changes, and says whether a member came or went.
    fn settle(&mut self) -> bool {
        consolidate(&mut self.changes);
        let mut changed = false;
        for (row, diff) in self.changes.drain(..) {
            let before = self.counts.remove(&row).unwrap_or(0);
            let after = before.wrapping_add(diff);
            changed |= (before > 0) != (after > 0);
            self.counts.extend((after != 0).then_some((row, after)));
        }
        changed
    }

    fn iter(&self) -> impl Iterator<Item = &D> {
        self.counts.iter().filter(|(_, count)| **count > 0).map(|(row, _)| row)
    }
}

struct Learn<F, L> {
    learner: Learner,
    examples: Members<(L, Vec<F>)>,
    rules: BTreeSet<Rule<F, L>>,
}

impl<F: ExchangeData, L: ExchangeData> Kernel for Learn<F, L> {
    type In = (L, Vec<F>);
    type Out = Rule<F, L>;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.examples.changes.extend(changes);
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        if self.examples.settle() {
            let rules = self.learner.learn(self.examples.iter().cloned());
            let old = mem::replace(&mut self.rules, rules.as_slice().iter().cloned().collect());
            out.emit_all(old.difference(&self.rules).map(|rule| (rule.clone(), -1)));
            out.emit_all(self.rules.difference(&old).map(|rule| (rule.clone(), 1)));
        }
    }

    fn bytes(&self) -> usize {
        let examples = self.examples.counts.keys().map(|row| size_of_val(row) + size_of_val(&row.1[..]));
        examples.chain(self.rules.iter().map(rule_bytes)).sum()
    }
}

#[derive(Clone)]
enum Message<K, F, L> {
    Query((K, Vec<F>)),
    Rule(Rule<F, L>),
}

struct Classify<K, F, L> {
    members: Members<Rule<F, L>>,
    rules: Rules<F, L>,
    changes: Vec<((K, Vec<F>), isize)>,
    queries: BTreeMap<(K, Vec<F>), Answer<L>>,
}

struct Answer<L> {
    prediction: Option<Prediction<L>>,
    count: isize,
}

impl<K: ExchangeData, F: ExchangeData, L: ExchangeData> Kernel for Classify<K, F, L> {
    type In = Message<K, F, L>;
    type Out = (K, Prediction<L>);
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (message, diff) in changes {
            match message {
                Message::Query(query) => self.changes.push((query, diff)),
                Message::Rule(rule) => self.members.changes.push((rule, diff)),
            }
        }
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        let mut changes = Vec::new();
        let mut note = |key: &K, prediction: &Option<Prediction<L>>, diff: isize| {
            changes.extend(prediction.clone().map(|prediction| ((key.clone(), prediction), diff)));
        };
        if self.members.settle() {
            self.rules = self.members.iter().cloned().collect();
            for ((key, features), answer) in &mut self.queries {
                note(key, &answer.prediction, answer.count.wrapping_neg());
                answer.prediction = self.rules.classify(features.iter().cloned());
                note(key, &answer.prediction, answer.count);
            }
        }
        consolidate(&mut self.changes);
        for (query, diff) in self.changes.drain(..) {
            let fresh = || Answer { prediction: self.rules.classify(query.1.iter().cloned()), count: 0 };
            let mut answer = self.queries.remove(&query).unwrap_or_else(fresh);
            note(&query.0, &answer.prediction, diff);
            answer.count = answer.count.wrapping_add(diff);
            self.queries.extend((answer.count != 0).then_some((query, answer)));
        }
        consolidate(&mut changes);
        out.emit_all(changes);
    }

    /// Leaves out the queries' features, to add up which would cost more than the changes do.
    fn bytes(&self) -> usize {
        let rules: usize = self.members.counts.keys().map(rule_bytes).sum();
        2 * rules + self.queries.len() * size_of::<((K, Vec<F>), Answer<L>)>()
    }
}

fn rule_bytes<F, L>(rule: &Rule<F, L>) -> usize {
    size_of_val(rule) + size_of_val(rule.must()) + size_of_val(rule.may())
}

//! Brings each item together with the referents that it reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::Iterate;
use differential_dataflow::{ExchangeData, VecCollection};
use serde::{Deserialize, Serialize};

use super::{Evaluate, Evaluated, Item, attach};
use crate::compare::{Evaluation, Referents};
use crate::core::sequence::live;
use crate::dataflow::shell::{Kernel, Shell, Sink, by_key};
use crate::{LogicalTime, NetCounts, Value};

/// The ids that a value names itself, in order. Reach is worked out for these, not for items, so that the stock
/// operators are compiled once for all types of key and position.
type Roots = Arc<[String]>;
type Referent = (String, Value);

fn roots(value: &Value) -> Roots {
    let (mut ids, mut pending) = (BTreeSet::new(), vec![value]);
    while let Some(value) = pending.pop() {
        ids.extend(value.as_reference());
        pending.extend(value.children().iter().filter(|child| child.has_references()));
    }
    ids.into_iter().map(str::to_owned).collect()
}

pub(super) fn evaluate_with_referents<'s, T: LogicalTime + Lattice, K: ExchangeData + Hash, P: ExchangeData>(
    items: VecCollection<'s, T, Item<K, P>>,
    referents: VecCollection<'s, T, Referent>,
    evaluator: Evaluate<K, P>,
) -> VecCollection<'s, T, Evaluated<K, P>> {
    // Negative rows go first: one would cancel the roots of a live item that names the same ids.
    let items = live(items).map(|item| (roots(&item.1.1), item));
    let reached = reach(items.clone().map(|(roots, _)| roots), live(referents));
    let members = (items.map(|(roots, item)| (roots, Member::Item(item))))
        .concat(reached.map(|(roots, referent)| (roots, Member::Referent(referent))));
    let kernel = Resolve { evaluator, groups: BTreeMap::new(), changes: Vec::new(), bytes: 0 };
    Shell::new("Resolve", members).routed(by_key, kernel).0
}

/// Each set of roots with each referent that it reaches.
fn reach<'s, T: LogicalTime + Lattice>(
    wanted: VecCollection<'s, T, Roots>,
    referents: VecCollection<'s, T, Referent>,
) -> VecCollection<'s, T, (Roots, Referent)> {
    let from = |ids: &[String], roots: &Roots| ids.iter().map(|id| (id.clone(), roots.clone())).collect::<Vec<_>>();
    let named = wanted.flat_map(move |roots| from(&roots, &roots));
    let referents = referents.arrange_by_key();
    let reached = named.clone().iterate(|scope, reached| {
        let further =
            reached.join_core(referents.clone().enter(scope), move |_, start, value| from(&roots(value), start));
        further.concat(named.enter(scope)).distinct()
    });
    reached.join_core(referents, |id, roots, value| Some((roots.clone(), (id.clone(), value.clone()))))
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Member<K, P> {
    Referent(Referent),
    Item(Item<K, P>),
}

type Change<K, P> = ((Roots, Member<K, P>), isize);

struct Resolve<K, P> {
    evaluator: Evaluate<K, P>,
    groups: BTreeMap<Roots, Group<K, P>>,
    changes: Vec<Change<K, P>>,
    bytes: usize,
}

/// The items that have the same roots, and what they reach.
struct Group<K, P> {
    rows: NetCounts<Referent>,
    referents: Referents,
    /// Evaluations are kept, so that a retraction needs none.
    items: BTreeMap<Item<K, P>, (Evaluation, isize)>,
}

impl<K: ExchangeData, P: ExchangeData> Group<K, P> {
    fn new() -> Self {
        Self { rows: NetCounts::default(), referents: Referents::default(), items: BTreeMap::new() }
    }

    fn apply(&mut self, changes: &[Change<K, P>], evaluator: &Evaluate<K, P>, out: &mut impl Sink<Evaluated<K, P>>) {
        let (mut touched, mut inserts) = (false, Vec::new());
        for ((_, member), diff) in changes {
            match member {
                Member::Referent(referent) => {
                    self.rows.update(referent.clone(), *diff);
                    touched = true;
                }
                Member::Item(item) if *diff < 0 => self.update(item, *diff, evaluator, out),
                Member::Item(item) => inserts.push((item, *diff)),
            }
        }
        // Between the retractions and the inserts, so that neither is evaluated against referents it never meets.
        if touched {
            self.refresh(evaluator, out);
        }
        inserts.into_iter().for_each(|(item, diff)| self.update(item, diff, evaluator, out));
    }

    fn update(
        &mut self,
        item: &Item<K, P>,
        diff: isize,
        evaluator: &Evaluate<K, P>,
        out: &mut impl Sink<Evaluated<K, P>>,
    ) {
        let (evaluation, count) =
            self.items.entry(item.clone()).or_insert_with(|| (evaluator.item(item, &self.referents), 0));
        out.emit(attach(item.clone(), evaluation.clone()), diff);
        *count = count.wrapping_add(diff);
        if *count == 0 {
            self.items.remove(item);
        }
    }

    fn refresh(&mut self, evaluator: &Evaluate<K, P>, out: &mut impl Sink<Evaluated<K, P>>) {
        let referents = self.rows.iter().map(|(referent, _)| referent.clone()).collect();
        if self.referents == referents {
            return;
        }
        self.referents = referents;
        for (item, (evaluation, count)) in &mut self.items {
            let old = std::mem::replace(evaluation, evaluator.item(item, &self.referents));
            if old != *evaluation {
                out.emit(attach(item.clone(), old), count.wrapping_neg());
                out.emit(attach(item.clone(), evaluation.clone()), *count);
            }
        }
    }

    fn bytes(&self) -> usize {
        2 * self.rows.len() * size_of::<Referent>() + self.items.len() * size_of::<Evaluated<K, P>>()
    }
}

impl<K: ExchangeData, P: ExchangeData> Kernel for Resolve<K, P> {
    type In = (Roots, Member<K, P>);
    type Out = Evaluated<K, P>;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = Change<K, P>>) {
        self.changes.extend(changes);
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        consolidate(&mut self.changes);
        for changes in self.changes.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let ((roots, _), _) = &changes[0];
            let group = self.groups.entry(roots.clone()).or_insert_with(Group::new);
            self.bytes -= group.bytes();
            group.apply(changes, &self.evaluator, out);
            self.bytes += group.bytes();
            if group.rows.is_empty() && group.items.is_empty() {
                self.groups.remove(roots);
            }
        }
        self.changes.clear();
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

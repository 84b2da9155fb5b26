//! Hands the least label of a key to each of its members.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::hash::Hash;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{ExchangeData, VecCollection};
use serde::{Deserialize, Serialize};

use crate::LogicalTime;
use crate::dataflow::shell::{Kernel, Shell, Sink, by_key};

/// Each member with the least label of its key, if that has any. No count may be negative.
///
/// A change costs O(log n), and a new least label its key's members. Stock `reduce` would re-read them for each change.
pub(super) fn with_least_label<'s, T: LogicalTime, K: ExchangeData + Hash, M: ExchangeData, L: ExchangeData>(
    members: VecCollection<'s, T, (K, M)>,
    labels: VecCollection<'s, T, (K, L)>,
) -> VecCollection<'s, T, (M, L)> {
    let members = members.map(|(key, member)| (key, Part::Member(member)));
    let parts = members.concat(labels.map(|(key, label)| (key, Part::Label(label))));
    let kernel = Labels { counts: BTreeMap::new(), changes: Vec::new() };
    Shell::new("LeastLabel", parts).routed(by_key, kernel).0
}

/// In the order in which a key's parts are kept. The two marks are only searched for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Part<M, L> {
    BeforeLabels,
    Label(L),
    BeforeMembers,
    Member(M),
}

type KeyedPart<K, M, L> = (K, Part<M, L>);

struct Labels<K, M, L> {
    counts: BTreeMap<KeyedPart<K, M, L>, isize>,
    changes: Vec<(KeyedPart<K, M, L>, isize)>,
}

impl<K: ExchangeData, M: ExchangeData, L: ExchangeData> Labels<K, M, L> {
    fn least(&self, key: &K) -> Option<L> {
        match self.counts.range((key.clone(), Part::BeforeLabels)..).next()? {
            ((found, Part::Label(label)), _) if found == key => Some(label.clone()),
            _ => None,
        }
    }

    fn members(&self, key: &K) -> impl Iterator<Item = (M, isize)> {
        self.counts.range((key.clone(), Part::BeforeMembers)..).map_while(move |part| match part {
            ((found, Part::Member(member)), &count) if found == key => Some((member.clone(), count)),
            _ => None,
        })
    }

    fn add(&mut self, part: KeyedPart<K, M, L>, diff: isize) {
        match self.counts.entry(part) {
            Entry::Occupied(entry) if entry.get() + diff == 0 => drop(entry.remove()),
            entry => *entry.or_insert(0) += diff,
        }
    }
}

impl<K: ExchangeData, M: ExchangeData, L: ExchangeData> Kernel for Labels<K, M, L> {
    type In = KeyedPart<K, M, L>;
    type Out = (M, L);
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes);
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<(M, L)>, _: &mut impl Sink<()>) {
        let mut changes = std::mem::take(&mut self.changes);
        consolidate(&mut changes);
        for changes in changes.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let ((key, _), _) = &changes[0];
            let (labels, members) =
                changes.split_at(changes.partition_point(|((_, part), _)| *part < Part::BeforeMembers));
            let old = self.least(key);
            labels.iter().for_each(|(label, diff)| self.add(label.clone(), *diff));
            let new = self.least(key);
            for (label, sign) in [(&old, -1), (&new, 1)].into_iter().filter(|_| old != new) {
                let Some(label) = label else { continue };
                out.emit_all(self.members(key).map(|(member, count)| ((member, label.clone()), sign * count)));
            }
            for (part, diff) in members {
                self.add(part.clone(), *diff);
                if let ((_, Part::Member(member)), Some(label)) = (part, &new) {
                    out.emit((member.clone(), label.clone()), *diff);
                }
            }
        }
    }

    fn bytes(&self) -> usize {
        self.counts.len() * size_of::<(Self::In, isize)>()
    }
}

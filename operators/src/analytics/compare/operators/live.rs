//! Holds back rows whose net count is negative.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::hash::Hash;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{ExchangeData, Hashable, VecCollection};

use crate::LogicalTime;
use crate::dataflow::shell::{Kernel, Shell, Sink};

/// The rows whose net count is positive, with that count. Unlike `checked`, it remembers the others.
pub(super) fn live<T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData>(
    rows: VecCollection<'_, T, (K, V)>,
) -> VecCollection<'_, T, (K, V)> {
    Shell::new("Live", rows).routed(|(key, _)| key.hashed(), Live { counts: BTreeMap::new(), changes: Vec::new() }).0
}

/// Adds `diff` to a row's count, forgets the row if that makes it zero, and returns the count from before.
pub(super) fn tally<D: Ord>(counts: &mut BTreeMap<D, isize>, row: D, diff: isize) -> isize {
    match counts.entry(row) {
        Entry::Vacant(entry) => {
            entry.insert(diff);
            0
        }
        Entry::Occupied(mut entry) => match entry.get().wrapping_add(diff) {
            0 => entry.remove(),
            count => entry.insert(count),
        },
    }
}

struct Live<D> {
    counts: BTreeMap<D, isize>,
    changes: Vec<(D, isize)>,
}

impl<D: Clone + Ord + 'static> Kernel for Live<D> {
    type In = D;
    type Out = D;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (D, isize)>) {
        self.changes.extend(changes);
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<D>, _: &mut impl Sink<()>) {
        consolidate(&mut self.changes);
        for (row, diff) in self.changes.drain(..) {
            let before = tally(&mut self.counts, row.clone(), diff);
            match before.wrapping_add(diff).max(0) - before.max(0) {
                0 => {}
                change => out.emit(row, change),
            }
        }
    }

    fn bytes(&self) -> usize {
        self.counts.len() * size_of::<(D, isize)>()
    }
}

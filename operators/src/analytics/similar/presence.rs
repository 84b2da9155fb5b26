//! Which rows there are, and which more than once.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{ExchangeData, Hashable, VecCollection};
use foldhash::HashMap;

use crate::LogicalTime;
use crate::dataflow::shell::{Kernel, Shell, Sink};

/// Two sets, with no needless change: the rows whose net count is at least 1, and those whose count is at least 2.
pub(super) fn presence<'s, T: LogicalTime, D: ExchangeData + Hash>(
    rows: VecCollection<'s, T, D>,
) -> (VecCollection<'s, T, D>, VecCollection<'s, T, D>) {
    Shell::new("Presence", rows).routed(D::hashed, Presence { counts: HashMap::default(), changes: Vec::new() })
}

struct Presence<D> {
    /// No count is zero.
    counts: HashMap<D, i128>,
    changes: Vec<(D, i128)>,
}

impl<D: Clone + Ord + Hash + 'static> Kernel for Presence<D> {
    type In = D;
    type Out = D;
    type Side = D;

    fn absorb(&mut self, changes: impl Iterator<Item = (D, isize)>) {
        self.changes.extend(changes.map(|(row, diff)| (row, diff as i128)));
    }

    fn commit(&mut self, _: i64, live: &mut impl Sink<D>, repeated: &mut impl Sink<D>) {
        consolidate(&mut self.changes);
        self.counts.reserve(self.changes.len());
        for (row, diff) in std::mem::take(&mut self.changes) {
            let before = match self.counts.entry(row.clone()) {
                Entry::Occupied(entry) if entry.get() + diff == 0 => entry.remove(),
                Entry::Occupied(mut entry) => entry.insert(entry.get() + diff),
                Entry::Vacant(entry) => *entry.insert(diff) - diff,
            };
            let crossing = |level| Some(isize::from(before + diff >= level) - isize::from(before >= level));
            repeated.emit_all(crossing(2).filter(|&change| change != 0).map(|change| (row.clone(), change)));
            live.emit_all(crossing(1).filter(|&change| change != 0).map(|change| (row, change)));
        }
    }

    fn bytes(&self) -> usize {
        self.counts.len() * size_of::<(D, i128)>()
    }
}

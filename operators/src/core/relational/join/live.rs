//! Keeps negative counts out of a join, and tells which keys have rows.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::difference::Semigroup;
use foldhash::HashMap;

use crate::core::relational::count::live;
use crate::dataflow::shell::{Kernel, Sink};

/// Emits the live rows as (key, `Some(value)`), and on the side the keys that have any as (key, `None`).
pub(super) struct Live<K, V> {
    /// No count is zero.
    counts: HashMap<(K, V), i128>,
    /// The number of distinct live rows of each key that has any.
    keys: HashMap<K, isize>,
    changes: Vec<((K, V), i128)>,
    /// The rows that this logical time has brought to life (+1) or ended (-1), by key.
    turnover: Vec<(K, isize)>,
}

impl<K, V> Live<K, V> {
    pub(super) fn new() -> Self {
        Self { counts: HashMap::default(), keys: HashMap::default(), changes: Vec::new(), turnover: Vec::new() }
    }
}

impl<K: Clone + Ord + Hash + 'static, V: Clone + Ord + Hash + 'static> Kernel for Live<K, V> {
    type In = (K, V);
    type Out = (K, Option<V>);
    type Side = (K, Option<V>);

    fn absorb(&mut self, changes: impl Iterator<Item = ((K, V), isize)>) {
        self.changes.extend(changes.map(|(row, diff)| (row, diff as i128)));
    }

    fn commit(&mut self, _: i64, rows: &mut impl Sink<Self::Out>, keys: &mut impl Sink<Self::Side>) {
        consolidate(&mut self.changes);
        for ((key, value), diff) in self.changes.drain(..) {
            let count = add(&mut self.counts, (key.clone(), value.clone()), diff);
            let (before, after) = (live(count - diff), live(count));
            if before.signum() != after.signum() {
                self.turnover.push((key.clone(), after.signum() - before.signum()));
            }
            if before != after {
                rows.emit((key, Some(value)), after - before);
            }
        }
        consolidate(&mut self.turnover);
        for (key, diff) in self.turnover.drain(..) {
            let count = add(&mut self.keys, key.clone(), diff);
            if count == 0 || count == diff {
                keys.emit((key, None), diff.signum());
            }
        }
    }

    fn bytes(&self) -> usize {
        self.counts.len() * size_of::<((K, V), i128)>() + self.keys.len() * size_of::<(K, isize)>()
    }
}

/// Adds a `diff` that is not zero, and returns the new count. A count of zero is not kept.
fn add<D: Hash + Eq, C: Semigroup + Copy>(counts: &mut HashMap<D, C>, item: D, diff: C) -> C {
    match counts.entry(item) {
        Entry::Vacant(entry) => *entry.insert(diff),
        Entry::Occupied(mut entry) => {
            entry.get_mut().plus_equals(&diff);
            if entry.get().is_zero() { entry.remove() } else { *entry.get() }
        }
    }
}

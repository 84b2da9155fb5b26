//! The joint distribution of two fields.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::num::Wrapping;

use differential_dataflow::consolidation::consolidate;
use foldhash::HashMap;

use super::field::Dictionary;
use super::{Association, Dependence};
use crate::Number;
use crate::exact::LogSum;

/// An association is in one of so many documents, which also bounds how many a read looks at.
const RAREST: u64 = 1_000;

/// The codes of two values, the first in the upper half.
type Cell = u64;

#[derive(Default)]
pub(super) struct Joint {
    cells: Counts<Cell>,
    margins: [Counts<u32>; 2],
    /// The cells that occur more than once, by count.
    repeated: BTreeSet<(i64, Cell)>,
}

fn code(cell: Cell, side: usize) -> u32 {
    (cell >> (32 - 32 * side)) as u32
}

impl Joint {
    /// Returns whether anything changed.
    pub(super) fn apply(&mut self, changes: impl Iterator<Item = ([u32; 2], i64)>) -> bool {
        let mut cells: Vec<_> =
            changes.map(|([x, y], diff)| (u64::from(x) << 32 | u64::from(y), Wrapping(diff))).collect();
        consolidate(&mut cells);
        for (side, margin) in self.margins.iter_mut().enumerate() {
            let mut codes = cells.iter().map(|&(cell, diff)| (code(cell, side), diff)).collect();
            consolidate(&mut codes);
            margin.apply(&codes, |_, _, _| {});
        }
        self.cells.apply(&cells, |cell, old, new| {
            if old > 1 {
                self.repeated.remove(&(old, cell));
            }
            if new > 1 {
                self.repeated.insert((new, cell));
            }
        });
        !cells.is_empty()
    }

    /// How the other field depends on the one of side `x`.
    pub(super) fn read(&self, x: usize, values: [&Dictionary; 2], top: usize) -> Option<Dependence> {
        let (y, total) = (1 - x, Some(self.cells.logs.total()).filter(|&total| total > 0)?);
        let fewest = total.unsigned_abs().div_ceil(RAREST) as i64;
        let mut ranked: Vec<_> = (self.repeated.range((fewest, 0)..))
            .map(|&(count, cell)| {
                let margin =
                    |side: usize| self.margins[side].table.get(&code(cell, side)).map_or(0, |&n| i128::from(n));
                let lift = (i128::from(count) * i128::from(total)) as f64 / (margin(x) * margin(y)) as f64;
                (Reverse((Number::from(lift), count)), [x, y].map(|side| values[side].value(code(cell, side))))
            })
            .collect();
        if top < ranked.len() {
            ranked.select_nth_unstable(top);
            ranked.truncate(top);
        }
        ranked.sort_unstable();
        let associations = ranked.iter().map(|&(Reverse((lift, count)), [x, y])| Association {
            x: x.clone(),
            y: y.clone(),
            count,
            pmi: libm::log2(lift.to_f64()).into(),
        });
        let entropy_y = self.margins[y].logs.entropy()?;
        Some(Dependence {
            count: total,
            distinct_x: self.margins[x].logs.items(),
            entropy_y,
            conditional_entropy: self.cells.logs.entropy_given(&self.margins[x].logs).min(entropy_y),
            associations: associations.collect(),
        })
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let margins: usize = self.margins.iter().map(|margin| margin.table.capacity()).sum();
        (self.cells.table.capacity() + margins + self.repeated.len()) * size_of::<(Cell, i64)>()
    }
}

#[derive(Default)]
struct Counts<K> {
    table: HashMap<K, i64>,
    logs: LogSum,
}

impl<K: Copy + Hash + Eq> Counts<K> {
    /// Tells `recount` each key's count before and after.
    fn apply(&mut self, changes: &[(K, Wrapping<i64>)], mut recount: impl FnMut(K, i64, i64)) {
        self.table.reserve(changes.len().saturating_sub(self.table.len()));
        for &(key, diff) in changes {
            let count = self.table.entry(key).or_default();
            let (old, new) = (*count, count.wrapping_add(diff.0));
            *count = new;
            if new == 0 {
                self.table.remove(&key);
            }
            self.logs.update(old.max(0), new.max(0));
            recount(key, old, new);
        }
    }
}

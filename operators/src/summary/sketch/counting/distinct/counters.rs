//! A count for each register and rank.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::cell::Cell;
use crate::sketch::counting::table_bytes;

/// How many ranks get an array. One item in 4,096 has a higher one.
const NARROW_RANKS: usize = 12;
/// In place of a narrow count: the count is in the table.
const SPILLED: i16 = i16::MIN;

/// Counts start in a table. When that would grow to the size of an array of narrow counts, all that fit move there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Counters {
    precision: u8,
    /// Empty at first. Laid out rank by rank, so that the low ranks, which most items have, stay in the cache.
    narrow: Box<[i16]>,
    /// Never holds a zero.
    table: HashMap<Cell, i64>,
}

impl Counters {
    pub(super) fn new(precision: u8) -> Self {
        Self { precision, narrow: Box::default(), table: HashMap::default() }
    }

    #[inline]
    fn index(&self, cell: Cell) -> usize {
        usize::from(cell.rank() - 1) << self.precision | cell.register() as usize
    }

    #[inline]
    pub(super) fn get(&self, cell: Cell) -> i64 {
        match self.narrow.get(self.index(cell)) {
            None | Some(&SPILLED) => self.table.get(&cell).copied().unwrap_or(0),
            Some(&count) => count.into(),
        }
    }

    /// Returns the new count. `diff` is not zero.
    #[inline]
    pub(super) fn add(&mut self, cell: Cell, diff: i64) -> i64 {
        let index = self.index(cell);
        let Some(slot) = self.narrow.get_mut(index) else { return self.add_in_table(cell, diff) };
        let old = if *slot == SPILLED { self.table.remove(&cell).unwrap_or(0) } else { i64::from(*slot) };
        let count = old.wrapping_add(diff);
        *slot = i16::try_from(count).unwrap_or(SPILLED);
        if *slot == SPILLED {
            self.table.insert(cell, count);
        }
        count
    }

    #[inline]
    fn add_in_table(&mut self, cell: Cell, diff: i64) -> i64 {
        let count = match self.table.entry(cell) {
            Entry::Vacant(entry) => *entry.insert(diff),
            Entry::Occupied(mut entry) => {
                let count = entry.get().wrapping_add(diff);
                if count == 0 {
                    entry.remove()
                } else {
                    entry.insert(count)
                };
                count
            }
        };
        // At 7/16 of the registers the table is full, and its next size is most of the array's.
        if self.narrow.is_empty() && self.table.len() >= 7 << (self.precision - 4) {
            self.spread();
        }
        count
    }

    #[cold]
    fn spread(&mut self) {
        self.narrow = vec![0; NARROW_RANKS << self.precision].into();
        for (cell, count) in std::mem::take(&mut self.table) {
            self.add(cell, count);
        }
    }

    /// Takes the form that `other`'s counts will need in one step, rather than by growing.
    #[inline]
    pub(super) fn prepare_for(&mut self, other: &Self) {
        if self.narrow.is_empty() && !other.narrow.is_empty() {
            self.spread();
        } else if self.narrow.is_empty() && self.table.is_empty() {
            self.table.reserve(other.table.len());
        }
    }

    /// Visits the counts that are not zero, in no particular order.
    #[inline]
    pub(super) fn for_each(&self, mut visit: impl FnMut(Cell, i64)) {
        self.table.iter().for_each(|(&cell, &count)| visit(cell, count));
        for (start, counts) in (0_u32..).step_by(32).zip(self.narrow.chunks_exact(32)) {
            if counts.iter().fold(0, |any, count| any | count) == 0 {
                continue;
            }
            // A mask, because a branch on each count would be mispredicted.
            let held = |count: &i16| u32::from(*count != 0 && *count != SPILLED);
            let mut mask = counts.iter().enumerate().fold(0, |mask, (offset, count)| mask | held(count) << offset);
            while mask != 0 {
                let offset = mask.trailing_zeros();
                let (rank, register) = ((start + offset) >> self.precision, (start + offset) % (1 << self.precision));
                visit(Cell::new(register, rank as u8 + 1), counts[offset as usize].into());
                mask &= mask - 1;
            }
        }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.table.is_empty() && self.narrow.iter().all(|&count| count == 0)
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.narrow) + table_bytes(&self.table)
    }
}

//! A distinct count that can forget.

use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::counters::Counters;
use super::registers::Registers;
use super::{HyperLogLog, image};
use crate::sketch::{ErrorBound, Sketch, item_hash};
use crate::{Item, Result};

/// A [`HyperLogLog`] that retracts exactly, because it counts the items of each register and rank.
///
/// Its estimate and its bytes are those of a `HyperLogLog` of the live items. The bytes leave the counts out, so they
/// are read back by [`HyperLogLog::from_bytes`]. An unmatched retraction waits for its insert, and meanwhile cancels
/// any item of the same register and rank.
///
/// An update and an estimate cost O(1), and a merge the size of the other sketch. It starts at 6 to 110 bytes for each
/// distinct item. At the default precision it levels off at 0.8 MB from about 42,000 items, or 15,000 if each is
/// repeated, and is still there at 10 million. Each count beyond 16 bits takes 20 to 40 bytes more.
///
/// ```
/// use recant_operators::sketch::CountingHyperLogLog;
///
/// let mut sketch = CountingHyperLogLog::default();
/// sketch.update(&'u', 2);
/// sketch.update(&'w', 1);
/// sketch.update(&'u', -1);
/// assert_eq!(sketch.estimate().round(), 2.0);
/// sketch.update(&'u', -1);
/// assert_eq!(sketch.estimate().round(), 1.0);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CountingHyperLogLog {
    /// Each holds the highest of its ranks whose count is positive, and stands for one of that count.
    registers: Registers,
    /// The rest of the counts. Until the registers fill up, most items have one to themselves and never come here.
    counters: Counters,
}

/// A sketch of precision 15.
impl Default for CountingHyperLogLog {
    fn default() -> Self {
        Self::empty(Registers::default())
    }
}

impl CountingHyperLogLog {
    /// An empty sketch of 2<sup>`precision`</sup> registers. The precision is from 4 to 21.
    pub fn new(precision: u8) -> Result<Self> {
        Registers::new(precision).map(Self::empty)
    }

    fn empty(registers: Registers) -> Self {
        Self { counters: Counters::new(registers.precision()), registers }
    }

    /// Adds `item` `diff` times, or takes it away if `diff` is negative.
    #[inline]
    pub fn update(&mut self, item: &impl Item, diff: isize) {
        if diff != 0 {
            self.add(Cell::of_hash(item_hash(item), self.precision()), diff as i64);
        }
    }

    #[inline(always)]
    fn add(&mut self, cell: Cell, diff: i64) {
        if diff == 1 && self.counters.get(cell) == 0 { self.seat(cell) } else { self.recount(cell, diff) }
    }

    /// Adds one item, which no retraction waits for.
    #[inline]
    fn seat(&mut self, cell: Cell) {
        match self.registers.contest(cell) {
            0 => {}
            loser => _ = self.counters.add(Cell::new(cell.register(), loser), 1),
        }
    }

    fn recount(&mut self, cell: Cell, diff: i64) {
        let (rest, top) = (self.counters.add(cell, diff), self.registers.rank(cell.register()));
        if cell.rank() > top && rest > 0 {
            self.promote(cell);
        } else if cell.rank() == top && rest.wrapping_add(1) <= 0 {
            self.fall_below(cell);
        }
    }

    fn promote(&mut self, cell: Cell) {
        self.counters.add(cell, -1);
        self.seat(cell);
    }

    fn fall_below(&mut self, top: Cell) {
        self.registers.clear(top.register());
        self.counters.add(top, 1);
        let mut below = (1..top.rank()).rev().map(|rank| Cell::new(top.register(), rank));
        if let Some(next) = below.find(|&cell| self.counters.get(cell) > 0) {
            self.promote(next);
        }
    }

    /// About how many distinct items are live.
    pub fn estimate(&self) -> f64 {
        self.registers.estimate()
    }

    /// The base-2 logarithm of the number of registers.
    #[inline]
    pub fn precision(&self) -> u8 {
        self.registers.precision()
    }
}

/// The sketch of the live items, which can be merged with imported ones.
impl From<&CountingHyperLogLog> for HyperLogLog {
    fn from(sketch: &CountingHyperLogLog) -> Self {
        Self::of_registers(sketch.registers.clone())
    }
}

impl crate::sealed::Sealed for CountingHyperLogLog {}

impl Sketch for CountingHyperLogLog {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.registers.require_like(&other.registers)?;
        self.registers.prepare_for(&other.registers);
        self.counters.prepare_for(&other.counters);
        other.registers.for_each(|cell| self.add(cell, 1));
        other.counters.for_each(|cell, count| self.add(cell, count));
        Ok(())
    }

    fn to_bytes(&self) -> Vec<u8> {
        image::write(&self.registers)
    }

    fn error_bound(&self) -> ErrorBound {
        self.registers.error_bound()
    }

    fn is_zero(&self) -> bool {
        self.registers.is_empty() && self.counters.is_zero()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.counters.heap_bytes() + self.registers.heap_bytes()
    }
}

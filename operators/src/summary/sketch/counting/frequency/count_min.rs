//! Frequencies that can forget.

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use crate::sketch::reader::Reader;
use crate::sketch::{ErrorBound, Sketch};
use crate::{Item, Result};

const MAGIC: &[u8; 4] = b"RCMS";

/// A Count-Min sketch (Cormode and Muthukrishnan, 2005). It retracts exactly, because each counter is a sum.
///
/// While no item's net count is negative, an estimate is never too low, and with probability 1 - e<sup>-depth</sup> it
/// is too high by at most e / width of the total. The default of 2,719 by 5 gives 0.1% at 99.3%. An update and an
/// estimate cost O(depth). It is sparse while small, and then takes 8 bytes for each counter. Counts wrap.
///
/// # Bytes
///
/// `RCMS` and the version byte 1; the width, the depth and the number of cells that are not zero, each a `u32`; the
/// total, an `i64`; then those cells in rising order, each a `u32` (row × width + column) and an `i64`. All are
/// little-endian. With (a, b) the item's MurmurHash3 x64-128 at seed 9001 and h = a + row × b, its column is the high
/// 64 bits of width × ((h xor (h >> 32)) × 0x9e3779b97f4a7c15), where all but the product with the width wrap at 64 bits.
///
/// ```
/// use recant_operators::sketch::CountMin;
///
/// let mut sketch = CountMin::default();
/// sketch.update(&'a', 3);
/// sketch.update(&'a', -1);
/// assert_eq!((sketch.estimate(&'a'), sketch.estimate(&'b')), (2, 0));
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CountMin {
    grid: Grid,
}

impl CountMin {
    /// An empty sketch of `depth` rows, from 1 to 32, of `width` counters, from 1 to 2<sup>24</sup>.
    pub fn new(width: usize, depth: usize) -> Result<Self> {
        Ok(Self { grid: Grid::new(width, depth)? })
    }

    /// Reads what [`to_bytes`](Sketch::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("a Count-Min sketch", bytes);
        let grid = Grid::read(&mut reader, MAGIC)?;
        let mut sums = vec![0_u64; grid.depth()];
        grid.for_each(|cell, count| {
            let sum = &mut sums[cell as usize / grid.width()];
            *sum = sum.wrapping_add(count);
        });
        reader.require(sums.iter().all(|&sum| sum == grid.total), "a row does not add up to the total")?;
        Ok(Self { grid })
    }

    /// Adds `item` `diff` times, or takes it away if `diff` is negative.
    #[inline]
    pub fn update(&mut self, item: &impl Item, diff: isize) {
        let add = |count: u64| count.wrapping_add_signed(diff as i64);
        self.grid.total = self.grid.total.wrapping_add_signed(diff as i64);
        self.grid.cells(item).for_each(|cell| self.grid.change(cell, add));
    }

    /// About how often `item` occurs. Only an unmatched retraction can make it negative.
    pub fn estimate(&self, item: &impl Item) -> i64 {
        self.grid.cells(item).map(|cell| self.grid.get(cell) as i64).min().unwrap_or(0)
    }

    /// For each row, the counters that are above zero, in no particular order.
    pub(crate) fn positive_cells(&self) -> Vec<Vec<i64>> {
        let mut rows = vec![Vec::new(); self.depth()];
        self.grid
            .for_each(|cell, count| rows[cell as usize / self.width()].extend(Some(count as i64).filter(|&n| n > 0)));
        rows
    }

    /// The net number of items.
    pub fn total(&self) -> i64 {
        self.grid.total as i64
    }

    /// How many counters are in a row.
    pub fn width(&self) -> usize {
        self.grid.width()
    }

    /// How many rows there are.
    pub fn depth(&self) -> usize {
        self.grid.depth()
    }
}

impl crate::sealed::Sealed for CountMin {}

impl Sketch for CountMin {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.grid.merge(&other.grid, u64::wrapping_add)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.grid.write(MAGIC)
    }

    fn error_bound(&self) -> ErrorBound {
        self.grid.error_bound()
    }

    fn is_zero(&self) -> bool {
        self.grid.is_zero()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.grid.heap_bytes()
    }
}

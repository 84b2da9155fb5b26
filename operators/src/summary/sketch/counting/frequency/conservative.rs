//! Closer frequencies of items that only go in.

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use crate::sketch::reader::Reader;
use crate::sketch::{ErrorBound, Sketch};
use crate::{Item, Result};

const MAGIC: &[u8; 4] = b"RCCM";

/// A [`CountMin`](super::CountMin) that raises an item's counters no further than its new estimate.
///
/// An estimate is never too low, and never above the plain sketch's. The price is that nothing can be retracted, and
/// that order matters. A merge keeps the bound, but may not give the sketch of a single stream. Counts saturate.
///
/// Its size, costs and bytes are those of `CountMin`, except that the bytes begin with `RCCM` and counts are `u64`.
///
/// ```
/// use recant_operators::sketch::ConservativeCountMin;
///
/// let mut sketch = ConservativeCountMin::default();
/// sketch.update(&'a', 3);
/// sketch.update(&'a', 4);
/// assert_eq!(sketch.estimate(&'a'), 7);
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ConservativeCountMin {
    grid: Grid,
}

impl ConservativeCountMin {
    /// An empty sketch of `depth` rows, from 1 to 32, of `width` counters, from 1 to 2<sup>24</sup>.
    pub fn new(width: usize, depth: usize) -> Result<Self> {
        Ok(Self { grid: Grid::new(width, depth)? })
    }

    /// Reads what [`to_bytes`](Sketch::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("a conservative Count-Min sketch", bytes);
        let grid = Grid::read(&mut reader, MAGIC)?;
        let mut greatest = 0;
        grid.for_each(|_, count| greatest = count.max(greatest));
        reader.require(greatest <= grid.total, "a count is above the total")?;
        Ok(Self { grid })
    }

    /// Adds `item` `count` times.
    #[inline]
    pub fn update(&mut self, item: &impl Item, count: u64) {
        let cells = self.grid.cells(item);
        let estimate = self.least(cells.clone()).saturating_add(count);
        cells.for_each(|cell| self.grid.change(cell, |old| old.max(estimate)));
        self.grid.total = self.grid.total.saturating_add(count);
    }

    /// About how often `item` occurs.
    pub fn estimate(&self, item: &impl Item) -> u64 {
        self.least(self.grid.cells(item))
    }

    #[inline]
    fn least(&self, cells: impl Iterator<Item = u32>) -> u64 {
        cells.map(|cell| self.grid.get(cell)).min().unwrap_or(0)
    }

    /// The number of items.
    pub fn total(&self) -> u64 {
        self.grid.total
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

impl crate::sealed::Sealed for ConservativeCountMin {}

impl Sketch for ConservativeCountMin {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.grid.merge(&other.grid, u64::saturating_add)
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

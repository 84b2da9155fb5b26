//! The rows of counters under both kinds of Count-Min.

use std::collections::BTreeMap;
use std::f64::consts::E;

use foldhash::HashMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::Item;
use crate::base::error::{Error, Result, require};
use crate::sketch::counting::table_bytes;
use crate::sketch::reader::{Reader, header};
use crate::sketch::{ErrorBound, item_hash};

/// Counts are 64 bits, which the owner reads as signed or unsigned. Cells are numbered row by row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Grid {
    width: u32,
    depth: u32,
    pub(super) total: u64,
    counts: Counts,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Counts {
    /// Never holds a zero.
    Sparse(#[serde(serialize_with = "in_order")] HashMap<u32, u64>),
    Dense(Vec<u64>),
}

fn in_order<S: Serializer>(counts: &HashMap<u32, u64>, serializer: S) -> Result<S::Ok, S::Error> {
    BTreeMap::from_iter(counts).serialize(serializer)
}

impl Default for Grid {
    fn default() -> Self {
        Self { width: 2719, depth: 5, total: 0, counts: Counts::Sparse(HashMap::default()) }
    }
}

impl Grid {
    pub(super) fn new(width: usize, depth: usize) -> Result<Self> {
        require((1..=1 << 24).contains(&width), "the width", width, "from 1 to 16,777,216")?;
        require((1..=32).contains(&depth), "the depth", depth, "from 1 to 32")?;
        Ok(Self { width: width as u32, depth: depth as u32, ..Self::default() })
    }

    pub(super) fn width(&self) -> usize {
        self.width as usize
    }

    pub(super) fn depth(&self) -> usize {
        self.depth as usize
    }

    /// The item's cell in each row.
    #[inline]
    pub(super) fn cells<I: Item>(&self, item: &I) -> impl Iterator<Item = u32> + Clone + use<I> {
        let ((start, step), width) = (item_hash(item), self.width);
        (0..self.depth).map(move |row| {
            // Unscrambled, two items that met in two rows would be likely to meet in the rest.
            let hash = start.wrapping_add(step.wrapping_mul(row.into()));
            let scrambled = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            row * width + ((u128::from(scrambled) * u128::from(width)) >> 64) as u32
        })
    }

    #[inline]
    pub(super) fn get(&self, cell: u32) -> u64 {
        match &self.counts {
            Counts::Sparse(counts) => counts.get(&cell).copied().unwrap_or(0),
            Counts::Dense(counts) => counts[cell as usize],
        }
    }

    #[inline]
    pub(super) fn change(&mut self, cell: u32, change: impl FnOnce(u64) -> u64) {
        let cells = self.width() * self.depth();
        match &mut self.counts {
            Counts::Dense(counts) => counts[cell as usize] = change(counts[cell as usize]),
            Counts::Sparse(counts) => {
                let count = counts.entry(cell).or_insert(0);
                *count = change(*count);
                if *count == 0 {
                    counts.remove(&cell);
                } else if counts.len() > cells / 8 {
                    let mut dense = vec![0; cells];
                    counts.iter().for_each(|(&cell, &count)| dense[cell as usize] = count);
                    self.counts = Counts::Dense(dense);
                }
            }
        }
    }

    /// Visits the counts that are not zero, in no particular order.
    pub(super) fn for_each(&self, mut visit: impl FnMut(u32, u64)) {
        match &self.counts {
            Counts::Sparse(counts) => counts.iter().for_each(|(&cell, &count)| visit(cell, count)),
            Counts::Dense(counts) => {
                (0..).zip(counts).filter(|(_, count)| **count != 0).for_each(|(cell, &count)| visit(cell, count));
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Self, add: impl Fn(u64, u64) -> u64) -> Result<()> {
        if (self.width, self.depth) != (other.width, other.depth) {
            return Err(Error::Unlike { parameter: if self.width == other.width { "depth" } else { "width" } });
        }
        self.total = add(self.total, other.total);
        if let (Counts::Dense(counts), Counts::Dense(others)) = (&mut self.counts, &other.counts) {
            counts.iter_mut().zip(others).for_each(|(count, &other)| *count = add(*count, other));
        } else {
            other.for_each(|cell, other| self.change(cell, |count| add(count, other)));
        }
        Ok(())
    }

    pub(super) fn write(&self, magic: &[u8; 4]) -> Vec<u8> {
        let mut counts = Vec::new();
        self.for_each(|cell, count| counts.push((cell, count)));
        counts.sort_unstable();
        let mut bytes = header(magic);
        bytes.extend([self.width, self.depth, counts.len() as u32].into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(self.total.to_le_bytes());
        for (cell, count) in counts {
            bytes.extend(cell.to_le_bytes());
            bytes.extend(count.to_le_bytes());
        }
        bytes
    }

    /// The grid only turns dense once an eighth of its cells have been read, so few bytes cannot ask for much memory.
    pub(super) fn read(reader: &mut Reader, magic: &[u8; 4]) -> Result<Self> {
        reader.header(magic)?;
        let (width, depth, counts, total) = (reader.u32()?, reader.u32()?, reader.u32()?, reader.u64()?);
        let mut grid = Self::new(width as usize, depth as usize).map_err(|error| reader.malformed(error))?;
        grid.total = total;
        let mut unread = 0..width * depth;
        for _ in 0..counts {
            let (cell, count) = (reader.u32()?, reader.u64()?);
            reader.require(unread.contains(&cell), "a cell is out of order or out of range")?;
            reader.require(count != 0, "it lists an empty cell")?;
            grid.change(cell, |_| count);
            unread.start = cell + 1;
        }
        reader.finish()?;
        Ok(grid)
    }

    pub(super) fn error_bound(&self) -> ErrorBound {
        let confidence = 1.0 - libm::exp(-f64::from(self.depth));
        ErrorBound::Overcount { fraction: E / f64::from(self.width), confidence }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.total == 0
            && match &self.counts {
                Counts::Sparse(counts) => counts.is_empty(),
                Counts::Dense(counts) => counts.iter().all(|&count| count == 0),
            }
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        match &self.counts {
            Counts::Sparse(counts) => table_bytes(counts),
            Counts::Dense(counts) => size_of_val(counts.as_slice()),
        }
    }
}

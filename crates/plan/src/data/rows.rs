//! Many packed rows with their weights, in one allocation.

use serde::{Deserialize, Serialize};

use super::array::Array;
use super::cell::Cell;
use super::packing;
use super::row::{Row, RowRef};

/// Rows, each with a weight: its count in a table, or its diff among changes.
///
/// A row is added in steps: any number of pushes, and then [`end_row`](Self::end_row).
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rows {
    bytes: Vec<u8>,
    /// Where each row ends in `bytes`, and its weight.
    ends: Vec<(usize, isize)>,
}

impl Rows {
    pub fn with_capacity(rows: usize, bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ends: Vec::with_capacity(rows) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// About how much memory the rows take.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..])
    }

    #[inline]
    pub fn get(&self, index: usize) -> (RowRef<'_>, isize) {
        let (start, (end, weight)) = (if index == 0 { 0 } else { self.ends[index - 1].0 }, self.ends[index]);
        (Row(&self.bytes[start..end]), weight)
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (RowRef<'_>, isize)> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push_cell(&mut self, cell: &Cell) {
        packing::pack(cell, &mut self.bytes);
    }

    #[inline]
    pub fn push_cells(&mut self, cells: RowRef) {
        self.bytes.extend_from_slice(cells.0);
    }

    #[inline(always)]
    pub fn push_from(&mut self, array: &Array, index: usize) {
        match array.text(index) {
            Some(text) => packing::pack_text(text, &mut self.bytes),
            None => self.push_cell(&array.cell(index)),
        }
    }

    #[inline]
    pub fn end_row(&mut self, weight: isize) {
        self.ends.push((self.bytes.len(), weight));
    }

    /// Adds a whole row.
    #[inline]
    pub fn push(&mut self, row: RowRef, weight: isize) {
        self.push_cells(row);
        self.end_row(weight);
    }

    /// Multiplies every weight.
    pub(super) fn times(&mut self, factor: isize) {
        self.ends.iter_mut().for_each(|(_, weight)| *weight = weight.saturating_mul(factor));
    }
}

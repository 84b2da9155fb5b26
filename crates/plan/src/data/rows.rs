//! Many packed rows with their weights, in one allocation.

use arrow_array::Array as _;
use serde::{Deserialize, Serialize};

use super::array::Array;
use super::cell::Cell;
use super::order::SortKey;
use super::packing::{self, NATURAL_ROOM};
use super::row::{Row, RowRef};

/// Rows, each with a weight: its count in a table, or its diff among changes.
///
/// A row is added in steps: any number of pushes, and then [`end_row`](Self::end_row).
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rows {
    bytes: Vec<u8>,
    /// Where each row ends in `bytes`.
    ends: Vec<usize>,
    /// Up to the last that is not 1.
    weights: Vec<isize>,
}

impl Rows {
    pub fn with_capacity(rows: usize, bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ends: Vec::with_capacity(rows), weights: Vec::new() }
    }

    /// From `columns` that have no negative integer, and `weights` that have no 0.
    pub(super) fn of_naturals(columns: &[&[i64]], weights: &[isize]) -> Self {
        let (mut bytes, mut end) = (vec![0; NATURAL_ROOM * columns.len() * weights.len()], 0);
        let row = |index: usize| {
            end = columns.iter().fold(end, |end, column| end + packing::put_natural(column[index], &mut bytes[end..]));
            end
        };
        let ends = (0..weights.len()).map(row).collect();
        bytes.truncate(end);
        let weighed = weights.iter().rposition(|&weight| weight != 1).map_or(0, |last| last + 1);
        Self { bytes, ends, weights: weights[..weighed].to_vec() }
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
        self.bytes.len() + size_of_val(&self.ends[..]) + size_of_val(&self.weights[..])
    }

    #[inline]
    pub fn get(&self, index: usize) -> (RowRef<'_>, isize) {
        let start = self.ends.get(index.wrapping_sub(1)).copied().unwrap_or(0);
        (Row(&self.bytes[start..self.ends[index]]), self.weights.get(index).copied().unwrap_or(1))
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (RowRef<'_>, isize)> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
        self.weights.clear();
    }

    #[inline]
    pub fn push_cell(&mut self, cell: &Cell) {
        packing::pack(cell, &mut self.bytes);
    }

    #[inline(always)]
    pub fn push_integer(&mut self, integer: i64) {
        packing::pack_integer(integer, &mut self.bytes);
    }

    #[inline]
    pub fn push_cells(&mut self, cells: RowRef) {
        self.bytes.extend_from_slice(cells.0);
    }

    #[inline(always)]
    pub fn push_from(&mut self, array: &Array, index: usize) {
        match (array, array.text(index)) {
            (_, Some(text)) => packing::pack_text(text, &mut self.bytes),
            (Array::Integers(all), _) if all.is_valid(index) => self.push_integer(all.value(index)),
            (Array::Decimals(all), _) if all.is_valid(index) => {
                packing::pack_millionths(all.value(index), &mut self.bytes)
            }
            _ => self.push_cell(&array.cell(index)),
        }
    }

    /// Adds one column by which rows sort as these `keys` say. It has no cell, and must be split off before any is read.
    pub fn push_order(&mut self, keys: &[SortKey], cell: impl Fn(usize) -> Cell, scratch: &mut Vec<u8>) {
        scratch.clear();
        keys.iter().for_each(|key| key.write(&cell(key.column), scratch));
        packing::pack_opaque(scratch, &mut self.bytes);
    }

    /// These `columns` of each row.
    pub fn project(&self, columns: &[usize]) -> Self {
        let (mut picked, mut all) = (Self::with_capacity(self.len(), self.bytes.len()), Vec::new());
        for (row, weight) in self.iter() {
            all.clear();
            all.extend(row.columns());
            columns.iter().for_each(|&column| picked.bytes.extend_from_slice(all[column]));
            picked.end_row(weight);
        }
        picked
    }

    #[inline]
    pub fn end_row(&mut self, weight: isize) {
        if weight != 1 {
            self.weights.resize(self.ends.len(), 1);
            self.weights.push(weight);
        }
        self.ends.push(self.bytes.len());
    }

    /// Adds a whole row.
    #[inline]
    pub fn push(&mut self, row: RowRef, weight: isize) {
        self.push_cells(row);
        self.end_row(weight);
    }

    /// Multiplies every weight.
    pub(super) fn times(&mut self, factor: isize) {
        self.weights = self.iter().map(|(_, weight)| weight.saturating_mul(factor)).collect();
        while self.weights.pop_if(|weight| *weight == 1).is_some() {}
    }
}

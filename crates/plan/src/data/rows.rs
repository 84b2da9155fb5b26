//! Many packed rows with their weights, in one allocation.

use std::cmp::Ordering;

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

    /// The order in which a change log has them.
    pub fn retractions_first(&self) -> impl Iterator<Item = (RowRef<'_>, isize)> {
        self.iter().filter(|row| row.1 < 0).chain(self.iter().filter(|row| row.1 > 0))
    }

    /// A copy with no room to spare. This one is left empty, with its room.
    pub fn take(&mut self) -> Self {
        let copy = self.clone();
        self.clear();
        copy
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
    pub fn times(mut self, factor: isize) -> Self {
        self.ends.iter_mut().for_each(|(_, weight)| *weight = weight.saturating_mul(factor));
        self
    }

    /// The rows of all the `parts`, sorted, and each once with the sum of its weights, unless that is zero.
    pub fn consolidated(parts: &[Self]) -> Self {
        let (rows, bytes) = (parts.iter().map(Self::len).sum(), parts.iter().map(|part| part.bytes.len()).sum());
        let mut sorted = Self::with_capacity(rows, bytes);
        Self::in_order(parts).for_each(|(row, weight)| sorted.push(row, weight));
        sorted
    }

    /// The rows that [`consolidated`](Self::consolidated) has, without a copy of them.
    pub fn in_order(parts: &[Self]) -> impl Iterator<Item = (RowRef<'_>, isize)> {
        // Most comparisons end within the first bytes, which are copied here so that they are not far apart.
        let mut order = Vec::with_capacity(parts.iter().map(Self::len).sum());
        for (part, rows) in (0_u32..).zip(parts) {
            order.extend((0_u32..).zip(rows.iter()).map(|(index, (row, _))| (head(row.0), part, index)));
        }
        let row = |&(_, part, index): &Entry| parts[part as usize].get(index as usize);
        let by_head = |&([high, low], ..): &Entry| u128::from(high) << 64 | u128::from(low);
        order.sort_unstable_by_key(by_head);
        for alike in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
            alike.iter_mut().for_each(|entry| entry.0 = head(row(entry).0.0.get(HEAD_BYTES..).unwrap_or_default()));
            alike.sort_unstable_by(|a, b| by_head(a).cmp(&by_head(b)).then_with(|| row(a).0.cmp(&row(b).0)));
        }
        let mut order = order.into_iter().peekable();
        let net = std::iter::from_fn(move || {
            let entry = order.next()?;
            let (first, weight) = row(&entry);
            let mut total = weight as i128;
            while let Some(equal) = order.next_if(|next| next.0 == entry.0 && row(next).0 == first) {
                total += row(&equal).1 as i128;
            }
            Some((first, total.clamp(-isize::MAX as i128, isize::MAX as i128) as isize))
        });
        net.filter(|(_, weight)| *weight != 0)
    }

    /// As [`consolidated`](Self::consolidated), for `runs` that each are so already.
    pub fn merged(mut runs: Vec<Self>) -> Self {
        runs.retain(|run| !run.is_empty());
        if runs.len() <= 1 {
            return runs.pop().unwrap_or_default();
        }
        let second = Self::merged(runs.split_off(runs.len() / 2));
        let first = Self::merged(runs);
        let mut both = Self::with_capacity(first.len() + second.len(), first.bytes.len() + second.bytes.len());
        let (mut left, mut right) = (0, 0);
        while left < first.len() && right < second.len() {
            let (a, b) = (first.get(left), second.get(right));
            let order = a.0.cmp(&b.0);
            match order {
                Ordering::Less => both.push(a.0, a.1),
                Ordering::Equal => both.push_unless_zero(a.0, a.1.saturating_add(b.1)),
                Ordering::Greater => both.push(b.0, b.1),
            }
            (left, right) = (left + usize::from(order.is_le()), right + usize::from(order.is_ge()));
        }
        first.iter().skip(left).chain(second.iter().skip(right)).for_each(|(row, weight)| both.push(row, weight));
        both
    }

    #[inline]
    fn push_unless_zero(&mut self, row: RowRef, weight: isize) {
        if weight != 0 {
            self.push(row, weight);
        }
    }
}

const HEAD_BYTES: usize = 16;

/// Some bytes of a row, the index of its part, and its index in that.
type Entry = ([u64; 2], u32, u32);

/// The first 16 bytes, padded with zeros.
#[inline]
fn head(bytes: &[u8]) -> [u64; 2] {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    let head = u128::from_be_bytes(bytes.first_chunk().copied().unwrap_or_else(padded));
    [(head >> 64) as u64, head as u64]
}

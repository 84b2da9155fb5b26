//! Some cells, packed into bytes that are quick to hash, to compare and to put together.

use std::borrow::Borrow;
use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::cell::Cell;
use super::packing;

/// Rows sort column by column: null first, then numbers, then text. Text that spells a number sorts as that number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Row<Bytes = SmallVec<[u8; 24]>>(pub(super) Bytes);

/// A [`Row`] that is borrowed.
pub type RowRef<'a> = Row<&'a [u8]>;

/// A [`Row`] that takes less room, for keys of which there may be millions.
pub type ShortRow = Row<SmallVec<[u8; 16]>>;

impl<Inline: smallvec::Array<Item = u8>> Row<SmallVec<Inline>> {
    #[inline]
    pub fn as_ref(&self) -> RowRef<'_> {
        Row(&self.0)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.as_ref().cells()
    }

    #[inline]
    pub fn heap_bytes(&self) -> usize {
        if self.0.spilled() { self.0.capacity() } else { 0 }
    }

    /// Adds the columns of `other`.
    pub fn append(&mut self, other: RowRef) {
        self.0.extend_from_slice(other.0);
    }
}

impl From<RowRef<'_>> for ShortRow {
    #[inline]
    fn from(row: RowRef) -> Self {
        Row(SmallVec::from_slice(row.0))
    }
}

impl<'a> RowRef<'a> {
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub fn to_row(self) -> Row {
        Row(SmallVec::from_slice(self.0))
    }

    #[inline]
    pub fn cells(self) -> impl Iterator<Item = Cell> + use<'a> {
        let mut rest = self.0;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let cell;
                (cell, rest) = packing::split_cell(rest)?;
                Some(cell)
            },
        )
    }

    /// The first `columns`, and the others.
    #[inline]
    pub fn split_at(self, columns: usize) -> (Self, Self) {
        let (first, rest) = self.0.split_at(self.columns().take(columns).map(<[u8]>::len).sum());
        (Row(first), Row(rest))
    }

    #[inline]
    pub fn cell(self, column: usize) -> Cell {
        self.columns().nth(column).map_or(Cell::Null, packing::unpack)
    }

    /// The first cell, and the other columns.
    #[inline]
    pub fn split_first(self) -> Option<(Cell, Self)> {
        packing::split_cell(self.0).map(|(cell, rest)| (cell, Row(rest)))
    }

    /// Adds the first cell's text to `out` and returns the other columns, if that is a short positive decimal, or text
    /// that starts with a letter or a digit and has no comma, quote or control character. It spares a writer the cell.
    #[inline(always)]
    pub fn print_plain(self, out: &mut Vec<u8>) -> Option<Self> {
        packing::print_plain(self.0, out).map(Row)
    }

    #[inline]
    pub fn has_null(self) -> bool {
        self.0.contains(&packing::NULL) && self.columns().any(|column| column == [packing::NULL])
    }

    #[inline]
    pub(super) fn columns(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = self.0;
        std::iter::from_fn(move || (!rest.is_empty()).then(|| rest.split_off(..packing::length(rest))).flatten())
    }
}

impl<C: Borrow<Cell>> FromIterator<C> for Row {
    fn from_iter<I: IntoIterator<Item = C>>(cells: I) -> Self {
        let mut bytes = Vec::with_capacity(64);
        cells.into_iter().for_each(|cell| packing::pack(cell.borrow(), &mut bytes));
        Self(SmallVec::from_slice(&bytes))
    }
}

impl<Bytes: AsRef<[u8]>> fmt::Debug for Row<Bytes> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(Row(self.0.as_ref()).cells()).finish()
    }
}

/// Its cells as JSON, separated by commas.
impl<Bytes: AsRef<[u8]>> fmt::Display for Row<Bytes> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut cells = Row(self.0.as_ref()).cells().enumerate();
        cells.try_for_each(|(index, cell)| write!(f, "{}{}", if index > 0 { "," } else { "" }, cell.json()))
    }
}

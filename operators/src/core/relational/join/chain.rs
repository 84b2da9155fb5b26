//! A few distinct rows in order, in small blocks of one size.
//!
//! A vector for each key would move to a larger allocation again and again. With many keys, the gaps that this leaves
//! take as much memory as the rows do.

use std::{iter, slice};

use arrayvec::ArrayVec;
use prefetch_index::prefetch_index;

const BLOCK: usize = 4;

/// It starts with the greatest rows, beside which most new ones go.
pub(super) struct Chain<R>(Option<Box<Block<R>>>);

struct Block<R> {
    /// In rising order, and never empty.
    rows: ArrayVec<R, BLOCK>,
    lower: Chain<R>,
}

impl<R: Ord> Chain<R> {
    pub(super) fn of(row: R) -> Self {
        Self::above(row, Self(None))
    }

    #[inline]
    fn above(row: R, lower: Self) -> Self {
        let mut block = Box::new(Block { rows: ArrayVec::new(), lower });
        block.rows.push(row);
        Self(Some(block))
    }

    #[inline(always)]
    pub(super) fn prefetch(&self) {
        if let Some(block) = self.0.as_deref() {
            (0..2).for_each(|end| prefetch_index(slice::from_ref(block), end));
        }
    }

    /// The blocks' rows, from the highest block down.
    #[inline(always)]
    pub(super) fn blocks(&self) -> impl Iterator<Item = &[R]> {
        iter::successors(self.0.as_deref(), |block| block.lower.0.as_deref()).map(|block| &block.rows[..])
    }

    /// From the greatest down.
    #[inline(always)]
    pub(super) fn rows(&self) -> impl Iterator<Item = &R> {
        self.blocks().flat_map(|rows| rows.iter().rev())
    }

    /// Gives the row back if it is there already.
    #[inline]
    pub(super) fn insert(&mut self, row: R) -> Result<(), R> {
        if let Some(greatest) = self.insert_or_spill(row)? {
            *self = Self::above(greatest, Self(self.0.take()));
        }
        Ok(())
    }

    /// A full block hands its greatest row up, so that only the first has to be partly empty.
    #[inline]
    fn insert_or_spill(&mut self, mut row: R) -> Result<Option<R>, R> {
        let Some(block) = &mut self.0 else { return Ok(Some(row)) };
        if block.rows.last().is_some_and(|last| *last < row) {
            return Ok(block.rows.try_push(row).err().map(|full| full.element()));
        }
        if row < block.rows[0] {
            let Some(spilled) = block.lower.insert_or_spill(row)? else { return Ok(None) };
            row = spilled;
        }
        let Err(place) = block.rows.binary_search(&row) else { return Err(row) };
        let greatest = block.rows.is_full().then(|| block.rows.remove(BLOCK - 1));
        block.rows.insert(place, row);
        Ok(greatest)
    }

    /// Returns how many rows have gone.
    pub(super) fn remove_if(&mut self, goes: &impl Fn(&R) -> bool) -> usize {
        let Some(block) = &mut self.0 else { return 0 };
        let before = block.rows.len() + block.lower.remove_if(goes);
        block.rows.retain(|row| !goes(row));
        let kept = block.rows.len();
        if kept == 0 {
            self.0 = block.lower.0.take();
        }
        before - kept
    }
}

//! Any number of packed rows, in small chunks. Those fit the cache, and the memory of one serves for the next.

mod sorting;
pub mod tally;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::row::RowRef;
use super::rows::Rows;

const CHUNK_BYTES: usize = 64 << 10;

/// Rows with their weights: counts in a table, or diffs among changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RowList {
    full: Vec<Rows>,
    open: Rows,
}

impl RowList {
    pub fn len(&self) -> usize {
        self.chunks().map(Rows::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.full.is_empty() && self.open.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (RowRef<'_>, isize)> + Clone {
        self.chunks().flat_map(Rows::iter)
    }

    /// The order in which a change log has them.
    pub fn retractions_first(&self) -> impl Iterator<Item = (RowRef<'_>, isize)> {
        self.iter().filter(|row| row.1 < 0).chain(self.iter().filter(|row| row.1 > 0))
    }

    /// None is empty.
    pub fn chunks(&self) -> impl Iterator<Item = &Rows> + Clone {
        self.full.iter().chain(Some(&self.open).filter(|open| !open.is_empty()))
    }

    pub fn into_chunks(self) -> impl Iterator<Item = Rows> {
        self.full.into_iter().chain(Some(self.open).filter(|open| !open.is_empty()))
    }

    #[inline]
    pub fn push(&mut self, row: RowRef, weight: isize) {
        self.push_with(weight, |rows| rows.push_cells(row));
    }

    /// Adds the row whose cells `push` adds.
    #[inline]
    pub fn push_with(&mut self, weight: isize, push: impl FnOnce(&mut Rows)) {
        push(&mut self.open);
        self.open.end_row(weight);
        if self.open.bytes() >= CHUNK_BYTES {
            self.close_chunk();
        }
    }

    /// The copy has no room to spare.
    fn close_chunk(&mut self) {
        self.full.push(self.open.clone());
        self.open.clear();
    }

    /// Multiplies every weight.
    pub fn times(mut self, factor: isize) -> Self {
        self.full.iter_mut().chain([&mut self.open]).filter(|_| factor != 1).for_each(|rows| rows.times(factor));
        self
    }

    /// The rows of all the `parts`, sorted, and each once with the sum of its weights, unless that is zero.
    pub fn consolidated(parts: Vec<Rows>) -> Self {
        let mut sorted = Self::default();
        for bucket in sorting::buckets(parts) {
            sorting::in_order(&bucket).for_each(|(row, weight)| sorted.push(row, weight));
        }
        sorted
    }

    /// As [`consolidated`](Self::consolidated), for `runs` that each are so already.
    pub fn merged(mut runs: Vec<Self>) -> Self {
        runs.retain(|run| !run.is_empty());
        if runs.len() <= 1 {
            return runs.pop().unwrap_or_default();
        }
        let halves = [runs.split_off(runs.len() / 2), runs];
        let [mut left, mut right] = halves.map(|runs| Cursor::new(Self::merged(runs).into_chunks()));
        let mut both = Self::default();
        loop {
            let (order, (row, weight)) = match (left.row(), right.row()) {
                (None, None) => return both,
                (Some(a), None) => (Ordering::Less, a),
                (None, Some(b)) => (Ordering::Greater, b),
                (Some(a), Some(b)) => match sorting::compare(a.0, b.0) {
                    Ordering::Equal => (Ordering::Equal, (a.0, a.1.saturating_add(b.1))),
                    order => (order, if order.is_lt() { a } else { b }),
                },
            };
            if weight != 0 {
                both.push(row, weight);
            }
            left.advance(order.is_le());
            right.advance(order.is_ge());
        }
    }
}

/// A place in a list, which frees the chunks behind it.
struct Cursor<I> {
    chunk: Rows,
    index: usize,
    rest: I,
}

impl<I: Iterator<Item = Rows>> Cursor<I> {
    fn new(mut rest: I) -> Self {
        Self { chunk: rest.next().unwrap_or_default(), index: 0, rest }
    }

    #[inline]
    fn row(&self) -> Option<(RowRef<'_>, isize)> {
        (self.index < self.chunk.len()).then(|| self.chunk.get(self.index))
    }

    #[inline]
    fn advance(&mut self, moves: bool) {
        self.index += usize::from(moves);
        if self.index == self.chunk.len()
            && let Some(next) = self.rest.next()
        {
            (self.chunk, self.index) = (next, 0);
        }
    }
}

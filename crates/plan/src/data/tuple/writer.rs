//! From columns to tuples.

use std::num::NonZeroU64;

use arrow_array::Array as _;

use super::integer::{LONGEST_INTEGER, put_integer, write_integer};
use super::{Tuple, TupleOf};
use crate::data::array::Array;
use crate::data::batch::Batch;
use crate::data::cell::Cell;
use crate::data::order::SortKey;

/// So many zeros after a tuple's bytes fill up the words of any.
const PADDING: usize = 32;
/// The integers of so many rows are written together, a column at a time.
const BLOCK_ROWS: usize = 64;

/// The tuples of one batch. It is fastest if they are asked for in order.
pub struct TupleWriter<'a> {
    /// Each with whether its type is one of integers.
    columns: &'a [(SortKey, bool)],
    batch: &'a Batch,
    null_mark: Option<u8>,
    /// The columns, if the batch has only integers in them.
    integers: Option<Vec<(SortKey, &'a [i64])>>,
    /// One row or, of integers, a `stride` for each row of the `block` with this number. It ends in the row and the padding.
    scratch: Vec<u8>,
    block: usize,
    stride: usize,
    /// Where each row starts in its stride.
    starts: [usize; BLOCK_ROWS],
}

/// The bytes of a tuple, with the padding after them.
#[derive(Clone, Copy)]
pub struct Written<'a>(&'a [u8]);

impl Written<'_> {
    /// The tuple, if it is short. One that is known to be so stays in registers, since nothing may have to drop it.
    #[inline(always)]
    pub fn short<const N: usize, const H: usize>(self) -> Option<TupleOf<N, H>> {
        let words = self.0[..PADDING].as_chunks().0;
        let word = |at: usize| u64::from_be_bytes(words[at]);
        (self.0.len() - PADDING < 8 * (N + 1))
            .then(|| Tuple::Short(std::array::from_fn(word), NonZeroU64::MIN | word(N)))
    }

    pub fn tuple<const N: usize, const H: usize>(self) -> TupleOf<N, H> {
        let words = &self.0.as_chunks().0[..(self.0.len() - PADDING).div_ceil(8)];
        let word = |at: usize| u64::from_be_bytes(words[at]);
        self.short().unwrap_or_else(|| Tuple::Long(std::array::from_fn(word), (H..words.len()).map(word).collect()))
    }
}

impl<'a> TupleWriter<'a> {
    pub(super) fn new(columns: &'a [(SortKey, bool)], batch: &'a Batch, null_mark: Option<u8>) -> Self {
        let integers = |&(key, is_whole): &(SortKey, bool)| {
            Some((key, batch.columns[key.column].integers().filter(|_| is_whole)?))
        };
        let integers: Option<Vec<_>> = columns.iter().map(integers).collect();
        let stride = LONGEST_INTEGER * columns.len() + PADDING;
        let scratch = vec![0; if integers.is_some() { batch.len().min(BLOCK_ROWS) * stride } else { 0 }];
        let (block, starts) = (usize::MAX, [0; BLOCK_ROWS]);
        Self { columns, batch, null_mark, integers, scratch, block, stride, starts }
    }

    #[inline(always)]
    pub fn row(&mut self, index: usize) -> Written<'_> {
        if self.block != index / BLOCK_ROWS {
            if self.integers.is_none() {
                return self.write(index);
            }
            self.write_block(index / BLOCK_ROWS);
        }
        let row = index % BLOCK_ROWS;
        Written(&self.scratch[row * self.stride + self.starts[row]..(row + 1) * self.stride])
    }

    /// From the last column to the first, so that each integer is a whole word, of which the next overwrites the rest.
    fn write_block(&mut self, block: usize) {
        (self.block, self.starts) = (block, [self.stride - PADDING; BLOCK_ROWS]);
        for &(key, integers) in self.integers.iter().flatten().rev() {
            let rows = self.scratch.chunks_exact_mut(self.stride).zip(&mut self.starts);
            for ((row, start), &integer) in rows.zip(&integers[block * BLOCK_ROWS..]) {
                *start -= put_integer(key, integer, &mut row[*start - LONGEST_INTEGER..*start]);
            }
        }
    }

    fn write(&mut self, index: usize) -> Written<'_> {
        let (out, mut has_null) = (&mut self.scratch, false);
        out.clear();
        for &(key, is_whole) in self.columns {
            match &self.batch.columns[key.column] {
                Array::Integers(array) if is_whole && array.is_valid(index) => {
                    write_integer(key, array.value(index), out)
                }
                other => match other.cell(index) {
                    cell if is_whole && let Some(integer) = cell.integer() => write_integer(key, integer, out),
                    cell => {
                        has_null |= cell == Cell::Null;
                        key.write(&cell, out);
                    }
                },
            }
        }
        out.extend(self.null_mark.filter(|_| has_null));
        out.extend_from_slice(&[0; PADDING]);
        Written(out)
    }
}

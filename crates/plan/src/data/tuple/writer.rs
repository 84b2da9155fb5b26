//! From columns to tuples.

use std::num::NonZeroU64;

use arrow_array::Array as _;

use super::integer::{LONGEST_INTEGER, put_integer, shared_form, write_integer};
use super::{Tuple, TupleOf};
use crate::data::array::Array;
use crate::data::batch::Batch;
use crate::data::cell::Cell;
use crate::data::order::SortKey;

/// So many zeros after a tuple's bytes fill up the words of any.
const PADDING: usize = 32;
/// The integers of so many rows are written together, a column at a time.
pub const BLOCK_ROWS: usize = 64;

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

/// From `bytes` that begin with a short tuple and the padding.
#[inline(always)]
fn short<const N: usize, const H: usize>(bytes: &[u8]) -> TupleOf<N, H> {
    let words = bytes.first_chunk().unwrap_or(&[0; PADDING]).as_chunks().0;
    let word = |at: usize| u64::from_be_bytes(words[at]);
    Tuple::Short(std::array::from_fn(word), NonZeroU64::MIN | word(N))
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

    /// That of one row.
    #[inline]
    pub fn tuple<const N: usize, const H: usize>(&mut self, index: usize) -> TupleOf<N, H> {
        let bytes = if self.integers.is_some() {
            self.write_block(index / BLOCK_ROWS);
            let row = index % BLOCK_ROWS;
            &self.scratch[row * self.stride + self.starts[row]..(row + 1) * self.stride]
        } else {
            self.write(index)
        };
        let (length, word) = (bytes.len() - PADDING, |at: usize| u64::from_be_bytes(bytes.as_chunks().0[at]));
        match length < 8 * (N + 1) {
            true => short(bytes),
            false => Tuple::Long(std::array::from_fn(word), (H..length.div_ceil(8)).map(word).collect()),
        }
    }

    /// Those of the [`BLOCK_ROWS`] of one `block`, if they are all integers and short.
    ///
    /// Nothing here can unwind, so each is made where it is to go. Any other tuple is made on the stack, and its copy then
    /// waits for its words to be stored.
    #[inline(always)]
    pub fn short_tuples<const N: usize, const H: usize>(
        &mut self,
        block: usize,
    ) -> Option<impl Iterator<Item = TupleOf<N, H>>> {
        self.integers.as_ref()?;
        self.write_block(block);
        let starts = &self.starts[..(self.batch.len() - block * BLOCK_ROWS).min(BLOCK_ROWS)];
        let are_short = starts.iter().all(|start| self.stride - PADDING - start < 8 * (N + 1));
        let rows = self.scratch.chunks_exact(self.stride).zip(starts);
        are_short.then(|| rows.map(|(row, &start)| short(row.get(start..).unwrap_or_default())))
    }

    /// From the last column to the first, so that each integer is a whole word, of which the next overwrites the rest.
    fn write_block(&mut self, block: usize) {
        if std::mem::replace(&mut self.block, block) == block {
            return;
        }
        self.starts.fill(self.stride - PADDING);
        for &(key, integers) in self.integers.iter().flatten().rev() {
            let integers = &integers[block * BLOCK_ROWS..integers.len().min((block + 1) * BLOCK_ROWS)];
            let rows = self.scratch.chunks_exact_mut(self.stride).zip(&mut self.starts).zip(integers);
            match shared_form(key, integers) {
                Some((flip, length)) => rows.for_each(|((row, start), &integer)| {
                    row[*start - 8..*start].copy_from_slice(&(integer as u64 ^ flip).to_be_bytes());
                    *start -= length;
                }),
                None => rows.for_each(|((row, start), &integer)| {
                    *start -= put_integer(key, integer, &mut row[*start - LONGEST_INTEGER..*start]);
                }),
            }
        }
    }

    /// With the padding.
    fn write(&mut self, index: usize) -> &[u8] {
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
        out
    }
}

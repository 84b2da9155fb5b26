//! Which columns a tuple has, and the way from tuples back to columns.

use std::ops::Range;

use super::integer::{LONGEST_INTEGER, length_after, read_integer};
use super::writer::TupleWriter;
use super::{Key, Tuple, TupleOf};
use crate::data::array::Array;
use crate::data::batch::Batch;
use crate::data::builder::ArrayBuilder;
use crate::data::cell::Cell;
use crate::data::order::SortKey;
use crate::schema::{Schema, Type};

/// The bytes of a tuple that is not there.
const MISSING: Range<usize> = usize::MAX..usize::MAX;

/// Some columns in an order, each with whether its type is one of integers.
#[derive(Clone, Debug)]
pub struct Layout(Vec<(SortKey, bool)>);

impl Layout {
    pub fn new(schema: &Schema, order: impl IntoIterator<Item = SortKey>) -> Self {
        let is_whole =
            |key: &SortKey| matches!(schema.fields[key.column].kind, Type::Integer | Type::Day | Type::Instant);
        Self(order.into_iter().map(|key| (key, is_whole(&key))).collect())
    }

    pub fn ascending(schema: &Schema, columns: impl IntoIterator<Item = usize>) -> Self {
        Self::new(schema, columns.into_iter().map(SortKey::ascending))
    }

    /// Gives equal cells equal bytes in both.
    pub fn agree([first, second]: &mut [Self; 2]) {
        for ((_, own), (_, other)) in first.0.iter_mut().zip(&mut second.0) {
            (*own, *other) = (*own && *other, *own && *other);
        }
    }

    /// For making tuples of a `batch`. Those that have a null get the `null_mark` as one more byte.
    pub fn writer<'a>(&'a self, batch: &'a Batch, null_mark: Option<u8>) -> TupleWriter<'a> {
        TupleWriter::new(&self.0, batch, null_mark)
    }

    /// Whether its tuples will mostly be short as [`Key`]s, as they are if integers have at most 32 bits.
    pub fn is_narrow(&self, schema: &Schema) -> bool {
        let bytes = |(key, _): &(SortKey, bool)| match schema.fields[key.column].kind {
            Type::Day => 3,
            Type::Integer => 5,
            Type::Instant => 8,
            _ => size_of::<Key>(),
        };
        self.0.iter().map(bytes).sum::<usize>() < size_of::<Key>()
    }

    /// Puts the cells of the `tuples` in their places among the `columns`, unless all are filled. A tuple that is missing
    /// has nulls.
    pub fn read<'a, const N: usize, const H: usize>(
        &self,
        tuples: impl ExactSizeIterator<Item = Option<&'a TupleOf<N, H>>>,
        columns: &mut [Option<Array>],
    ) {
        if self.0.iter().all(|(key, _)| columns[key.column].is_some()) {
            return;
        }
        let mut bytes = Vec::with_capacity(8 * (N + 1) * tuples.len() + LONGEST_INTEGER);
        let write = |tuple: Option<&TupleOf<N, H>>| {
            let start = bytes.len();
            tuple.map(|tuple| tuple.write_to(&mut bytes)).map_or(MISSING, |()| start..bytes.len())
        };
        let mut unread = Vec::from_iter(tuples.map(write));
        bytes.extend([0; LONGEST_INTEGER]);
        self.0.iter().for_each(|&(key, _)| columns[key.column] = Some(read_column(key, &mut bytes, &mut unread)));
    }

    /// Whether two `tuples` are alike in the first so many `columns`.
    #[inline]
    pub fn are_tied<const N: usize, const H: usize>(&self, tuples: [&TupleOf<N, H>; 2], columns: usize) -> bool {
        let (head, other) = (tuples[0].head(), tuples[1].head());
        match length_after((head >> 120) as u8).filter(|_| columns == 1) {
            Some(length) => (head ^ other).leading_zeros() as usize / 8 > length,
            None => self.begin_alike(tuples, columns),
        }
    }

    #[inline(never)]
    fn begin_alike<const N: usize, const H: usize>(&self, tuples: [&TupleOf<N, H>; 2], columns: usize) -> bool {
        let mut bytes = Vec::with_capacity(size_of::<Tuple>() + LONGEST_INTEGER);
        tuples[0].write_to(&mut bytes);
        bytes.extend([0; LONGEST_INTEGER]);
        let end = self.0[..columns].iter().fold(0, |start, &(key, _)| {
            read_integer(key, &bytes, start).map_or_else(|| start + key.read(&mut bytes[start..]).1, |found| found.1)
        });
        let [first, second] = tuples.map(|tuple| tuple.words().flat_map(u64::to_be_bytes).take(end));
        first.eq(second)
    }
}

/// The first cell in each of the `unread` ranges of the `bytes`, which then start after it.
fn read_column(key: SortKey, bytes: &mut [u8], unread: &mut [Range<usize>]) -> Array {
    let mut integers = vec![0; unread.len()];
    let first_other = unread.iter_mut().zip(&mut integers).position(|(range, place)| {
        read_integer(key, bytes, range.start).map(|found| (*place, range.start) = found).is_none()
    });
    let Some(first_other) = first_other else { return Array::Integers(integers.into()) };
    let mut column = ArrayBuilder::with_capacity(unread.len());
    integers[..first_other].iter().for_each(|&integer| column.push_integer(integer));
    for range in &mut unread[first_other..] {
        if range.start == range.end {
            column.push(Cell::Null);
        } else if let Some((integer, end)) = read_integer(key, bytes, range.start) {
            column.push_integer(integer);
            range.start = end;
        } else {
            let (cell, length) = key.read(&mut bytes[range.clone()]);
            column.push(cell);
            range.start += length;
        }
    }
    column.finish()
}

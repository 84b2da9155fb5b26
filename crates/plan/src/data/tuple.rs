//! Rows as an operator keeps them when the plan knows their types. Integers take a few bytes, and no decimal digits.

use std::hash::{Hash, Hasher};

use arrow_array::Array as _;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::array::Array;
use super::batch::Batch;
use super::builder::ArrayBuilder;
use super::cell::Cell;
use super::order::SortKey;
use crate::schema::{Schema, Type};

/// The first byte of an integer is this plus its length, or for a negative one just below this less its length.
const ZERO: u8 = 0x80;
/// The most bytes that any head has.
const HEAD: usize = size_of::<[u64; 3]>();

/// Bytes that compare as a [`Layout`] sorts their rows. Most fit in the words, which compare without a call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tuple<Words = [u64; 3]> {
    head: Words,
    tail: Option<ThinVec<u8>>,
}

/// A [`Tuple`] of a few columns.
pub type Key = Tuple<[u64; 2]>;

impl<const N: usize> Tuple<[u64; N]> {
    /// The first `length` of the `bytes`, after which they have zeros up to the end of the head. No tuple of a layout
    /// begins another, so those can fill the words up.
    #[inline(always)]
    fn new(bytes: &[u8], length: usize) -> Self {
        let words = &bytes.as_chunks().0[..N];
        let tail = (length > 8 * N).then(|| bytes[8 * N..length].into());
        Self { head: std::array::from_fn(|at| u64::from_be_bytes(words[at])), tail }
    }

    /// With a word of zeros after them, so that a whole word can be read anywhere.
    #[inline(always)]
    fn write_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.head.map(u64::to_be_bytes).as_flattened());
        self.tail.iter().for_each(|tail| out.extend_from_slice(tail));
        out.extend_from_slice(&[0; 8]);
    }
}

impl<const N: usize> Hash for Tuple<[u64; N]> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.head.iter().for_each(|&word| state.write_u64(word));
        self.tail.iter().for_each(|tail| state.write(tail));
    }
}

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
        let integers = |&(key, is_whole): &(SortKey, bool)| match &batch.columns[key.column] {
            Array::Integers(array) if is_whole && array.null_count() == 0 => Some((key, &array.values()[..])),
            _ => None,
        };
        let integers = self.0.iter().map(integers).collect();
        TupleWriter { layout: self, batch, null_mark, integers, scratch: Vec::new() }
    }

    /// Puts the cells of the `tuples` in their places among the `columns`. A tuple that is missing has nulls.
    pub fn read<'a, const N: usize>(
        &self,
        tuples: impl ExactSizeIterator<Item = Option<&'a Tuple<[u64; N]>>>,
        columns: &mut [Option<Array>],
    ) {
        let (rows, mut bytes) = (tuples.len(), Vec::with_capacity(8 * (N + 1) * tuples.len()));
        let start = |tuple: Option<&Tuple<_>>| {
            let start = bytes.len();
            tuple.map(|tuple| tuple.write_to(&mut bytes)).map(|()| (start, bytes.len()))
        };
        let mut unread = Vec::from_iter(tuples.map(start));
        for &(key, _) in &self.0 {
            let mut column = ArrayBuilder::with_capacity(rows);
            for range in &mut unread {
                let Some((start, end)) = range else {
                    column.push(Cell::Null);
                    continue;
                };
                if let Some((integer, length)) = read_integer(key, &bytes[*start..]) {
                    column.push_integer(integer);
                    *start += length;
                } else {
                    let (cell, length) = key.read(&mut bytes[*start..*end]);
                    column.push(cell);
                    *start += length;
                }
            }
            columns[key.column] = Some(column.finish());
        }
    }

    /// What a `tuple` has of the first so many `columns`.
    #[inline]
    pub fn prefix(&self, tuple: &Tuple, columns: usize) -> Key {
        let (first, second) = (tuple.head[0], tuple.head[1]);
        if let Some(length) = integer_length((first >> 56) as u8).filter(|_| columns == 1) {
            let head = (u128::from(first) << 64 | u128::from(second)) & u128::MAX << (120 - 8 * length);
            return Key { head: [(head >> 64) as u64, head as u64], tail: None };
        }
        let mut bytes = Vec::new();
        tuple.write_to(&mut bytes);
        let mut read = bytes.clone();
        let length = self.0[..columns].iter().fold(0, |start, &(key, _)| {
            start + read_integer(key, &read[start..]).map_or_else(|| key.read(&mut read[start..]).1, |found| found.1)
        });
        bytes[length..].fill(0);
        Key::new(&bytes, length)
    }
}

/// The tuples of one batch.
pub struct TupleWriter<'a> {
    layout: &'a Layout,
    batch: &'a Batch,
    null_mark: Option<u8>,
    /// The columns, if the batch has only integers for the layout.
    integers: Option<Vec<(SortKey, &'a [i64])>>,
    scratch: Vec<u8>,
}

impl TupleWriter<'_> {
    #[inline(always)]
    pub fn tuple<const N: usize>(&mut self, index: usize) -> Tuple<[u64; N]> {
        self.of_integers(index).unwrap_or_else(|| {
            let length = self.write(index);
            Tuple::new(&self.scratch, length)
        })
    }

    /// Shifts the integers into words. Bytes that were written singly could be read as words only after a stall.
    #[inline(always)]
    fn of_integers<const N: usize>(&self, index: usize) -> Option<Tuple<[u64; N]>> {
        let (mut words, mut length) = ([0_u64; 8], 0);
        for &(key, integers) in self.integers.as_ref()? {
            let (first, rest, more) = integer_bytes(key, integers[index]);
            let bits = (u128::from(first) << 120 | u128::from(u64::from_be_bytes(rest)) << 56) >> (length % 8 * 8);
            let [own, next] = words.get_mut(length / 8..)?.first_chunk_mut()?;
            (*own, *next, length) = (*own | (bits >> 64) as u64, bits as u64, length + 1 + usize::from(more));
        }
        let tail = (length > 8 * N).then(|| words.map(u64::to_be_bytes).as_flattened()[8 * N..length].into());
        Some(Tuple { head: std::array::from_fn(|at| words[at]), tail })
    }

    /// Returns the number of bytes, which have zeros after them.
    fn write(&mut self, index: usize) -> usize {
        let (out, mut has_null) = (&mut self.scratch, false);
        out.clear();
        for &(key, is_whole) in &self.layout.0 {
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
        out.extend_from_slice(&[0; HEAD]);
        out.len() - HEAD
    }
}

/// The first byte, and a word of which so many bytes follow that. Its others are zeros.
#[inline(always)]
fn integer_bytes(key: SortKey, integer: i64) -> (u8, [u8; 8], u8) {
    let integer = if key.is_descending { !integer } else { integer };
    let sign = integer >> 63;
    let length = 8 - (integer ^ sign).leading_zeros() as u8 / 8;
    ((ZERO + length) ^ sign as u8, integer.unbounded_shl(64 - 8 * u32::from(length)).to_be_bytes(), length)
}

#[inline]
fn write_integer(key: SortKey, integer: i64, out: &mut Vec<u8>) {
    let (first, word, length) = integer_bytes(key, integer);
    out.push(first);
    out.extend_from_slice(&word);
    out.truncate(out.len() - 8 + usize::from(length));
}

/// How many bytes follow this `first` one, if it begins an integer.
#[inline(always)]
fn integer_length(first: u8) -> Option<u8> {
    Some((if first < ZERO { !first } else { first }) - ZERO).filter(|&length| length <= 8)
}

/// With the number of its bytes.
#[inline(always)]
fn read_integer(key: SortKey, bytes: &[u8]) -> Option<(i64, usize)> {
    let (&[first, ref word @ ..], _) = bytes.split_first_chunk::<9>()?;
    let (sign, length) = (-i64::from(first < ZERO), integer_length(first)?);
    let integer = (u64::from_be_bytes(*word) ^ sign as u64).unbounded_shr(64 - 8 * u32::from(length)) as i64 ^ sign;
    Some((if key.is_descending { !integer } else { integer }, 1 + usize::from(length)))
}

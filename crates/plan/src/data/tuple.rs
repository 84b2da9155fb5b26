//! Rows as an operator keeps them when the plan knows their types. Integers take a few bytes, and no decimal digits.

use arrow_array::Array as _;
use serde::{Deserialize, Serialize};

use super::array::Array;
use super::batch::Batch;
use super::cell::Cell;
use super::order::SortKey;
use crate::schema::{Schema, Type};

const HEAD: usize = 24;
/// The first byte of an integer is this plus its length, or for a negative one just below this less its length.
const ZERO: u8 = 0x80;

/// Bytes that compare as a [`Layout`] sorts their rows. Most fit in the words, which compare without a call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tuple {
    head: [u64; HEAD / 8],
    tail: Box<[u8]>,
}

impl Tuple {
    /// No tuple of a layout begins another, so zeros can fill the words up.
    #[inline]
    pub fn new(bytes: &mut Vec<u8>) -> Self {
        let length = bytes.len();
        bytes.extend_from_slice(&[0; HEAD]);
        let head = [0, 8, 16].map(|at| u64::from_be_bytes(*bytes[at..].first_chunk().expect("it was filled up")));
        let tail = if length > HEAD { bytes[HEAD..length].into() } else { Box::default() };
        bytes.clear();
        Self { head, tail }
    }

    /// With a word of zeros after them, so that a whole word can be read anywhere.
    #[inline]
    fn bytes<'a>(&self, scratch: &'a mut Vec<u8>) -> &'a mut [u8] {
        scratch.clear();
        scratch.extend_from_slice(self.head.map(u64::to_be_bytes).as_flattened());
        scratch.extend_from_slice(&self.tail);
        scratch.extend_from_slice(&[0; 8]);
        scratch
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

    /// Adds the bytes of one row, and says whether it has a null.
    #[inline]
    pub fn write(&self, batch: &Batch, index: usize, out: &mut Vec<u8>) -> bool {
        let mut has_null = false;
        for &(key, is_whole) in &self.0 {
            match &batch.columns[key.column] {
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
        has_null
    }

    #[inline]
    pub fn tuple(&self, batch: &Batch, index: usize, scratch: &mut Vec<u8>) -> Tuple {
        scratch.clear();
        self.write(batch, index, scratch);
        Tuple::new(scratch)
    }

    /// Puts each of the tuple's cells in its column among the `cells`.
    #[inline]
    pub fn read(&self, tuple: &Tuple, cells: &mut [Cell], scratch: &mut Vec<u8>) {
        let mut bytes = tuple.bytes(scratch);
        for &(key, _) in &self.0 {
            let length;
            (cells[key.column], length) = match read_integer(key, bytes) {
                Some((integer, length)) => (integer.into(), length),
                None => key.read(bytes),
            };
            bytes = &mut bytes[length..];
        }
    }
}

#[inline]
fn write_integer(key: SortKey, integer: i64, out: &mut Vec<u8>) {
    let integer = if key.is_descending { !integer } else { integer };
    let length = 8 - (integer ^ integer >> 63).leading_zeros() as u8 / 8;
    let (mut bytes, end) = ([0; 9], out.len() + 1 + usize::from(length));
    bytes[0] = if integer < 0 { ZERO - 1 - length } else { ZERO + length };
    bytes[1..].copy_from_slice(&integer.unbounded_shl(64 - 8 * u32::from(length)).to_be_bytes());
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// With the number of its bytes.
#[inline]
fn read_integer(key: SortKey, bytes: &[u8]) -> Option<(i64, usize)> {
    let sign = -i64::from(bytes[0] < ZERO);
    let length = Some((bytes[0] ^ sign as u8).wrapping_sub(ZERO)).filter(|&length| length <= 8)?;
    let word = u64::from_be_bytes(*bytes[1..].first_chunk()?) ^ sign as u64;
    let integer = word.unbounded_shr(64 - 8 * u32::from(length)) as i64 ^ sign;
    Some((if key.is_descending { !integer } else { integer }, 1 + usize::from(length)))
}

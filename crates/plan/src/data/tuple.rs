//! Rows as an operator keeps them when the plan knows their types. Integers take a few bytes, and no decimal digits.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;
use std::ops::Range;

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
const LONGEST_INTEGER: usize = 9;
/// So many zeros after a tuple's bytes fill up the words of any.
const PADDING: usize = size_of::<Tuple>();
/// So many bytes before a tuple let any of its integers be read as the end of a word.
const LEAD: usize = 8;
/// The integers of so many rows are written together, a column at a time.
const BLOCK_ROWS: usize = 64;

/// Bytes that compare as a [`Layout`] sorts their rows, in words that compare without a call. No tuple of a layout begins
/// another, so whatever fills the last word up decides nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tuple<Words = [u64; 3], Head = [u64; 2]> {
    /// The last byte is 1. That leaves zero to mark the other form, so no room goes to a tag.
    Short(Words, NonZeroU64),
    Long(Head, ThinVec<u64>),
}

/// A [`Tuple`] of a few columns.
pub type Key = Tuple<[u64; 1], [u64; 0]>;

/// With so many words before the last of a short one, and so many before the tail of a long one.
pub type TupleOf<const N: usize, const H: usize> = Tuple<[u64; N], [u64; H]>;

const _: () = assert!(size_of::<Tuple>() == 32 && size_of::<Key>() == 16);

impl<const N: usize, const H: usize> TupleOf<N, H> {
    /// The first two words.
    #[inline(always)]
    fn head(&self) -> u128 {
        let [first, second] = match self {
            Self::Short(words, last) => [words[0], words.get(1).copied().unwrap_or(last.get())],
            Self::Long(head, tail) => [0, 1].map(|at| *head.get(at).unwrap_or_else(|| &tail[at - H])),
        };
        u128::from(first) << 64 | u128::from(second)
    }

    #[inline(always)]
    fn words(&self) -> impl Iterator<Item = u64> {
        let (head, tail, last): (&[u64], &[u64], _) = match self {
            Self::Short(words, last) => (words, &[], Some(last.get())),
            Self::Long(head, tail) => (head, tail, None),
        };
        head.iter().chain(tail).copied().chain(last)
    }

    #[inline(always)]
    fn write_to(&self, out: &mut Vec<u8>) {
        match self {
            Self::Short(words, last) => {
                out.extend_from_slice(words.map(u64::to_be_bytes).as_flattened());
                out.extend_from_slice(&(last.get() - 1).to_be_bytes());
            }
            Self::Long(..) => self.words().for_each(|word| out.extend_from_slice(&word.to_be_bytes())),
        }
    }

    #[inline(never)]
    fn cmp_words(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Long(head, tail), Self::Long(other_head, other_tail)) => (head, tail).cmp(&(other_head, other_tail)),
            _ => self.words().cmp(other.words()),
        }
    }
}

impl<const N: usize, const H: usize> Ord for TupleOf<N, H> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Short(words, last), Self::Short(others, other_last)) => (words, last).cmp(&(others, other_last)),
            _ => self.cmp_words(other),
        }
    }
}

impl<const N: usize, const H: usize> PartialOrd for TupleOf<N, H> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const N: usize, const H: usize> Hash for TupleOf<N, H> {
    #[inline(always)]
    fn hash<S: Hasher>(&self, state: &mut S) {
        match self {
            Self::Short(words, last) => words.iter().chain([&last.get()]).for_each(|&word| state.write_u64(word)),
            Self::Long(..) => self.words().for_each(|word| state.write_u64(word)),
        }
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
        let integers = |&(key, is_whole): &(SortKey, bool)| {
            Some((key, batch.columns[key.column].integers().filter(|_| is_whole)?))
        };
        let integers: Option<Vec<_>> = self.0.iter().map(integers).collect();
        let stride = LONGEST_INTEGER * self.0.len() + PADDING;
        let scratch = vec![0; if integers.is_some() { batch.len().min(BLOCK_ROWS) * stride } else { 0 }];
        let (block, starts) = (usize::MAX, [0; BLOCK_ROWS]);
        TupleWriter { layout: self, batch, null_mark, integers, scratch, block, stride, starts }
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

    /// Puts the cells of the `tuples` in their places among the `columns`. A tuple that is missing has nulls.
    pub fn read<'a, const N: usize, const H: usize>(
        &self,
        tuples: impl ExactSizeIterator<Item = Option<&'a TupleOf<N, H>>>,
        columns: &mut [Option<Array>],
    ) {
        if self.0.is_empty() {
            return;
        }
        // A missing tuple has an empty range, at these zeros.
        let mut bytes = Vec::with_capacity(LEAD + 8 * (N + 1) * tuples.len());
        bytes.resize(LEAD, 0);
        let write = |tuple: Option<&TupleOf<N, H>>| {
            let start = bytes.len();
            tuple.map(|tuple| tuple.write_to(&mut bytes)).map_or(0..0, |()| start..bytes.len())
        };
        let mut unread = Vec::from_iter(tuples.map(write));
        self.0.iter().for_each(|&(key, _)| columns[key.column] = Some(read_column(key, &mut bytes, &mut unread)));
    }

    /// Whether two `tuples` are alike in the first so many `columns`.
    #[inline]
    pub fn are_tied<const N: usize, const H: usize>(&self, tuples: [&TupleOf<N, H>; 2], columns: usize) -> bool {
        let (head, other) = (tuples[0].head(), tuples[1].head());
        match FORMS[(head >> 120) as usize].filter(|_| columns == 1) {
            Some(Form { length, .. }) => (head ^ other).leading_zeros() as usize / 8 > length,
            None => self.begin_alike(tuples, columns),
        }
    }

    #[inline(never)]
    fn begin_alike<const N: usize, const H: usize>(&self, tuples: [&TupleOf<N, H>; 2], columns: usize) -> bool {
        let mut bytes = Vec::with_capacity(LEAD + PADDING);
        bytes.resize(LEAD, 0);
        tuples[0].write_to(&mut bytes);
        let end = self.0[..columns].iter().fold(LEAD, |start, &(key, _)| {
            read_integer(key, &bytes, start).map_or_else(|| start + key.read(&mut bytes[start..]).1, |found| found.1)
        });
        let [first, second] = tuples.map(|tuple| tuple.words().flat_map(u64::to_be_bytes).take(end - LEAD));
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

/// The tuples of one batch. It is fastest if they are asked for in order.
pub struct TupleWriter<'a> {
    layout: &'a Layout,
    batch: &'a Batch,
    null_mark: Option<u8>,
    /// The columns, if the batch has only integers for the layout.
    integers: Option<Vec<(SortKey, &'a [i64])>>,
    /// One row or, of integers, a `stride` for each row of the `block` with this number. It ends in the row and the padding.
    scratch: Vec<u8>,
    block: usize,
    stride: usize,
    /// Where each row starts in its stride.
    starts: [usize; BLOCK_ROWS],
}

/// The bytes of a tuple, with the [`PADDING`] after them.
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

impl TupleWriter<'_> {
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
        out.extend_from_slice(&[0; PADDING]);
        Written(out)
    }
}

/// Puts it at the end of a `place` for the longest, and returns the number of its bytes. No address depends on that.
#[inline(always)]
fn put_integer(key: SortKey, integer: i64, place: &mut [u8]) -> usize {
    /// By the number of bits: what puts the first byte before the others in a word, whichever the sign, and the length.
    static MARKS: [(u64, usize); 64] = {
        let (mut marks, mut bits) = ([(0, 0); 64], 0_usize);
        while bits < 64 {
            let length = bits.div_ceil(8);
            marks[bits] = ((ZERO as u64 + length as u64).unbounded_shl(8 * length as u32), 1 + length);
            bits += 1;
        }
        marks
    };
    let integer = integer ^ -i64::from(key.is_descending);
    let sign = integer >> 63;
    let (mark, length) = MARKS[(((integer ^ sign) as u64) << 1 | 1).ilog2() as usize];
    place[0] = (ZERO + 8) ^ sign as u8;
    place[1..].copy_from_slice(&(integer as u64 ^ mark).to_be_bytes());
    length
}

#[inline]
fn write_integer(key: SortKey, integer: i64, out: &mut Vec<u8>) {
    let mut place = [0; LONGEST_INTEGER];
    let length = put_integer(key, integer, &mut place);
    out.extend_from_slice(&place[LONGEST_INTEGER - length..]);
}

/// What the first byte of an integer says.
#[derive(Clone, Copy)]
struct Form {
    /// How many bytes follow, and their bits in a word.
    length: usize,
    mask: i64,
    /// The other bits.
    sign: i64,
}

static FORMS: [Option<Form>; 256] = {
    let (mut forms, mut length) = ([None; 256], 0);
    while length <= 8 {
        let (first, mask) = (ZERO + length as u8, !(-1_i64).unbounded_shl(8 * length as u32));
        forms[first as usize] = Some(Form { length, mask, sign: 0 });
        forms[!first as usize] = Some(Form { length, mask, sign: !mask });
        length += 1;
    }
    forms
};

/// The integer at `start`, if one is there, and where it ends.
#[inline(always)]
fn read_integer(key: SortKey, bytes: &[u8], start: usize) -> Option<(i64, usize)> {
    let Form { length, mask, sign } = FORMS[usize::from(*bytes.get(start)?)]?;
    let end = start + 1 + length;
    let integer = i64::from_be_bytes(*bytes[..end].last_chunk()?) & mask | sign;
    Some((integer ^ -i64::from(key.is_descending), end))
}

//! Makes a column of cells, in the fastest layout that holds them.

use std::mem;

use arrow_array::{ArrowPrimitiveType, Int64Array, PrimitiveArray, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use recant_operators::Number;

use super::array::{Array, MILLION, decimal};
use super::cell::Cell;

/// Arrow's offsets have 32 bits.
const MOST_TEXT_BYTES: usize = 1 << 30;

impl FromIterator<Cell> for Array {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        let cells = cells.into_iter();
        let mut builder = ArrayBuilder::with_capacity(cells.size_hint().0);
        cells.for_each(|cell| builder.push(cell));
        builder.finish()
    }
}

/// It changes to a wider layout when a cell does not fit.
#[derive(Debug)]
pub struct ArrayBuilder {
    layout: Layout,
    capacity: usize,
}

#[derive(Debug)]
enum Layout {
    Nulls(usize),
    Integers(Numbers),
    Decimals(Numbers),
    Texts(Texts),
    Cells(Vec<Cell>),
}

/// Arrow's builders would look after the nulls at every value.
#[derive(Debug)]
struct Numbers {
    values: Vec<i64>,
    /// The indexes of the values that stand for nulls.
    nulls: Vec<usize>,
}

impl Numbers {
    fn with_capacity(capacity: usize) -> Self {
        Self { values: Vec::with_capacity(capacity), nulls: Vec::new() }
    }

    fn push_null(&mut self) {
        self.nulls.push(self.values.len());
        self.values.push(0);
    }

    fn finish<T: ArrowPrimitiveType<Native = i64>>(self) -> PrimitiveArray<T> {
        let nulls = null_buffer(&self.nulls, self.values.len());
        PrimitiveArray::new(self.values.into(), nulls)
    }
}

#[derive(Debug)]
struct Texts {
    bytes: Vec<u8>,
    /// Where each text starts, and where the last ends.
    offsets: Vec<i32>,
    nulls: Vec<usize>,
}

impl Texts {
    fn with_capacity(capacity: usize) -> Self {
        let mut offsets = Vec::with_capacity(capacity + 1);
        offsets.push(0);
        Self { bytes: Vec::with_capacity(8 * capacity), offsets, nulls: Vec::new() }
    }

    /// Keys are short, and a call to copy them would cost more than the rest.
    #[inline(always)]
    fn push(&mut self, text: &[u8]) {
        let end = self.bytes.len() + text.len();
        match (text, text.first_chunk().zip(text.last_chunk())) {
            (_, Some((&first, &last))) if text.len() <= 8 => {
                let [first, last] = [first, last].map(|four| u64::from(u32::from_le_bytes(four)));
                self.bytes.extend_from_slice(&(first | last << (8 * (text.len() - 4))).to_le_bytes());
            }
            (&[first, ..], None) => {
                self.bytes.extend_from_slice(&[first, text[text.len() / 2], text[text.len() - 1], 0])
            }
            _ => self.bytes.extend_from_slice(text),
        }
        self.bytes.truncate(end);
        self.offsets.push(end as i32);
    }

    fn push_null(&mut self) {
        self.nulls.push(self.offsets.len() - 1);
        self.push(&[]);
    }

    fn finish(self) -> StringArray {
        let nulls = null_buffer(&self.nulls, self.offsets.len() - 1);
        StringArray::new(OffsetBuffer::new(self.offsets.into()), self.bytes.into(), nulls)
    }
}

/// For a column of this `length` that has nulls at these `indexes`.
pub(super) fn null_buffer(indexes: &[usize], length: usize) -> Option<NullBuffer> {
    (!indexes.is_empty()).then(|| {
        let mut are_valid = vec![true; length];
        indexes.iter().for_each(|&index| are_valid[index] = false);
        are_valid.into()
    })
}

impl ArrayBuilder {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { layout: Layout::Nulls(0), capacity }
    }

    #[inline(always)]
    pub fn push_integer(&mut self, integer: i64) {
        match &mut self.layout {
            Layout::Integers(numbers) => numbers.values.push(integer),
            Layout::Decimals(numbers) if let Some(scaled) = integer.checked_mul(MILLION) => numbers.values.push(scaled),
            _ => self.push_any(integer.into()),
        }
    }

    #[inline(always)]
    pub fn push_millionths(&mut self, millionths: i64) {
        match &mut self.layout {
            Layout::Decimals(numbers) => numbers.values.push(millionths),
            Layout::Integers(numbers) if millionths % MILLION == 0 => numbers.values.push(millionths / MILLION),
            _ => self.push_any(decimal(millionths)),
        }
    }

    #[inline(always)]
    pub fn push_text(&mut self, text: &str) {
        match &mut self.layout {
            Layout::Texts(texts) if texts.bytes.len() + text.len() < MOST_TEXT_BYTES => texts.push(text.as_bytes()),
            _ => self.push_any(text.into()),
        }
    }

    #[inline]
    pub fn push(&mut self, cell: Cell) {
        match (&mut self.layout, &cell) {
            (Layout::Cells(cells), _) => cells.push(cell),
            (Layout::Nulls(count), Cell::Null) => *count += 1,
            (Layout::Integers(numbers) | Layout::Decimals(numbers), Cell::Null) => numbers.push_null(),
            (Layout::Texts(texts), Cell::Null) => texts.push_null(),
            (_, Cell::Number(number)) if let Some(integer) = number.to_i64() => self.push_integer(integer),
            (_, Cell::Number(number)) if let Some(millionths) = millionths(*number) => self.push_millionths(millionths),
            (_, Cell::Text(text)) => self.push_text(text),
            _ => self.push_any(cell),
        }
    }

    /// For a cell that the layout does not hold, unless that is [`Layout::Cells`].
    #[inline(never)]
    fn push_any(&mut self, cell: Cell) {
        let capacity = self.capacity;
        let wider = match (&mut self.layout, &cell) {
            (Layout::Cells(cells), _) => return cells.push(cell),
            (Layout::Nulls(_), Cell::Text(text)) if text.len() < MOST_TEXT_BYTES => {
                Layout::Texts(Texts::with_capacity(capacity))
            }
            (Layout::Nulls(_), Cell::Number(number)) if number.to_i64().is_some() => {
                Layout::Integers(Numbers::with_capacity(capacity))
            }
            (Layout::Nulls(_) | Layout::Integers(_), Cell::Number(number)) if millionths(*number).is_some() => {
                Layout::Decimals(Numbers::with_capacity(capacity))
            }
            _ => Layout::Cells(Vec::with_capacity(capacity)),
        };
        let earlier = Self { layout: mem::replace(&mut self.layout, wider), capacity }.finish();
        (0..earlier.len()).map(|index| earlier.cell(index)).chain([cell]).for_each(|cell| self.push(cell));
    }

    pub fn finish(self) -> Array {
        match self.layout {
            Layout::Nulls(count) => Array::Integers(Int64Array::new_null(count)),
            Layout::Integers(numbers) => Array::Integers(numbers.finish()),
            Layout::Decimals(numbers) => Array::Decimals(
                numbers.finish().with_precision_and_scale(18, Array::SCALE).expect("these bounds are valid"),
            ),
            Layout::Texts(texts) => Array::Texts(texts.finish()),
            Layout::Cells(cells) => Array::Cells(cells.into()),
        }
    }
}

/// Of a number that has a fraction of at most six places.
#[inline]
pub(super) fn millionths(number: Number) -> Option<i64> {
    number.to_decimal().filter(|&(_, exponent)| exponent == -i32::from(Array::SCALE))?.0.try_into().ok()
}

//! One column of a batch, in the fastest layout that holds its cells. The layout never shows in a result.

use std::mem;
use std::sync::Arc;

use arrow_array::builder::{Decimal64Builder, Int64Builder, StringBuilder};
use arrow_array::{Array as _, ArrayAccessor, Decimal64Array, Float64Array, Int64Array, StringArray};
use recant_operators::Number;

use super::cell::Cell;

const MILLION: i64 = 1_000_000;
/// Arrow's offsets have 32 bits.
const MOST_TEXT_BYTES: usize = 1 << 30;

#[derive(Clone, Debug)]
pub enum Array {
    Integers(Int64Array),
    /// In millionths.
    Decimals(Decimal64Array),
    Floats(Float64Array),
    Texts(StringArray),
    /// Any mixture.
    Cells(Arc<[Cell]>),
}

impl Array {
    /// The places that [`Self::Decimals`] have.
    pub const SCALE: i8 = 6;

    pub fn len(&self) -> usize {
        match self {
            Self::Integers(array) => array.len(),
            Self::Decimals(array) => array.len(),
            Self::Floats(array) => array.len(),
            Self::Texts(array) => array.len(),
            Self::Cells(cells) => cells.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn cell(&self, index: usize) -> Cell {
        match self {
            Self::Integers(array) if array.is_valid(index) => array.value(index).into(),
            Self::Decimals(array) if array.is_valid(index) => decimal(array.value(index)),
            Self::Floats(array) if array.is_valid(index) => Cell::Number(array.value(index).into()),
            Self::Texts(array) if array.is_valid(index) => array.value(index).into(),
            Self::Cells(cells) => cells[index].clone(),
            _ => Cell::Null,
        }
    }

    /// The cell without a copy, if it is text.
    #[inline]
    pub fn text(&self, index: usize) -> Option<&str> {
        match self {
            Self::Texts(array) => array.is_valid(index).then(|| array.value(index)),
            Self::Cells(cells) => cells[index].text(),
            _ => None,
        }
    }

    /// A text of at most 15 bytes as one number, which is the same only for the same text. It is 0 for any other cell,
    /// and may be for the last few texts too.
    #[inline(always)]
    pub fn short_text(&self, index: usize) -> u128 {
        let Self::Texts(array) = self else { return 0 };
        let [start, end] = [index, index + 1].map(|at| array.value_offsets()[at] as usize);
        match array.value_data()[start..].first_chunk() {
            Some(&bytes) if end - start < 16 && array.is_valid(index) => {
                u128::from_le_bytes(bytes) & ((1 << (8 * (end - start))) - 1) | ((end - start + 1) as u128) << 120
            }
            _ => 0,
        }
    }

    /// Visits the cells that are not null, with their indexes. Each layout gets a loop of its own.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, &Cell)) {
        #[inline(always)]
        fn each<A: ArrayAccessor>(array: A, mut visit: impl FnMut(usize, A::Item)) {
            let nulls = array.nulls();
            for index in (0..array.len()).filter(|&index| nulls.is_none_or(|nulls| nulls.is_valid(index))) {
                visit(index, array.value(index));
            }
        }
        match self {
            Self::Integers(array) => each(array, |index, integer| visit(index, &integer.into())),
            Self::Decimals(array) => each(array, |index, millionths| visit(index, &decimal(millionths))),
            Self::Floats(array) => each(array, |index, float| visit(index, &Cell::Number(float.into()))),
            Self::Texts(array) => each(array, |index, text| visit(index, &text.into())),
            Self::Cells(cells) => {
                cells
                    .iter()
                    .enumerate()
                    .filter(|(_, cell)| !matches!(cell, Cell::Null))
                    .for_each(|(at, cell)| visit(at, cell));
            }
        }
    }

    /// The cells at these indexes.
    pub fn take(&self, indexes: &[usize]) -> Self {
        let indexes = indexes.iter().copied();
        match self {
            Self::Integers(array) if array.null_count() == 0 => {
                Self::Integers(Int64Array::from_iter_values(indexes.map(|index| array.value(index))))
            }
            Self::Texts(array) => {
                Self::Texts(indexes.map(|index| array.is_valid(index).then(|| array.value(index))).collect())
            }
            _ => indexes.map(|index| self.cell(index)).collect(),
        }
    }
}

#[inline(always)]
fn decimal(millionths: i64) -> Cell {
    Cell::Number(Number::millionths(millionths))
}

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
    Integers(Int64Builder),
    Decimals(Decimal64Builder),
    Texts(StringBuilder),
    Cells(Vec<Cell>),
}

impl ArrayBuilder {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { layout: Layout::Nulls(0), capacity }
    }

    #[inline(always)]
    pub fn push_integer(&mut self, integer: i64) {
        match &mut self.layout {
            Layout::Integers(builder) => builder.append_value(integer),
            Layout::Decimals(builder) if let Some(scaled) = integer.checked_mul(MILLION) => {
                builder.append_value(scaled)
            }
            _ => self.push_any(integer.into()),
        }
    }

    #[inline(always)]
    pub fn push_millionths(&mut self, millionths: i64) {
        match &mut self.layout {
            Layout::Decimals(builder) => builder.append_value(millionths),
            Layout::Integers(builder) if millionths % MILLION == 0 => builder.append_value(millionths / MILLION),
            _ => self.push_any(decimal(millionths)),
        }
    }

    #[inline(always)]
    pub fn push_text(&mut self, text: &str) {
        match &mut self.layout {
            Layout::Texts(builder) if builder.values_slice().len() + text.len() < MOST_TEXT_BYTES => {
                builder.append_value(text);
            }
            _ => self.push_any(text.into()),
        }
    }

    #[inline]
    pub fn push(&mut self, cell: Cell) {
        match (&mut self.layout, &cell) {
            (Layout::Cells(cells), _) => cells.push(cell),
            (Layout::Nulls(count), Cell::Null) => *count += 1,
            (Layout::Integers(builder), Cell::Null) => builder.append_null(),
            (Layout::Decimals(builder), Cell::Null) => builder.append_null(),
            (Layout::Texts(builder), Cell::Null) => builder.append_null(),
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
                Layout::Texts(StringBuilder::with_capacity(capacity, 16 * capacity))
            }
            (Layout::Nulls(_), Cell::Number(number)) if number.to_i64().is_some() => {
                Layout::Integers(Int64Builder::with_capacity(capacity))
            }
            (Layout::Nulls(_) | Layout::Integers(_), Cell::Number(number)) if millionths(*number).is_some() => {
                let builder = Decimal64Builder::with_capacity(capacity).with_precision_and_scale(18, Array::SCALE);
                Layout::Decimals(builder.expect("these bounds are valid"))
            }
            _ => Layout::Cells(Vec::with_capacity(capacity)),
        };
        let earlier = Self { layout: mem::replace(&mut self.layout, wider), capacity }.finish();
        (0..earlier.len()).map(|index| earlier.cell(index)).chain([cell]).for_each(|cell| self.push(cell));
    }

    pub fn finish(self) -> Array {
        match self.layout {
            Layout::Nulls(count) => Array::Integers(Int64Array::new_null(count)),
            Layout::Integers(mut builder) => Array::Integers(builder.finish()),
            Layout::Decimals(mut builder) => Array::Decimals(builder.finish()),
            Layout::Texts(mut builder) => Array::Texts(builder.finish()),
            Layout::Cells(cells) => Array::Cells(cells.into()),
        }
    }
}

/// Of a number that has a fraction of at most six places.
#[inline]
fn millionths(number: Number) -> Option<i64> {
    number.to_decimal().filter(|&(_, exponent)| exponent == -i32::from(Array::SCALE))?.0.try_into().ok()
}

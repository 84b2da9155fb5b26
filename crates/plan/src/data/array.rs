//! One column of a batch, in the fastest layout that holds its cells. The layout never shows in a result.

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{
    Array as _, ArrowPrimitiveType, Decimal64Array, Float64Array, Int64Array, PrimitiveArray, StringArray,
    StringViewArray,
};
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
    /// Texts as Parquet's reader leaves them.
    Views(StringViewArray),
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
            Self::Views(array) => array.len(),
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
            Self::Views(array) if array.is_valid(index) => array.value(index).into(),
            Self::Cells(cells) => cells[index].clone(),
            _ => Cell::Null,
        }
    }

    /// The cell without a copy, if it is text.
    #[inline(always)]
    pub fn text(&self, index: usize) -> Option<&str> {
        match self {
            Self::Texts(array) => array.is_valid(index).then(|| array.value(index)),
            Self::Views(array) => array.is_valid(index).then(|| array.value(index)),
            Self::Cells(cells) => cells[index].text(),
            _ => None,
        }
    }

    /// All the cells, if they are numbers that 64 bits of millionths hold.
    pub fn millionths(&self) -> Option<Cow<'_, [i64]>> {
        match self {
            Self::Decimals(array) if array.null_count() == 0 => Some(Cow::Borrowed(array.values())),
            Self::Integers(array) if array.null_count() == 0 => {
                let bits = array.values().iter().fold(0, |bits, integer| bits | integer.unsigned_abs());
                (bits <= (i64::MAX / MILLION) as u64).then(|| array.values().iter().map(|it| it * MILLION).collect())
            }
            _ => None,
        }
    }

    /// Adds a number for each cell that is the same only for the same short text or integer. Other cells have 0, and so
    /// may any of those.
    pub fn short_keys(&self, numbers: &mut Vec<u128>) {
        const LENGTH_SHIFT: u32 = 120;
        /// By the length of a text, the bytes of it and the mark that tells the length.
        const FORMS: [(u128, u128); 16] = {
            let (mut forms, mut length) = ([(0, 0); 16], 0);
            while length < forms.len() {
                forms[length] = ((1 << (8 * length)) - 1, (length as u128 + 1) << LENGTH_SHIFT);
                length += 1;
            }
            forms
        };
        let (start, nulls) = (
            numbers.len(),
            match self {
                Self::Texts(array) => array.nulls(),
                Self::Views(array) => array.nulls(),
                Self::Integers(array) => array.nulls(),
                _ => None,
            },
        );
        match self {
            Self::Texts(array) => {
                let data = array.value_data();
                numbers.extend(array.value_offsets().array_windows().map(|&[start, end]| {
                    let found = data[start as usize..].first_chunk().zip(FORMS.get((end - start) as usize));
                    found.map_or(0, |(&bytes, (mask, mark))| u128::from_le_bytes(bytes) & mask | mark)
                }));
            }
            // A view has four bytes of length, and then up to twelve of text.
            Self::Views(array) => numbers.extend(array.views().iter().map(|&view| match view as u32 {
                length @ ..=12 => view >> 32 | u128::from(length + 1) << LENGTH_SHIFT,
                _ => 0,
            })),
            Self::Integers(array) => {
                numbers.extend(array.values().iter().map(|&it| u128::from(it as u64) | 0xff << LENGTH_SHIFT));
            }
            _ => numbers.resize(start + self.len(), 0),
        }
        for (number, is_valid) in numbers[start..].iter_mut().zip(nulls.into_iter().flatten()) {
            *number *= u128::from(is_valid);
        }
    }

    /// Visits the cells that are not null, with their indexes. Each layout of numbers gets a loop of its own.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, &Cell)) {
        match self {
            Self::Integers(array) => {
                for (index, integer) in present(array) {
                    visit(index, &integer.into());
                }
            }
            Self::Decimals(array) => {
                for (index, millionths) in present(array) {
                    visit(index, &decimal(millionths));
                }
            }
            Self::Floats(array) => {
                for (index, float) in present(array) {
                    visit(index, &Cell::Number(float.into()));
                }
            }
            _ => {
                let cells = (0..self.len()).map(|index| self.cell(index)).enumerate();
                for (index, cell) in cells.filter(|(_, cell)| !matches!(cell, Cell::Null)) {
                    visit(index, &cell);
                }
            }
        }
    }

    /// The cells at these indexes.
    pub fn take(&self, indexes: &[usize]) -> Self {
        match self {
            Self::Integers(array) => Self::Integers(taken(array, indexes)),
            Self::Decimals(array) => Self::Decimals(taken(array, indexes)),
            Self::Floats(array) => Self::Floats(taken(array, indexes)),
            Self::Texts(_) | Self::Views(_) => Self::Texts(indexes.iter().map(|&index| self.text(index)).collect()),
            Self::Cells(cells) => indexes.iter().map(|&index| cells[index].clone()).collect(),
        }
    }
}

fn taken<T: ArrowPrimitiveType>(array: &PrimitiveArray<T>, indexes: &[usize]) -> PrimitiveArray<T> {
    let nulls = array.nulls().map(|nulls| indexes.iter().map(|&index| nulls.is_valid(index)).collect());
    PrimitiveArray::new(indexes.iter().map(|&index| array.value(index)).collect(), nulls)
        .with_data_type(array.data_type().clone())
}

#[inline(always)]
fn present<T: ArrowPrimitiveType>(array: &PrimitiveArray<T>) -> impl Iterator<Item = (usize, T::Native)> {
    let nulls = array.nulls();
    array.values().iter().copied().enumerate().filter(
        #[inline(always)]
        move |&(index, _)| nulls.is_none_or(|nulls| nulls.is_valid(index)),
    )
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
    Integers(Numbers),
    Decimals(Numbers),
    Texts(StringBuilder),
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
        let nulls = (!self.nulls.is_empty()).then(|| {
            let mut are_valid = vec![true; self.values.len()];
            self.nulls.iter().for_each(|&index| are_valid[index] = false);
            are_valid.into()
        });
        PrimitiveArray::new(self.values.into(), nulls)
    }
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
            (Layout::Integers(numbers) | Layout::Decimals(numbers), Cell::Null) => numbers.push_null(),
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

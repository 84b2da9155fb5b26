//! One column of a batch, in the fastest layout that holds its cells. The layout never shows in a result.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{
    Array as _, ArrowPrimitiveType, Decimal64Array, Float64Array, Int64Array, PrimitiveArray, StringArray,
    StringViewArray,
};
use recant_operators::Number;

use super::cell::Cell;

pub(super) const MILLION: i64 = 1_000_000;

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

    pub fn has_nulls(&self) -> bool {
        match self {
            Self::Integers(array) => array.null_count() > 0,
            Self::Decimals(array) => array.null_count() > 0,
            Self::Floats(array) => array.null_count() > 0,
            Self::Texts(array) => array.null_count() > 0,
            Self::Views(array) => array.null_count() > 0,
            Self::Cells(cells) => cells.contains(&Cell::Null),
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

    /// All the cells, if it holds them as integers and none is null.
    #[inline]
    pub fn integers(&self) -> Option<&[i64]> {
        match self {
            Self::Integers(array) if array.null_count() == 0 => Some(array.values()),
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
    let values = &array.values()[..];
    PrimitiveArray::new(Vec::from_iter(indexes.iter().map(|&index| values[index])).into(), nulls)
        .with_data_type(array.data_type().clone())
}

#[inline(always)]
fn present<T: ArrowPrimitiveType>(array: &PrimitiveArray<T>) -> impl Iterator<Item = (usize, T::Native)> {
    // A test of each cell would be a branch that nothing predicts.
    let (mut valid, mut all) = (array.nulls().map(|nulls| nulls.valid_indices()), 0..array.len());
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let index = if let Some(valid) = &mut valid { valid.next() } else { all.next() }?;
            Some((index, array.values()[index]))
        },
    )
}

#[inline(always)]
pub(super) fn decimal(millionths: i64) -> Cell {
    Cell::Number(Number::millionths(millionths))
}

//! A batch as bytes, a column after another. This is part of the stored format.
//!
//! Counts, lengths and single numbers are in postcard's wire format. A list of integers is its least, the number of
//! bytes that the greatest less that needs, and each one less the least in so many bytes, the low ones first.

use std::borrow::Cow;

use arrow_array::{Array as _, Decimal64Array, Float64Array, Int64Array, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use serde::{Deserialize, Serialize};

use super::array::Array;
use super::batch::Batch;
use super::builder::null_buffer;
use super::cell::Cell;

/// What amounts with two places are multiples of, as millionths.
const CENT: i64 = 10_000;

/// It starts a column. All but `Cells` then have the indexes of their nulls, and their values as integers.
#[derive(Serialize, Deserialize)]
enum Form {
    Cells,
    Integers,
    Millionths,
    Cents,
    /// Their bits.
    Floats,
    /// Their lengths, and then all their bytes.
    Texts,
}

impl Batch {
    /// The number of rows, their weights, and the columns. Origins are left out.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.len() * (4 * self.columns.len() + 1) + 64);
        put(&(self.len(), self.columns.len()), &mut out);
        put_integers(&Vec::from_iter(self.weights.iter().map(|&weight| weight as i64)), &mut out);
        self.columns.iter().for_each(|column| put_column(column, &mut out));
        out
    }

    pub fn decode(mut bytes: &[u8]) -> Option<Self> {
        let (rows, width): (u32, usize) = take(&mut bytes)?;
        let weights = take_integers(&mut bytes, rows as usize)?.into_iter().map(|weight| weight as isize).collect();
        let columns = (0..width).map(|_| take_column(&mut bytes, rows as usize)).collect::<Option<_>>()?;
        bytes.is_empty().then(|| Self::new(columns, weights))
    }
}

fn put_column(column: &Array, out: &mut Vec<u8>) {
    let (form, nulls, values): (_, _, Cow<[i64]>) = match column {
        Array::Cells(cells) => return put(&(Form::Cells, &cells[..]), out),
        Array::Views(_) => return put_column(&column.take(&Vec::from_iter(0..column.len())), out),
        Array::Integers(array) => (Form::Integers, array.nulls(), array.values()[..].into()),
        Array::Decimals(array) if array.values().iter().all(|value| value % CENT == 0) => {
            (Form::Cents, array.nulls(), array.values().iter().map(|value| value / CENT).collect())
        }
        Array::Decimals(array) => (Form::Millionths, array.nulls(), array.values()[..].into()),
        Array::Floats(array) => {
            (Form::Floats, array.nulls(), array.values().iter().map(|it| it.to_bits() as i64).collect())
        }
        Array::Texts(array) => (Form::Texts, array.nulls(), array.offsets().lengths().map(|it| it as i64).collect()),
    };
    let nulls = Vec::from_iter((0..).zip(nulls.into_iter().flatten()).filter(|(_, is_valid)| !is_valid).map(|it| it.0));
    put(&(form, nulls.len()), out);
    put_integers(&nulls, out);
    put_integers(&values, out);
    if let Array::Texts(array) = column {
        let offsets = array.value_offsets();
        out.extend_from_slice(&array.value_data()[offsets[0] as usize..offsets[array.len()] as usize]);
    }
}

fn take_column(bytes: &mut &[u8], rows: usize) -> Option<Array> {
    let form = take(bytes)?;
    if let Form::Cells = form {
        return take::<Vec<Cell>>(bytes).filter(|cells| cells.len() == rows).map(|cells| Array::Cells(cells.into()));
    }
    let (nulls, values) = (take_nulls(bytes, rows)?, take_integers(bytes, rows)?);
    let decimals = |values: Vec<i64>, nulls| {
        Decimal64Array::new(values.into(), nulls).with_precision_and_scale(18, Array::SCALE).ok().map(Array::Decimals)
    };
    match form {
        Form::Cells | Form::Integers => Some(Array::Integers(Int64Array::new(values.into(), nulls))),
        Form::Millionths => decimals(values, nulls),
        Form::Cents => decimals(values.into_iter().map(|cents| cents.wrapping_mul(CENT)).collect(), nulls),
        Form::Floats => {
            Some(Array::Floats(Float64Array::new(values.iter().map(|&it| f64::from_bits(it as u64)).collect(), nulls)))
        }
        Form::Texts => {
            let add = |sum: i32, &length| sum.checked_add(u32::try_from(length).ok()?.try_into().ok()?);
            let text = bytes.split_off(..values.iter().try_fold(0, add)? as usize)?;
            let offsets = OffsetBuffer::from_lengths(values.into_iter().map(|length| length as usize));
            StringArray::try_new(offsets, text.into(), nulls).ok().map(Array::Texts)
        }
    }
}

fn take_nulls(bytes: &mut &[u8], rows: usize) -> Option<Option<NullBuffer>> {
    let count = take(bytes).filter(|&count| count <= rows)?;
    let indexes = Vec::from_iter(take_integers(bytes, count)?.into_iter().map(|index| index as usize));
    indexes.iter().all(|&index| index < rows).then(|| null_buffer(&indexes, rows))
}

fn put_integers(values: &[i64], out: &mut Vec<u8>) {
    let first = values.first().copied().unwrap_or(0);
    let (least, greatest) = values.iter().fold((first, first), |(low, high), &it| (low.min(it), high.max(it)));
    let width = 8 - greatest.abs_diff(least).leading_zeros() as usize / 8;
    put(&(least, width as u8), out);
    let (start, end) = (out.len(), out.len() + width * values.len());
    // Whole words are written, each over the unused end of the one before.
    out.resize(end + 8, 0);
    for (index, value) in values.iter().enumerate().take_while(|_| width > 0) {
        out[start + index * width..][..8].copy_from_slice(&value.abs_diff(least).to_le_bytes());
    }
    out.truncate(end);
}

fn take_integers(bytes: &mut &[u8], count: usize) -> Option<Vec<i64>> {
    let (least, width): (i64, u8) = take(bytes).filter(|&(_, width)| width <= 8)?;
    let (width, mask) = (usize::from(width), u64::MAX.unbounded_shr(64 - 8 * u32::from(width)));
    let padded = [bytes.split_off(..width.checked_mul(count)?)?, &[0; 8]].concat();
    let word = |index: usize| u64::from_le_bytes(*padded[index * width..].first_chunk().expect("it is padded"));
    Some((0..count).map(|index| least.wrapping_add_unsigned(word(index) & mask)).collect())
}

fn put(value: &impl Serialize, out: &mut Vec<u8>) {
    postcard::to_io(value, out).expect("it is plain data");
}

fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(value)
}

#[cfg(test)]
mod tests {
    use recant_operators::Number;

    use super::*;
    use crate::{BatchBuilder, Origin};

    #[test]
    fn every_layout_reads_back_and_no_part_of_one_does() {
        let rows =
            [(i64::MIN, 1250, 1, "é", 0.1), (i64::MAX, -3, 77, "", f64::NAN), (7, 0, -5, "longer than a word", 2e300)];
        let mut builder = BatchBuilder::new(5, 0);
        for (weight, (integer, cents, millionths, text, float)) in (1..).zip(rows) {
            let amounts = [Number::decimal(cents, -2), Number::millionths(millionths)].map(Cell::Number);
            builder.push(
                [integer.into()].into_iter().chain(amounts).chain([text.into(), float.into()]),
                weight,
                Origin::NONE,
            );
            builder.push([], -1, Origin::NONE);
        }
        let mut batch = builder.finish();
        batch.columns.push(Array::Floats([Some(-0.5), None, Some(1e-320)].into_iter().cycle().take(6).collect()));
        batch.columns.push(Array::Views([None, Some("a view")].into_iter().cycle().take(6).collect()));
        let changes =
            |batch: &Batch| Vec::from_iter(batch.changes().map(|(at, it)| (Vec::from_iter(batch.cells(at)), it)));

        let bytes = batch.encode();
        assert_eq!(changes(&Batch::decode(&bytes).unwrap()), changes(&batch));
        assert!((0..bytes.len()).all(|length| Batch::decode(&bytes[..length]).is_none()));
    }
}

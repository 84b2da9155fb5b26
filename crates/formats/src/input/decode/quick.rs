//! The typed columns that need no look at their text. Each gives the cells that its text would.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array as _, ArrayRef, Int64Array, PrimitiveArray, StringViewArray};
use arrow_schema::{DataType, Field};
use jiff::SignedDuration;
use jiff::tz::TimeZone;
use recant_plan::{Array, ArrayBuilder, Cell, Kind, Type};

use super::cells::{ColumnReader, TO_MILLIONTHS};
use crate::input::arrow::{EXTENSION, instants, nanos_in};
use crate::input::canonical;
use crate::input::layout::Layout;
use crate::input::value::Spelling;

/// Within so many seconds of 1970, every instant has a date that reads back.
const DATED_SECONDS: i64 = 62_000_000_000;

/// `None` leaves the column to the general way, which also finds what is wrong with it.
pub fn read(field: &Field, array: &ArrayRef, reader: ColumnReader) -> Option<Array> {
    let (Layout { spelling, columns, .. }, kind) = (reader.layout, reader.kind);
    let is_numeric = columns.is_numeric[reader.column];
    if spelling.names_nulls() || field.metadata().contains_key(EXTENSION) {
        return None;
    }
    let full = |integers: Int64Array| Some(integers).filter(|integers| integers.null_count() == 0);
    let times = |times: Int64Array| {
        let (&first, &last) = (columns.timing.times.start(), columns.timing.times.end());
        full(times).filter(|times| times.values().iter().all(|time| (first..=last).contains(time))).map(Array::Integers)
    };
    match (array.data_type(), kind) {
        (_, &Kind::Typed { kind, is_required }) => {
            typed(array, kind, spelling).filter(|_| !is_required || array.null_count() == 0)
        }
        (DataType::Float64, Kind::Number | Kind::Nested) if reader.layout.is_double(reader.column) => {
            Some(Array::Floats(array.as_primitive().clone()))
        }
        (&DataType::Decimal64(_, scale), Kind::Number | Kind::Nested) => {
            decimals(array.as_primitive::<Decimal64Type>(), scale)
        }
        (&DataType::Decimal128(_, scale), Kind::Number | Kind::Nested) => {
            decimals(array.as_primitive::<Decimal128Type>(), scale)
        }
        (DataType::Timestamp(unit, zone), Kind::Time) => {
            let clock =
                spelling.plain_clock().filter(|clock| zone.is_some() || *clock.local_zone() == TimeZone::UTC)?;
            let (nanos, per_second) = (nanos_in(unit), 1_000_000_000 / nanos_in(unit));
            let units = |time: i64| {
                let seconds = Some(time.div_euclid(per_second)).filter(|seconds| seconds.abs() < DATED_SECONDS)?;
                clock.units(SignedDuration::new(seconds, (time.rem_euclid(per_second) * nanos) as i32))
            };
            times(instants(array, unit).unary_opt(units))
        }
        (DataType::Utf8View, Kind::Key | Kind::Item | Kind::AsTyped)
            if !is_numeric && (*kind == Kind::AsTyped || are_canonical(array.as_string_view(), spelling)) =>
        {
            Some(Array::Views(array.as_string_view().clone()))
        }
        (DataType::Utf8 | DataType::Utf8View, Kind::Key | Kind::Item | Kind::AsTyped) if !is_numeric => {
            let mut builder = ArrayBuilder::with_capacity(array.len());
            let push = |text: Option<&str>| match text {
                Some(text) if *kind == Kind::AsTyped || canonical::is_word(text) => builder.push_text(text),
                Some(text) => builder.push_text(&spelling.canonical(text)),
                None => builder.push(Cell::Null),
            };
            match array.as_string_view_opt() {
                Some(texts) => texts.iter().for_each(push),
                None => array.as_string::<i32>().iter().for_each(push),
            }
            Some(builder.finish())
        }
        (_, Kind::Number | Kind::Nested | Kind::AsTyped) => integers(array).map(Array::Integers),
        (_, Kind::Integer | Kind::Id) => full(integers(array)?).map(Array::Integers),
        (_, Kind::Position | Kind::PositionOrNull) if spelling.reads_positions_as_numbers() => {
            full(integers(array)?).map(Array::Integers)
        }
        (_, Kind::Time) if spelling.reads_times_as_numbers() => times(integers(array)?),
        (_, Kind::Key | Kind::Item) => {
            let (mut builder, mut buffer) = (ArrayBuilder::with_capacity(array.len()), itoa::Buffer::new());
            integers(array)?.iter().for_each(|integer| match integer {
                Some(integer) => builder.push_text(buffer.format(integer)),
                None => builder.push(Cell::Null),
            });
            Some(builder.finish())
        }
        _ => None,
    }
}

fn typed(array: &ArrayRef, kind: Type, spelling: &Spelling) -> Option<Array> {
    let is_utc = spelling.plain_clock().is_some_and(|clock| *clock.local_zone() == TimeZone::UTC);
    match (array.data_type(), kind) {
        (DataType::Float64, Type::Float) => {
            let canonical = |float: f64| if float.is_nan() { f64::NAN } else { float + 0.0 };
            Some(Array::Floats(array.as_primitive::<Float64Type>().unary(canonical)))
        }
        (&DataType::Decimal64(_, scale), Type::Decimal(most)) if scale <= most => {
            decimals(array.as_primitive::<Decimal64Type>(), scale)
        }
        (&DataType::Decimal128(_, scale), Type::Decimal(most)) if scale <= most => {
            decimals(array.as_primitive::<Decimal128Type>(), scale)
        }
        (DataType::Utf8, Type::Text) => Some(Array::Texts(array.as_string().clone())),
        (DataType::Utf8View, Type::Text) => Some(Array::Views(array.as_string_view().clone())),
        (DataType::LargeUtf8, Type::Text) => Some(Array::Views(array.as_string::<i64>().into())),
        (DataType::Date32, Type::Day) => Some(Array::Integers(array.as_primitive::<Date32Type>().unary(i64::from))),
        (DataType::Timestamp(unit, zone), Type::Instant) if zone.is_some() || is_utc => {
            let micros = |time: i64| i64::try_from((i128::from(time) * i128::from(nanos_in(unit))).div_euclid(1000));
            instants(array, unit).try_unary(micros).ok().map(Array::Integers)
        }
        (_, Type::Integer | Type::Decimal(_)) => integers(array).map(Array::Integers),
        _ => None,
    }
}

/// Keys repeat, so the views that have passed lately are not looked into again.
fn are_canonical(texts: &StringViewArray, spelling: &Spelling) -> bool {
    const BITS: u32 = 10;
    // Zero is the view of the empty text.
    let mut passed = [0; 1 << BITS];
    for (index, &view) in texts.views().iter().enumerate() {
        let hash = (view as u64 ^ (view >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - BITS);
        if passed[hash as usize] != view {
            let text = texts.value(index);
            if !canonical::is_word(text) && spelling.canonical(text) != text {
                return false;
            }
            passed[hash as usize] = view;
        }
    }
    true
}

fn integers(array: &ArrayRef) -> Option<Int64Array> {
    Some(match array.data_type() {
        DataType::Int64 => array.as_primitive().clone(),
        DataType::Int32 => array.as_primitive::<Int32Type>().unary(i64::from),
        DataType::Int16 => array.as_primitive::<Int16Type>().unary(i64::from),
        DataType::Int8 => array.as_primitive::<Int8Type>().unary(i64::from),
        DataType::UInt32 => array.as_primitive::<UInt32Type>().unary(i64::from),
        _ => return None,
    })
}

fn decimals<T: DecimalType<Native: TryInto<i64>>>(array: &PrimitiveArray<T>, scale: i8) -> Option<Array> {
    let factor = *TO_MILLIONTHS.get(usize::try_from(scale).ok()?)?;
    let scaled =
        |digits: T::Native| digits.try_into().ok().and_then(|digits: i64| digits.checked_mul(factor)).ok_or(());
    Some(Array::Decimals(array.try_unary(scaled).ok()?))
}

//! Typed cells as the JSON that a CSV export of them would mean.

use std::fmt::Write;
use std::io::{self, BufRead, Cursor, Read};
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, Int64Array, RecordBatch, downcast_dictionary_array, downcast_integer_array};
use arrow_schema::{DataType, Field, Fields, TimeUnit};
use jiff::SignedDuration;
use jiff::civil::Time;
use recant_operators::Number;
use serde_json::value::RawValue;

use crate::input::{json_text, typed};

/// The key under which a field's metadata says more than its type, and what it may say.
pub const EXTENSION: &str = "ARROW:extension:name";
pub const JSON: &str = "arrow.json";
pub const UUID: &str = "arrow.uuid";
/// Bytes that are text, as those of an enum in Parquet.
pub const TEXT: &str = "recant.text";

/// About how much text is written at a time.
const PIECE_BYTES: usize = 64 << 10;
const NANOS_IN_A_DAY: i64 = 86_400_000_000_000;

pub fn can_write(kind: &DataType) -> bool {
    use DataType::*;
    match kind {
        Struct(fields) => fields.iter().all(|field| can_write(field.data_type())),
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => can_write(item.data_type()),
        Dictionary(_, values) => can_write(values),
        Union(..) | RunEndEncoded(..) | ListView(_) | LargeListView(_) | Duration(_) => false,
        Interval(unit) => *unit == arrow_schema::IntervalUnit::DayTime,
        _ => true,
    }
}

pub fn cell(field: &Field, array: &dyn Array, row: usize) -> String {
    let mut out = String::new();
    write(field, array, row, &mut out);
    out
}

pub fn object(batch: &RecordBatch, row: usize) -> String {
    let mut out = String::new();
    write_object(batch.schema_ref().fields(), batch.columns(), row, &mut out);
    out
}

/// Adds a line for each of some rows from `first` on, and returns the index of the next.
pub fn write_lines(batch: &RecordBatch, first: usize, out: &mut Vec<u8>) -> usize {
    let (mut text, mut next) = (String::new(), first);
    while next < batch.num_rows() && text.len() < PIECE_BYTES {
        write_object(batch.schema_ref().fields(), batch.columns(), next, &mut text);
        text.push('\n');
        next += 1;
    }
    out.extend_from_slice(text.as_bytes());
    next
}

/// The lines of all the rows of some batches.
pub struct Lines<I> {
    batches: I,
    /// With the index of its next row.
    current: Option<(RecordBatch, usize)>,
    text: Cursor<Vec<u8>>,
}

impl<I> Lines<I> {
    pub fn new(batches: I) -> Self {
        Self { batches, current: None, text: Cursor::default() }
    }
}

impl<I: Iterator<Item = io::Result<RecordBatch>>> Read for Lines<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            let current = self.current.take().filter(|(batch, next)| *next < batch.num_rows());
            let next_batch = || Some(self.batches.next()?.map(|batch| (batch, 0)));
            let Some((batch, next)) = current.map(Ok).or_else(next_batch).transpose()? else { break };
            self.text = Cursor::default();
            let next = write_lines(&batch, next, self.text.get_mut());
            self.current = Some((batch, next));
        }
        self.text.read(buffer)
    }
}

pub fn nanos_in(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

/// It recurses as deep as the types are nested, so the plain types are left to another function.
fn write(field: &Field, array: &dyn Array, row: usize, out: &mut String) {
    match array.data_type() {
        kind if array.is_null(row) || *kind == DataType::Null => out.push_str("null"),
        DataType::Struct(fields) => write_object(fields, array.as_struct().columns(), row, out),
        DataType::List(item) => write_list(item, &array.as_list::<i32>().value(row), out),
        DataType::LargeList(item) => write_list(item, &array.as_list::<i64>().value(row), out),
        DataType::FixedSizeList(item, _) => write_list(item, &array.as_fixed_size_list().value(row), out),
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            write_each(['{', '}'], 0..entries.len(), out, |entry, out| {
                let key = cell(&entries.fields()[0], entries.column(0), entry);
                if key.starts_with('"') {
                    out.push_str(&key)
                } else {
                    string(&key, out)
                }
                out.push(':');
                write(&entries.fields()[1], entries.column(1), entry, out);
            });
        }
        DataType::Dictionary(..) => write(field, array.as_any_dictionary().values(), dictionary_key(array, row), out),
        _ => write_plain(field, array, row, out),
    }
}

fn dictionary_key(array: &dyn Array, row: usize) -> usize {
    downcast_dictionary_array!(array => array.key(row), _ => None)
        .expect("the cell is in a dictionary, and is not null")
}

fn write_object(fields: &Fields, columns: &[arrow_array::ArrayRef], row: usize, out: &mut String) {
    write_each(['{', '}'], 0..fields.len(), out, |column, out| {
        string(fields[column].name(), out);
        out.push(':');
        write(&fields[column], &columns[column], row, out);
    });
}

fn write_list(item: &Field, items: &dyn Array, out: &mut String) {
    write_each(['[', ']'], 0..items.len(), out, |index, out| write(item, items, index, out));
}

fn write_each([open, close]: [char; 2], indexes: Range<usize>, out: &mut String, write: impl Fn(usize, &mut String)) {
    out.push(open);
    for index in indexes {
        out.extend((index > 0).then_some(','));
        write(index, out);
    }
    out.push(close);
}

#[inline(never)]
fn write_plain(field: &Field, array: &dyn Array, row: usize, out: &mut String) {
    macro_rules! value {
        ($type:ty) => {
            array.as_primitive::<$type>().value(row)
        };
    }
    let extension = field.metadata().get(EXTENSION).map(String::as_str);
    let decimal =
        |bytes: &[u8], scale: i8| typed::decimal(bytes, scale.into()).expect("Arrow's decimals are within the bounds");
    let written = match array.data_type() {
        DataType::Boolean => write!(out, "{}", array.as_boolean().value(row)),
        DataType::Float16 => single(value!(Float16Type).to_f32(), out),
        DataType::Float32 => single(value!(Float32Type), out),
        DataType::Float64 => double(value!(Float64Type), out),
        &DataType::Decimal32(_, scale) => out.write_str(&decimal(&value!(Decimal32Type).to_be_bytes(), scale)),
        &DataType::Decimal64(_, scale) => out.write_str(&decimal(&value!(Decimal64Type).to_be_bytes(), scale)),
        &DataType::Decimal128(_, scale) => out.write_str(&decimal(&value!(Decimal128Type).to_be_bytes(), scale)),
        &DataType::Decimal256(_, scale) => out.write_str(&decimal(&value!(Decimal256Type).to_be_bytes(), scale)),
        DataType::Date32 => write!(out, "{}", typed::date(value!(Date32Type))),
        DataType::Date64 => {
            let days = value!(Date64Type).div_euclid(NANOS_IN_A_DAY / 1_000_000);
            write!(out, "{}", typed::date(days.clamp(i32::MIN.into(), i32::MAX.into()) as i32))
        }
        DataType::Timestamp(unit, zone) => {
            write!(out, "{}", typed::timestamp(instants(array, unit).value(row), nanos_in(unit), zone.is_some()))
        }
        DataType::Time32(unit @ TimeUnit::Second) => time_of_day(value!(Time32SecondType).into(), unit, out),
        DataType::Time32(unit) => time_of_day(value!(Time32MillisecondType).into(), unit, out),
        DataType::Time64(unit @ TimeUnit::Microsecond) => time_of_day(value!(Time64MicrosecondType), unit, out),
        DataType::Time64(unit) => time_of_day(value!(Time64NanosecondType), unit, out),
        DataType::Interval(_) => {
            let interval = value!(IntervalDayTimeType);
            write!(out, "\"{} days {} ms\"", interval.days, interval.milliseconds)
        }
        DataType::Utf8 => return text(array.as_string::<i32>().value(row), extension, out),
        DataType::LargeUtf8 => return text(array.as_string::<i64>().value(row), extension, out),
        DataType::Utf8View => return text(array.as_string_view().value(row), extension, out),
        DataType::Binary => bytes(array.as_binary::<i32>().value(row), extension, out),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().value(row), extension, out),
        DataType::BinaryView => bytes(array.as_binary_view().value(row), extension, out),
        DataType::FixedSizeBinary(_) => bytes(array.as_fixed_size_binary().value(row), extension, out),
        _ => {
            downcast_integer_array!(array => write!(out, "{}", array.value(row)), kind => unreachable!("{kind} is refused"))
        }
    };
    written.expect("a string takes any text");
}

fn string(text: &str, out: &mut String) {
    out.push_str(&serde_json::Value::from(text).to_string());
}

/// What claims to be JSON and is not stays text.
fn text(text: &str, extension: Option<&str>, out: &mut String) {
    match (extension == Some(JSON)).then(|| serde_json::from_str::<&RawValue>(text)) {
        Some(Ok(json)) => out.push_str(&json_text::compact(json.get())),
        _ => string(text, out),
    }
}

fn bytes(bytes: &[u8], extension: Option<&str>, out: &mut String) -> std::fmt::Result {
    match extension {
        Some(UUID) if let Ok(bytes) = bytes.try_into() => {
            let hex = format!("{:032x}", u128::from_be_bytes(bytes));
            return write!(out, "\"{}-{}-{}-{}-{}\"", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]);
        }
        Some(TEXT) if let Ok(text) = str::from_utf8(bytes) => string(text, out),
        _ => string(&bytes.escape_ascii().to_string(), out),
    }
    Ok(())
}

fn time_of_day(units: i64, unit: &TimeUnit, out: &mut String) -> std::fmt::Result {
    let nanos = units.saturating_mul(nanos_in(unit));
    match Time::midnight().checked_add(SignedDuration::from_nanos(nanos)) {
        Ok(time) => write!(out, "\"{time}\""),
        Err(_) if nanos == NANOS_IN_A_DAY => out.write_str("\"24:00:00\""),
        Err(_) => write!(out, "{units}"),
    }
}

/// JSON has no numbers that are not finite, but their names are read as numbers.
fn double(value: f64, out: &mut String) -> std::fmt::Result {
    let number = Number::from(value);
    if value.is_finite() { write!(out, "{number}") } else { write!(out, "\"{number}\"") }
}

/// Its shortest decimal form is what was meant: 0.1, and not 0.10000000149.
fn single(value: f32, out: &mut String) -> std::fmt::Result {
    if value.is_finite() { write!(out, "{}", value + 0.0) } else { double(value.into(), out) }
}

/// The numbers in a column of timestamps.
pub fn instants(array: &dyn Array, unit: &TimeUnit) -> Int64Array {
    match unit {
        TimeUnit::Second => array.as_primitive::<TimestampSecondType>().reinterpret_cast(),
        TimeUnit::Millisecond => array.as_primitive::<TimestampMillisecondType>().reinterpret_cast(),
        TimeUnit::Microsecond => array.as_primitive::<TimestampMicrosecondType>().reinterpret_cast(),
        TimeUnit::Nanosecond => array.as_primitive::<TimestampNanosecondType>().reinterpret_cast(),
    }
}

//! One leaf column of a row group, and what its values mean.

use std::io::{self, Write};

use jiff::SignedDuration;
use jiff::civil::Time;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;
use recant_operators::Number;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::input::value::quoted;
use crate::input::{json, typed};

type Json = Vec<u8>;

/// A batch has an entry for each value, and one for each null or empty list on the way to the column.
pub struct Leaf {
    name: String,
    values: Box<dyn Values>,
    /// Either is empty if all of its levels are 0.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    entry: usize,
    value: usize,
}

impl Leaf {
    pub fn new(column: &ColumnDescriptor, reader: ColumnReader) -> Self {
        let (name, values) = (quoted(&column.path().string()), values(Meaning::of(column), reader));
        Self { name, values, definitions: Vec::new(), repetitions: Vec::new(), entry: 0, value: 0 }
    }

    /// Starts on a new batch.
    pub fn decode(&mut self, rows: usize) -> Result<()> {
        (self.entry, self.value) = (0, 0);
        self.definitions.clear();
        self.repetitions.clear();
        match self.values.decode(rows, &mut self.definitions, &mut self.repetitions)? == rows {
            true => Ok(()),
            false => Err(ParquetError::General(format!("column {} has too few rows", self.name))),
        }
    }

    pub fn definition(&self) -> i16 {
        self.definitions.get(self.entry).copied().unwrap_or(0)
    }

    pub fn repetition(&self) -> i16 {
        self.repetitions.get(self.entry).copied().unwrap_or(0)
    }

    pub fn skip(&mut self) {
        self.entry += 1;
    }

    pub fn write(&mut self, json: &mut Json) -> Result<()> {
        (self.entry, self.value) = (self.entry + 1, self.value + 1);
        let written = self.values.write(self.value - 1, json);
        written.map_err(|error| ParquetError::General(format!("column {}: {error}", self.name)))
    }
}

trait Values {
    /// Returns the number of rows decoded.
    fn decode(&mut self, rows: usize, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize>;

    fn write(&self, index: usize, json: &mut Json) -> io::Result<()>;
}

struct Typed<T: DataType, W> {
    reader: ColumnReaderImpl<T>,
    batch: Vec<T::T>,
    write: W,
}

impl<T: DataType, W: Fn(&T::T, &mut Json) -> io::Result<()>> Values for Typed<T, W> {
    fn decode(&mut self, rows: usize, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize> {
        self.batch.clear();
        Ok(self.reader.read_records(rows, Some(definitions), Some(repetitions), &mut self.batch)?.0)
    }

    fn write(&self, index: usize, json: &mut Json) -> io::Result<()> {
        (self.write)(self.batch.get(index).ok_or_else(|| io::Error::other("too few values"))?, json)
    }
}

fn values(meaning: Meaning, reader: ColumnReader) -> Box<dyn Values> {
    fn boxed<T: DataType>(
        reader: ColumnReaderImpl<T>,
        write: impl Fn(&T::T, &mut Json) -> io::Result<()> + 'static,
    ) -> Box<dyn Values> {
        Box::new(Typed { reader, batch: Vec::new(), write })
    }
    match reader {
        ColumnReader::BoolColumnReader(reader) => boxed(reader, plain),
        ColumnReader::Int32ColumnReader(reader) => boxed(reader, move |&value, json| match meaning {
            Meaning::Unsigned => plain(&value.cast_unsigned(), json),
            Meaning::Date => write!(json, "{}", typed::date(value)),
            _ => meaning.integer(value.into(), json),
        }),
        ColumnReader::Int64ColumnReader(reader) => boxed(reader, move |&value, json| meaning.integer(value, json)),
        ColumnReader::Int96ColumnReader(reader) => boxed(reader, |value, json| {
            // Nanoseconds wrap outside the years 1677 to 2262, but their difference does not.
            let nanos = value.to_nanos().wrapping_sub(value.to_seconds().wrapping_mul(1_000_000_000));
            write!(json, "{}", typed::instant(value.to_seconds(), nanos as i32, true))
        }),
        ColumnReader::FloatColumnReader(reader) => boxed(reader, |&value, json| single(value, json)),
        ColumnReader::DoubleColumnReader(reader) => boxed(reader, |&value, json| double(value, json)),
        ColumnReader::ByteArrayColumnReader(reader) => {
            boxed(reader, move |value, json| meaning.bytes(value.data(), json))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            boxed(reader, move |value, json| meaning.bytes(value.data(), json))
        }
    }
}

/// A `unit` is in nanoseconds.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: i32 },
    Half,
    Date,
    TimeOfDay { unit: i64 },
    Timestamp { unit: i64, is_utc: bool },
    Text,
    Json,
    Uuid,
}

impl Meaning {
    /// The crate derives a converted type from each logical type that has one. Older files have only the former.
    fn of(column: &ColumnDescriptor) -> Self {
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => {
                Self::Timestamp { unit: nanos(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(time)), _) => Self::TimeOfDay { unit: nanos(&time.unit) },
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Half,
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Timestamp { unit: 1_000_000, is_utc: true },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Timestamp { unit: 1_000, is_utc: true },
            (_, ConvertedType::TIME_MILLIS) => Self::TimeOfDay { unit: 1_000_000 },
            (_, ConvertedType::TIME_MICROS) => Self::TimeOfDay { unit: 1_000 },
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            (_, ConvertedType::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::UTF8 | ConvertedType::ENUM) => Self::Text,
            (_, ConvertedType::JSON) => Self::Json,
            _ => Self::Plain,
        }
    }

    fn integer(self, value: i64, json: &mut Json) -> io::Result<()> {
        match self {
            Self::Unsigned => plain(&value.cast_unsigned(), json),
            Self::Decimal { .. } => self.bytes(&value.to_be_bytes(), json),
            Self::Timestamp { unit, is_utc } => write!(json, "{}", typed::timestamp(value, unit, is_utc)),
            Self::TimeOfDay { unit } => {
                match Time::midnight().checked_add(SignedDuration::from_nanos(value.saturating_mul(unit))) {
                    Ok(time) => write!(json, "\"{time}\""),
                    Err(_) if value.checked_mul(unit) == Some(86_400_000_000_000) => plain("24:00:00", json),
                    Err(error) => Err(io::Error::other(error)),
                }
            }
            _ => plain(&value, json),
        }
    }

    fn bytes(self, bytes: &[u8], json: &mut Json) -> io::Result<()> {
        match (self, bytes) {
            (Self::Text, _) => plain(str::from_utf8(bytes).map_err(io::Error::other)?, json),
            (Self::Json, _) => {
                json.write_all(json::compact(serde_json::from_slice::<&RawValue>(bytes)?.get()).as_bytes())
            }
            (Self::Decimal { scale }, _) => {
                let digits =
                    typed::decimal(bytes, scale).ok_or_else(|| io::Error::other("a decimal is out of range"))?;
                json.write_all(digits.as_bytes())
            }
            (Self::Half, &[low, high]) => single(half(u16::from_le_bytes([low, high])), json),
            (Self::Uuid, _) if let Ok(bytes) = bytes.try_into() => {
                let hex = format!("{:032x}", u128::from_be_bytes(bytes));
                write!(json, "\"{}-{}-{}-{}-{}\"", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
            }
            _ => plain(&bytes.escape_ascii().to_string(), json),
        }
    }
}

fn plain(value: &(impl Serialize + ?Sized), json: &mut Json) -> io::Result<()> {
    Ok(serde_json::to_writer(json, value)?)
}

/// JSON has no numbers that are not finite, but their names are read as numbers.
fn double(value: f64, json: &mut Json) -> io::Result<()> {
    let number = Number::from(value);
    if value.is_finite() { write!(json, "{number}") } else { write!(json, "\"{number}\"") }
}

/// Its shortest decimal form is what was meant: 0.1, and not 0.10000000149.
fn single(value: f32, json: &mut Json) -> io::Result<()> {
    if value.is_finite() { write!(json, "{}", value + 0.0) } else { double(value.into(), json) }
}

fn half(bits: u16) -> f32 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f32::from(bits & 1023));
    let magnitude = match exponent {
        0 => libm::ldexpf(fraction, -24),
        31 if fraction == 0.0 => f32::INFINITY,
        31 => f32::NAN,
        _ => libm::ldexpf(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

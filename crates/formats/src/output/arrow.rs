//! Rows as Arrow batches, and as the two file formats that hold those.
//!
//! Each column gets the first type that its field allows and that holds all its cells without loss.

use std::io::{self, Write};
use std::iter;
use std::sync::Arc;

use arrow_array::types::{TimestampMicrosecondType, TimestampNanosecondType};
use arrow_array::*;
use arrow_ipc::writer::FileWriter;
use arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::civil::{Date, DateTime};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use recant_operators::Number;
use recant_plan::{Cell, Clock, EPOCH, Field, RowList, RowRef, TimeStyle, Type};

use super::Format;
use super::shown::Times;

const BATCH_ROWS: usize = 1 << 16;
/// Far below the 2 GiB of text that a batch's column can hold.
const BATCH_BYTES: usize = 64 << 20;
const DIGITS: u8 = 38;
const NANOS_IN_A_DAY: i128 = 86_400_000_000_000;

/// Each change once, with its diff as a last column. There is at least one batch.
pub fn changes<'r>(
    fields: &[Field],
    changes: impl Iterator<Item = (RowRef<'r>, isize)>,
    clock: &Clock,
    style: TimeStyle,
) -> Vec<RecordBatch> {
    let mut rows = RowList::default();
    for (row, diff) in changes {
        rows.push_with(1, |change| {
            change.push_cells(row);
            change.push_cell(&(diff as i64).into());
        });
    }
    Table::new(&[fields, &[Field::new("diff", Type::Integer)]].concat(), &rows, clock, style).batches().collect()
}

/// Some rows, and the types of their columns. A row is there as many times as its count says.
pub struct Table<'a> {
    rows: &'a RowList,
    columns: Vec<Column<'a>>,
    schema: SchemaRef,
}

impl<'a> Table<'a> {
    pub fn new(fields: &'a [Field], rows: &'a RowList, clock: &Clock, style: TimeStyle) -> Self {
        let times = Times { clock: clock.clone(), style };
        let mut columns: Vec<_> = fields.iter().map(|field| Column::new(field, times.clone())).collect();
        // The first pass finds the places of the decimals, and the second whether the largest then fit.
        for _ in 0..2 {
            rows.iter()
                .for_each(|(row, _)| row.cells().zip(&mut columns).for_each(|(cell, column)| column.admit(&cell)));
        }
        let fields =
            columns.iter().map(|column| arrow_schema::Field::new(&column.field.name, column.kind().clone(), true));
        Self { rows, schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())), columns }
    }

    /// There is at least one, so that the types show.
    pub fn batches(&self) -> impl Iterator<Item = RecordBatch> {
        let rows = self.rows.iter().flat_map(|(row, count)| iter::repeat_n(row, count.max(0).unsigned_abs()));
        let (mut rows, mut is_first) = (rows.peekable(), true);
        iter::from_fn(move || {
            let (mut taken, mut bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next_if(|_| taken.len() < BATCH_ROWS && bytes < BATCH_BYTES) {
                bytes += taken.push_mut(row).as_bytes().len();
            }
            (std::mem::take(&mut is_first) || !taken.is_empty()).then(|| self.batch(&taken))
        })
    }

    fn batch(&self, rows: &[RowRef]) -> RecordBatch {
        let mut cells = vec![Vec::with_capacity(rows.len()); self.columns.len()];
        rows.iter().for_each(|row| row.cells().zip(&mut cells).for_each(|(cell, column)| column.push(cell)));
        let arrays = self.columns.iter().zip(&cells).map(|(column, cells)| column.array(cells)).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options).expect("the arrays have these types")
    }

    pub(super) fn write(&self, format: Format, out: impl Write + Send) -> io::Result<()> {
        if format == Format::Parquet {
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let mut writer = ArrowWriter::try_new(out, self.schema.clone(), Some(properties))?;
            self.batches().try_for_each(|batch| writer.write(&batch))?;
            return Ok(writer.close().map(drop)?);
        }
        let written = FileWriter::try_new(out, &self.schema).and_then(|mut writer| {
            self.batches().try_for_each(|batch| writer.write(&batch))?;
            writer.finish()
        });
        written.map_err(|error| {
            if let arrow_schema::ArrowError::IoError(_, error) = error { error } else { io::Error::other(error) }
        })
    }
}

struct Column<'a> {
    field: &'a Field,
    times: Times,
    /// The types that hold every cell so far, with the best first. Text holds any.
    candidates: Vec<DataType>,
}

impl<'a> Column<'a> {
    fn new(field: &'a Field, times: Times) -> Self {
        use DataType::*;
        let instants = |zone: Option<&str>| {
            [TimeUnit::Microsecond, TimeUnit::Nanosecond].map(|unit| Timestamp(unit, zone.map(Into::into))).to_vec()
        };
        let is_dated = times.style == TimeStyle::Text;
        let mut candidates = match field.kind {
            Type::Time if is_dated && times.clock.unit().as_nanos() as i128 == NANOS_IN_A_DAY => vec![Date32],
            Type::Time | Type::Position if is_dated => instants(Some(times.clock.zone().iana_name().unwrap_or("UTC"))),
            Type::Text | Type::Json | Type::Document => Vec::new(),
            Type::Float => vec![Float64],
            Type::Decimal(scale) => vec![Decimal128(DIGITS, scale.clamp(0, DIGITS as i8)), Float64],
            Type::Boolean => vec![Boolean],
            Type::Date | Type::Day => vec![Date32],
            Type::Instant => instants(Some(times.clock.zone().iana_name().unwrap_or("UTC"))),
            Type::Timestamp => [instants(Some("UTC")), instants(None)].concat(),
            Type::Sketch(_) => vec![Binary],
            _ => vec![Int64, Decimal128(DIGITS, 0), Float64, Boolean],
        };
        candidates.push(Utf8);
        Self { field, times, candidates }
    }

    fn kind(&self) -> &DataType {
        &self.candidates[0]
    }

    fn admit(&mut self, cell: &Cell) {
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.retain_mut(|kind| match kind {
            _ if *cell == Cell::Null => true,
            DataType::Utf8 => true,
            DataType::Binary => cell.text().is_some_and(|text| BASE64_STANDARD.decode(text).is_ok()),
            // A decimal beside binary floats is rounded as they were. One in text may be a code.
            DataType::Float64 => {
                matches!(cell, Cell::Number(_)) || self.field.kind == Type::Float && self.number(cell).is_some()
            }
            DataType::Decimal128(_, scale) => {
                *scale = self.number(cell).and_then(places).map_or(*scale, |places| places.max(*scale));
                self.integer(cell, kind).is_some()
            }
            _ => self.integer(cell, kind).is_some(),
        });
        self.candidates = candidates;
    }

    /// Text is a number only if no other text in the column can be the same one, and nothing but zeros at its end is lost.
    fn number(&self, cell: &Cell) -> Option<Number> {
        let text = match cell {
            Cell::Number(number) => return Some(*number),
            Cell::Text(text) => text.as_str(),
            Cell::Json(json) => json,
            _ => return None,
        };
        let is_padded = !self.field.is_key && text.contains('.') && !text.ends_with('.');
        let short = if is_padded { text.trim_end_matches('0').trim_end_matches('.') } else { text };
        text.parse().ok().filter(|number: &Number| self.field.kind != Type::Any || number.to_string() == short)
    }

    /// The integer by which this type stores the cell, if it can.
    fn integer(&self, cell: &Cell, kind: &DataType) -> Option<i128> {
        let in_units = |nanos: i128, unit: i128| {
            Some(nanos / unit).filter(|&units| nanos % unit == 0 && i64::try_from(units).is_ok())
        };
        match kind {
            DataType::Int64 if cell.text().is_some_and(|text| text.contains('.')) => None,
            DataType::Int64 => self.number(cell)?.to_i64().map(Into::into),
            &DataType::Decimal128(_, scale) => {
                let (digits, exponent) = trimmed(self.number(cell)?)?;
                let scaled =
                    digits.checked_mul(10_i128.checked_pow((exponent + i32::from(scale)).try_into().ok()?)?)?;
                (scaled.unsigned_abs() < 10_u128.pow(DIGITS.into())).then_some(scaled)
            }
            DataType::Boolean => match cell {
                Cell::Text(text) if self.field.kind == Type::Boolean => text.parse::<bool>().ok().map(Into::into),
                Cell::Json(json) => json.parse::<bool>().ok().map(Into::into),
                _ => None,
            },
            DataType::Date32 => {
                let written = || {
                    Some(cell.text()?.parse::<Date>().ok()?.duration_since(EPOCH.date()).as_nanos() / NANOS_IN_A_DAY)
                };
                cell.integer().map(i128::from).or_else(written).filter(|&days| i32::try_from(days).is_ok())
            }
            DataType::Timestamp(unit, zone) => {
                in_units(self.nanos(cell, zone.is_some())?, if *unit == TimeUnit::Microsecond { 1000 } else { 1 })
            }
            _ => None,
        }
    }

    /// Since 1970. Text must be in UTC if the type `has_zone`, and name none otherwise.
    fn nanos(&self, cell: &Cell, has_zone: bool) -> Option<i128> {
        match (cell, self.field.kind) {
            (Cell::Number(time), Type::Time) => time.to_i128()?.checked_mul(self.times.clock.unit().as_nanos() as i128),
            (Cell::Number(position), Type::Position) => position.to_i128(),
            (Cell::Number(micros), Type::Instant) => micros.to_i128()?.checked_mul(1000),
            (Cell::Text(text), _) => {
                let civil: DateTime = if has_zone { text.strip_suffix('Z')? } else { text }.parse().ok()?;
                (civil.to_string() == text.trim_end_matches('Z')).then(|| civil.duration_since(EPOCH).as_nanos())
            }
            _ => None,
        }
    }

    fn array(&self, cells: &[Cell]) -> ArrayRef {
        let integers = cells.iter().map(|cell| self.integer(cell, self.kind()));
        let narrow = || integers.clone().map(|it| it.map(|it| it as i64)).collect::<Int64Array>();
        match self.kind().clone() {
            DataType::Int64 => Arc::new(narrow()),
            kind @ DataType::Decimal128(..) => Arc::new(integers.collect::<Decimal128Array>().with_data_type(kind)),
            DataType::Boolean => Arc::new(integers.map(|it| it.map(|it| it == 1)).collect::<BooleanArray>()),
            DataType::Date32 => Arc::new(integers.map(|it| it.map(|it| it as i32)).collect::<Date32Array>()),
            DataType::Timestamp(TimeUnit::Microsecond, zone) => {
                Arc::new(narrow().reinterpret_cast::<TimestampMicrosecondType>().with_timezone_opt(zone))
            }
            DataType::Timestamp(_, zone) => {
                Arc::new(narrow().reinterpret_cast::<TimestampNanosecondType>().with_timezone_opt(zone))
            }
            DataType::Float64 => {
                Arc::new(cells.iter().map(|cell| self.number(cell).map(Number::to_f64)).collect::<Float64Array>())
            }
            DataType::Binary => {
                Arc::new(cells.iter().map(|cell| BASE64_STANDARD.decode(cell.text()?).ok()).collect::<BinaryArray>())
            }
            _ => Arc::new(StringArray::from_iter(cells.iter().map(|cell| {
                match self.times.shown(cell.clone(), self.field.kind) {
                    Cell::Null => None,
                    Cell::Text(text) => Some(text.into()),
                    Cell::Number(number) => Some(number.to_string()),
                    other => Some(other.json().to_string()),
                }
            }))),
        }
    }
}

/// The digits of a decimal without the zeros at their end, and the exponent.
fn trimmed(number: Number) -> Option<(i128, i32)> {
    let (mut digits, mut exponent) = number.to_decimal()?;
    while exponent < 0 && digits % 10 == 0 {
        (digits, exponent) = (digits / 10, exponent + 1);
    }
    Some((digits, exponent))
}

fn places(number: Number) -> Option<i8> {
    i8::try_from(-trimmed(number)?.1).ok().filter(|&places| places <= DIGITS as i8)
}

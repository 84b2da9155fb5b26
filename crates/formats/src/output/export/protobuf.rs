//! Rows as length-delimited `recant.v1.ResultRow` messages.

use super::sample::sketch_bytes;
use super::{Encode, Entry, Shape};
use crate::export::v1::value::Kind;
use crate::export::v1::{self, Message, SketchKind, TimeUnit};
use recant_operators::Window;
use recant_plan::{self as plan, Cell, Error, Field, Result, Type};

#[derive(Clone)]
pub struct Protobuf {
    /// Filled anew for each row, around the names that stay.
    row: v1::ResultRow,
    unit: TimeUnit,
    /// How many of those make one of the job's. The schema has no days.
    scale: i64,
}

impl Protobuf {
    pub fn new(shape: &Shape) -> Self {
        let mut row = v1::ResultRow::default();
        for name in &shape.key_names() {
            row.keys.push_mut(v1::Key::default()).name.clone_from(name);
        }
        for column in shape.schema.value_fields() {
            row.values.push_mut(v1::NamedValue::default()).name.clone_from(&column.name);
        }
        let (unit, scale) = match shape.nanos_per_unit() {
            1 => (TimeUnit::Nanoseconds, 1),
            1_000 => (TimeUnit::Microseconds, 1),
            1_000_000 => (TimeUnit::Milliseconds, 1),
            nanos => (TimeUnit::Seconds, nanos / 1_000_000_000),
        };
        Self { row, unit, scale }
    }

    /// `change` is the epoch and the diff, in a change log.
    pub fn row(&mut self, shape: &Shape, cells: &[Cell], change: Option<[i64; 2]>) -> Result<&v1::ResultRow> {
        let (row, (keys, window, values)) = (&mut self.row, shape.schema.split(cells));
        (row.epoch, row.diff) = change.map_or((None, 1), |[epoch, diff]| (Some(epoch), diff));
        let scaled = |time: i64| time.saturating_mul(self.scale);
        row.window =
            window.map(|it| v1::Window::new(Window { start: scaled(it.start), end: scaled(it.end) }, self.unit));
        for (key, cell) in row.keys.iter_mut().zip(keys) {
            key.text = cell.text().map(Into::into);
        }
        for ((named, column), cell) in row.values.iter_mut().zip(shape.schema.value_fields()).zip(values) {
            named.value = Some(value(column, cell)?.into());
        }
        Ok(row)
    }
}

impl Encode for Protobuf {
    fn entry(&mut self, shape: &Shape, entry: Entry, out: &mut Vec<u8>) -> Result<()> {
        let row = self.row(shape, entry.cells, entry.change)?;
        row.encode_length_delimited(out).map_err(|error| Error::Run(error.to_string()))
    }
}

fn value(column: &Field, cell: &Cell) -> Result<Kind> {
    let text = match cell {
        Cell::Null => return Ok(Kind::Null(v1::Null::default())),
        Cell::Number(number) => return Ok(Kind::Number((*number).into())),
        Cell::Json(json) => return Ok(Kind::Json(json.to_string())),
        Cell::Document(document) => return Ok(Kind::Json(document.to_string())),
        Cell::Text(text) => text.as_str(),
    };
    let kind = match column.kind {
        Type::Sketch(plan::SketchKind::DdSketch) => SketchKind::Ddsketch,
        Type::Sketch(plan::SketchKind::HyperLogLog) => SketchKind::Hyperloglog,
        Type::Sketch(plan::SketchKind::HdrHistogram) => SketchKind::HdrHistogram,
        Type::Sketch(plan::SketchKind::TDigest) => SketchKind::Tdigest,
        _ => return Ok(Kind::Text(text.into())),
    };
    Ok(Kind::Sketch(v1::Sketch::new(kind, sketch_bytes(column, text)?)))
}

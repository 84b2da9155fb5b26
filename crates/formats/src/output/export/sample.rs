//! What metrics can carry of a row: numbers and DDSketches.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use recant_operators::Number;
use recant_operators::sketch::DdSketch;

use super::Shape;
use crate::export::ExportError;
use crate::output::Format;
use recant_plan::{Cell, Field, SketchKind, Type};
use recant_plan::{Error, Result};

pub enum Sample {
    Gauge(Number),
    Histogram(DdSketch),
}

pub fn is_metric(kind: Type) -> bool {
    kind.is_number() || kind == Type::Sketch(SketchKind::DdSketch)
}

/// Refuses a job that metrics cannot carry whole.
pub fn check(shape: &Shape, format: Format) -> Result<()> {
    if shape.is_change_log {
        return Err(Error::Usage(format!(
            "--output {format} cannot take a value back, as --emit changes must; use --emit result or closed, or \
             --output protobuf"
        )));
    }
    for Field { name, kind, .. } in shape.schema.value_fields() {
        let mend = match kind {
            _ if is_metric(*kind) => continue,
            Type::Sketch(SketchKind::HyperLogLog) => "ask for distinct:COL instead",
            Type::Sketch(_) => "ask for ddsketch:COL instead",
            _ => "leave it out",
        };
        return Err(Error::Usage(format!(
            "--output {format} cannot carry the column {name:?}; {mend}, or use --output protobuf"
        )));
    }
    Ok(())
}

impl Sample {
    /// `None` for a null.
    pub fn of(column: &Field, cell: &Cell) -> Result<Option<Self>> {
        Ok(Some(match cell {
            Cell::Null => return Ok(None),
            Cell::Number(number) => Self::Gauge(*number),
            Cell::Text(text) if column.kind == Type::Sketch(SketchKind::DdSketch) => {
                let sketch = DdSketch::from_bytes(&sketch_bytes(column, text)?);
                Self::Histogram(sketch.map_err(|error| failure(column, error))?)
            }
            other => return Err(failure(column, format!("{} is no number; use --output protobuf", other.json()))),
        }))
    }
}

pub fn sketch_bytes(column: &Field, text: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|error| failure(column, error))
}

pub fn refused(column: &Field, error: ExportError) -> Error {
    match error {
        ExportError::TooFine => Error::Usage(format!("{error}; raise --accuracy, or use --output prometheus")),
        _ => failure(column, format!("{error}; run without --trust-diffs to find the unmatched retraction")),
    }
}

fn failure(column: &Field, reason: impl Display) -> Error {
    Error::Run(format!("the output column {:?}: {reason}", column.name))
}

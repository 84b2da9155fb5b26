//! What metrics can carry of a record: numbers and DDSketches.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use recant_operators::Number;
use recant_operators::sketch::DdSketch;

use super::Shape;
use crate::error::{Error, Result};
use crate::export::ExportError;
use crate::output::{Column, Format, Role};
use crate::row::Cell;

pub enum Sample {
    Gauge(Number),
    Histogram(DdSketch),
}

/// Refuses a job that metrics cannot carry whole.
pub fn check(shape: &Shape, format: Format) -> Result<()> {
    if shape.is_change_log {
        return Err(Error::Usage(format!(
            "--output {format} cannot take a value back, as --emit changes must; use --emit result or closed, or \
             --output protobuf"
        )));
    }
    for Column { name, role } in &shape.measures {
        let mend = match role {
            Role::Plain | Role::Float | Role::DdSketch => continue,
            Role::Json | Role::Position | Role::Time => "leave it out",
            Role::HyperLogLog => "ask for distinct:COL instead",
            Role::HdrHistogram | Role::TDigest => "ask for ddsketch:COL instead",
        };
        return Err(Error::Usage(format!(
            "--output {format} cannot carry the column {name:?}; {mend}, or use --output protobuf"
        )));
    }
    Ok(())
}

impl Sample {
    /// `None` for a null.
    pub fn of(column: &Column, cell: &Cell) -> Result<Option<Self>> {
        Ok(Some(match cell {
            Cell::Null => return Ok(None),
            Cell::Number(number) => Self::Gauge(*number),
            Cell::Text(text) if column.role == Role::DdSketch => {
                let sketch = DdSketch::from_bytes(&sketch_bytes(column, text)?);
                Self::Histogram(sketch.map_err(|error| failure(column, error))?)
            }
            other => return Err(failure(column, format!("{} is no number; use --output protobuf", other.json()))),
        }))
    }
}

pub fn sketch_bytes(column: &Column, text: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|error| failure(column, error))
}

pub fn refused(column: &Column, error: ExportError) -> Error {
    match error {
        ExportError::TooFine => Error::Usage(format!("{error}; raise --accuracy, or use --output prometheus")),
        _ => failure(column, format!("{error}; run without --trust-diffs to find the unmatched retraction")),
    }
}

fn failure(column: &Column, reason: impl Display) -> Error {
    Error::Run(format!("the output column {:?}: {reason}", column.name))
}

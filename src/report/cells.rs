//! The cells of a result's rows, some of which are JSON.

use crate::{Number, Numeric};
use recant_plan::Cell;
use serde::Deserialize;

pub fn float(cell: &Cell) -> Option<f64> {
    cell.number().map(Number::to_f64)
}

pub fn parse<'a, T: Deserialize<'a>>(cell: &'a Cell) -> Option<T> {
    if let Cell::Json(json) = cell { serde_json::from_str(json).ok() } else { None }
}

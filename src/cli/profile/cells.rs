//! The cells of a profile's records, some of which are JSON.

use std::fmt::Display;

use recant::{Number, Numeric};
use recant_formats::row::{Cell, Key};
use serde::Deserialize;

pub fn key(paths: &[&str]) -> Key {
    let mut key = Key::default();
    paths.iter().for_each(|path| key.push(Some(path)));
    key
}

pub fn paths(key: &Key) -> impl Iterator<Item = String> {
    key.cells().filter_map(|cell| if let Cell::Text(path) = cell { Some(path.into()) } else { None })
}

pub fn number(number: impl Into<Number>) -> Cell {
    Cell::Number(number.into())
}

pub fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

/// Of items that print as JSON.
pub fn array(items: impl IntoIterator<Item = impl Display>) -> Cell {
    Cell::Json(format!("[{}]", joined(items)).into())
}

pub fn float(cell: &Cell) -> Option<f64> {
    cell.number().map(Number::to_f64)
}

pub fn parse<'a, T: Deserialize<'a>>(cell: &'a Cell) -> Option<T> {
    if let Cell::Json(json) = cell { serde_json::from_str(json).ok() } else { None }
}

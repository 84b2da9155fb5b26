//! One value of a row.

use std::fmt;

use compact_str::CompactString;
use recant_operators::document::Document;
use recant_operators::{Item, Number, Numeric, Value, ValueKind};
use serde::{Deserialize, Serialize};

/// Its serialized form is part of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Cell {
    Null,
    Number(Number),
    Text(CompactString),
    /// A boolean, an array or an object, as compact JSON.
    Json(Box<str>),
    /// A whole record, parsed.
    Document(Document),
}

impl Cell {
    #[inline]
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub fn integer(&self) -> Option<i64> {
        self.number()?.to_i64()
    }

    /// The cell as JSON, which has NaN and the infinities only as strings.
    pub fn json(&self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::Null => f.write_str("null"),
            Self::Number(number) if number.is_finite() => write!(f, "{number}"),
            Self::Number(number) => write!(f, "\"{number}\""),
            Self::Json(json) => f.write_str(json),
            Self::Document(document) => write!(f, "{document}"),
            Self::Text(text) => f.write_str(&serde_json::to_string(text).map_err(|_| fmt::Error)?),
        })
    }
}

impl From<i64> for Cell {
    #[inline]
    fn from(integer: i64) -> Self {
        Self::Number(integer.into())
    }
}

impl From<f64> for Cell {
    fn from(float: f64) -> Self {
        Self::Number(float.into())
    }
}

impl From<bool> for Cell {
    fn from(boolean: bool) -> Self {
        Self::Json(if boolean { "true" } else { "false" }.into())
    }
}

impl From<&str> for Cell {
    #[inline]
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Option<Number>> for Cell {
    fn from(number: Option<Number>) -> Self {
        number.map_or(Self::Null, Self::Number)
    }
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Self {
        match (value.as_number(), value.as_text()) {
            (Some(number), _) => Self::Number(number),
            (_, Some(text)) => Self::Text(text.into()),
            _ if value.kind() == ValueKind::Null => Self::Null,
            _ => Self::Json(value.to_string().into()),
        }
    }
}

/// For a cell that was made from a value, whose JSON therefore reads back.
impl From<&Cell> for Value {
    fn from(cell: &Cell) -> Self {
        match cell {
            Cell::Null => Self::NULL,
            Cell::Number(number) => (*number).into(),
            Cell::Text(text) => text.as_str().into(),
            Cell::Json(json) => json.parse().unwrap_or_default(),
            Cell::Document(document) => document.to_string().parse().unwrap_or_default(),
        }
    }
}

impl Numeric for Cell {
    #[inline]
    fn number(&self) -> Option<Number> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl Item for Cell {
    #[inline]
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        match self {
            Self::Null => read(&[]),
            Self::Number(number) => number.with_bytes(read),
            Self::Text(text) => read(text.as_bytes()),
            Self::Json(json) => read(json.as_bytes()),
            Self::Document(document) => read(document.to_string().as_bytes()),
        }
    }
}

//! The ways in which a source reads a column. A cell's value depends on that cell and its kind alone.

use std::fmt;

use recant_operators::canon::Arrays;
use serde::{Deserialize, Serialize};

use crate::names::word;
use crate::schema::{Field, Type};

/// This is part of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// Canonical text, or null: `41`, ` 41` and `41.0` are one key.
    Key,
    /// A number or null.
    Number,
    /// The event time, in the source's unit. It is never null.
    Time,
    /// An integer of 64 bits, never null.
    Integer,
    /// A number that an HDR histogram can hold, or null.
    Magnitude,
    /// Something to count or tell apart: a key, except that `NA` is null if the column is also read as a time.
    Item,
    /// To be passed on as it was written. JSON keeps its type.
    AsTyped,
    /// The name of a row: a key that is never null, except that a JSON number stays a number.
    Id,
    /// Any JSON value. A CSV cell is a number or null in any of their spellings, or else JSON text.
    Nested,
    /// A place in a sequence: a number as it is, or a time that is text as nanoseconds since 1970.
    Position,
    /// As [`Self::Position`], but a null is a null cell and not a bad row.
    PositionOrNull,
    /// What orders the rows at one position: null, a number, a time as nanoseconds, or else canonical text.
    Rank,
    /// The row's number, counted from 0 over all files. It reads no column.
    RowNumber,
    /// A value of one of SQL's types. One that the type does not hold makes a bad row, and is never rounded.
    Typed { kind: Type, is_required: bool },
    /// The record as a document. A CSV record becomes an object.
    Document(DocumentPart),
    /// The record as canonical text (RFC 8785), or the hash of that.
    Canonical { nfc: bool, arrays: Arrays, is_hashed: bool },
}

/// Which part of a record is its document. The columns of the diff and the epoch never are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DocumentPart {
    #[default]
    Whole,
    Without(String),
    /// This column's value, which is null if a record lacks it.
    Only(String),
}

impl Kind {
    /// Whether it reads the whole record.
    pub fn is_document(&self) -> bool {
        matches!(self, Self::Document(_) | Self::Canonical { .. })
    }

    /// Whether it reads the column that it is named after.
    pub fn reads_column(&self) -> bool {
        !self.is_document() && *self != Self::RowNumber
    }

    /// Whether `NA` and its like are null, and a decimal mark matters.
    pub fn is_numeric(&self) -> bool {
        use Kind::*;
        matches!(self, Number | Time | Integer | Magnitude | Nested | Position | PositionOrNull)
            || matches!(self, Typed { kind, .. } if *kind != Type::Text)
    }

    /// `found` is the type that the input gives the column, if any.
    pub(super) fn field(&self, name: &str, found: Option<Type>) -> Field {
        let number = found.filter(|found| found.is_number());
        let kind = match self {
            Self::Key | Self::Item => return Field::key(name, found.unwrap_or(Type::Any)),
            Self::AsTyped | Self::Id => found.unwrap_or(Type::Any),
            Self::Number => number.unwrap_or(Type::Number),
            Self::Nested => number.unwrap_or(Type::Any),
            Self::Time => Type::Time,
            Self::Typed { kind, .. } => *kind,
            Self::Integer | Self::Magnitude | Self::RowNumber => Type::Integer,
            Self::Position | Self::PositionOrNull => Type::Position,
            Self::Rank => Type::Any,
            Self::Canonical { is_hashed: true, .. } => Type::Text,
            Self::Canonical { .. } => Type::Json,
            Self::Document(_) => Type::Document,
        };
        Field::new(name, kind)
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match &self.kind {
            Kind::Key => "key",
            Kind::Number => "number",
            Kind::Time => "time",
            Kind::Integer => "integer",
            Kind::Magnitude => "magnitude",
            Kind::Item => "item",
            Kind::AsTyped => "as typed",
            Kind::Id => "id",
            Kind::Nested => "nested",
            Kind::Position => "position",
            Kind::PositionOrNull => "position or null",
            Kind::Rank => "rank",
            Kind::Typed { kind, is_required } => {
                return write!(f, "{} {kind}{}", word(&self.name), if *is_required { " NOT NULL" } else { "" });
            }
            Kind::RowNumber => return f.write_str("row number"),
            Kind::Document(DocumentPart::Whole) => return f.write_str("document"),
            Kind::Document(DocumentPart::Without(column)) => return write!(f, "document without {}", word(column)),
            Kind::Document(DocumentPart::Only(column)) => return write!(f, "document in {}", word(column)),
            Kind::Canonical { nfc, arrays, is_hashed } => {
                let arrays = match arrays {
                    Arrays::Set => " with sets",
                    Arrays::Multiset => " with multisets",
                    _ => "",
                };
                let (what, nfc) = (if *is_hashed { "hash" } else { "text" }, if *nfc { " in NFC" } else { "" });
                return write!(f, "canonical {what}{nfc}{arrays}");
            }
        };
        write!(f, "{} {kind}", word(&self.name))
    }
}

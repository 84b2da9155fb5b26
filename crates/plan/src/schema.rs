//! The columns of a plan's output, and what they hold.

use std::collections::HashSet;
use std::fmt;

use recant_operators::Window;

use crate::data::cell::Cell;
use crate::error::{Error, Result};
use crate::names::same_name;

/// It decides how a column is printed and which Arrow type it has. It never changes a cell's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Type {
    /// Whatever the input had.
    Any,
    Text,
    /// Integers, decimals or floats.
    Number,
    Integer,
    /// With so many places.
    Decimal(i8),
    /// Numbers that are whole only by chance, such as a mean. They are printed with a point.
    Float,
    Boolean,
    /// ISO 8601 text, from a column that had this type.
    Date,
    Timestamp,
    /// An event time, in its unit.
    Time,
    /// A place in a sequence: a number, which is nanoseconds since 1970 if the input had times as text.
    Position,
    Json,
    /// A whole record, parsed.
    Document,
    /// A sketch's bytes, as base64 text.
    Sketch(SketchKind),
    /// SQL's date, as days since 1970.
    Day,
    /// SQL's timestamp, as microseconds since 1970.
    Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum SketchKind {
    DdSketch,
    HyperLogLog,
    HdrHistogram,
    TDigest,
}

impl Type {
    pub fn is_number(self) -> bool {
        self.is_time() || matches!(self, Self::Number | Self::Decimal(_) | Self::Float | Self::Position)
    }

    /// Whether its cells can be event times.
    pub fn is_time(self) -> bool {
        matches!(self, Self::Time | Self::Integer | Self::Day | Self::Instant)
    }
}

/// As SQL declares it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Integer => "BIGINT",
            Self::Decimal(scale) => return write!(f, "DECIMAL(38, {scale})"),
            Self::Float | Self::Number => "DOUBLE",
            Self::Boolean => "BOOLEAN",
            Self::Date | Self::Day => "DATE",
            Self::Timestamp | Self::Time | Self::Position | Self::Instant => "TIMESTAMP",
            Self::Json | Self::Document => "JSON",
            Self::Any | Self::Text | Self::Sketch(_) => "TEXT",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub kind: Type,
    /// Whether its cells are canonical text whatever its type, so that they match those of any other key.
    pub is_key: bool,
}

impl Field {
    pub fn new(name: &str, kind: Type) -> Self {
        Self { name: name.to_owned(), kind, is_key: false }
    }

    pub fn key(name: &str, kind: Type) -> Self {
        Self { is_key: true, ..Self::new(name, kind) }
    }

    pub fn all(kind: Type, names: &[&str]) -> Vec<Self> {
        names.iter().map(|name| Self::new(name, kind)).collect()
    }

    pub fn has_numbers(&self) -> bool {
        self.kind.is_number() && !self.is_key
    }
}

/// The columns are the keys, then the bounds of a window if there is one, and then the values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema {
    pub fields: Vec<Field>,
    /// How many columns are keys.
    pub keys: usize,
    /// How many are bounds: none, the start, or the start and the end.
    pub bounds: usize,
}

impl Schema {
    pub fn new(keys: Vec<Field>, bounds: usize, values: Vec<Field>) -> Self {
        let (count, window) = (keys.len(), Field::all(Type::Time, &["window_start", "window_end"][..bounds]));
        Self { fields: [keys, window, values].concat(), keys: count, bounds }
    }

    /// One with no keys and no window.
    pub fn of(values: Vec<Field>) -> Self {
        Self::new(Vec::new(), 0, values)
    }

    pub fn key_fields(&self) -> &[Field] {
        &self.fields[..self.keys]
    }

    pub fn value_fields(&self) -> &[Field] {
        &self.fields[self.keys + self.bounds..]
    }

    /// A row's keys, its window if that has both its bounds, and its values.
    pub fn split<'a>(&self, cells: &'a [Cell]) -> (&'a [Cell], Option<Window>, &'a [Cell]) {
        let window = match &cells[self.keys..][..self.bounds] {
            [start, end] => start.integer().zip(end.integer()).map(|(start, end)| Window { start, end }),
            _ => None,
        };
        (&cells[..self.keys], window, &cells[self.keys + self.bounds..])
    }

    /// The indexes of the columns with this name, whatever its case. A source may read one column in several ways.
    pub fn positions(&self, name: &str) -> Result<Vec<usize>> {
        let found: Vec<_> = (0..self.fields.len()).filter(|&at| same_name(&self.fields[at].name, name)).collect();
        if found.is_empty() {
            let names: Vec<_> = self.fields.iter().map(|field| &field.name).collect();
            return Err(Error::Usage(format!("there is no column {name:?} among {names:?}")));
        }
        Ok(found)
    }

    /// The columns of an output, which in a change log begin with `epoch` and `diff`. No two may have one name.
    pub fn output_fields(&self, is_change_log: bool) -> Result<Vec<Field>> {
        let lead = Field::all(Type::Integer, if is_change_log { &["epoch", "diff"] } else { &[] });
        let (fields, mut seen) = ([lead, self.fields.clone()].concat(), HashSet::new());
        match fields.iter().find(|field| !seen.insert(field.name.clone())) {
            Some(twice) => Err(Error::Usage(format!("the output would have two columns named {:?}", twice.name))),
            None => Ok(fields),
        }
    }

    pub(crate) fn pick(&self, columns: &[usize]) -> Result<Vec<Field>> {
        columns.iter().map(|&column| self.field(column).cloned()).collect()
    }

    pub(crate) fn field(&self, column: usize) -> Result<&Field> {
        let missing = || Error::Usage(format!("there is no column {column} among {}", self.fields.len()));
        self.fields.get(column).ok_or_else(missing)
    }

    /// The field, if it can hold event times.
    pub(crate) fn times(&self, column: usize) -> Result<&Field> {
        match self.field(column)? {
            field if field.kind.is_time() && !field.is_key => Ok(field),
            field => Err(Error::Usage(format!("the column {:?} is not read as an event time", field.name))),
        }
    }

    /// The field, if it holds numbers.
    pub(crate) fn numbers(&self, column: usize) -> Result<&Field> {
        match self.field(column)? {
            field if field.has_numbers() => Ok(field),
            field => Err(Error::Usage(format!("the column {:?} is not read as numbers", field.name))),
        }
    }
}

//! The one row type of the command line. One type keeps the dataflow's compile time down.

mod key;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use compact_str::CompactString;
use recant_operators::document::Document;
use recant_operators::{Item, Number, Numeric, Value, ValueKind, Window};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use key::Key;

/// A row as the operators take it: (key, (event time, values)). The time is 0 when the job has none.
pub type Row = (Key, (i64, Values));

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

/// Where a row stands in its logical time. Origins sort in the order of reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// The number of the block within the logical time. Of n processes, each has every nth number, from its own index.
    pub block: u32,
    /// The number of the record within the block.
    pub record: u32,
}

impl Origin {
    /// That of a row which an earlier run stored, and which is gone from this run's snapshot.
    pub const STORED: Self = Self { block: u32::MAX, record: 0 };
}

impl From<Origin> for u64 {
    fn from(origin: Origin) -> Self {
        Self::from(origin.block) << 32 | Self::from(origin.record)
    }
}

impl From<u64> for Origin {
    fn from(number: u64) -> Self {
        Self { block: (number >> 32) as u32, record: number as u32 }
    }
}

/// The cells that the job reads, other than the key and the time. The origin rides along for reports. It is neither compared nor hashed, so it
/// takes no part in matching a retraction with its row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Values {
    pub cells: SmallVec<[Cell; 2]>,
    pub origin: Origin,
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.cells == other.cells
    }
}

impl Eq for Values {}

impl Ord for Values {
    fn cmp(&self, other: &Self) -> Ordering {
        self.cells.cmp(&other.cells)
    }
}

impl PartialOrd for Values {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Values {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.cells.hash(state);
    }
}

/// A row of output, in the order of its columns and of sorting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Record {
    pub key: Key,
    pub window: Option<Window>,
    pub cells: Vec<Cell>,
}

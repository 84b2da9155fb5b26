//! Operators that keep nothing: constant rows, and whatever a front end calculates from one row at a time.

use std::fmt::{self, Display};
use std::sync::Arc;

use recant_operators::Windows;

use crate::data::batch::Batch;
use crate::data::list::RowList;
use crate::schema::Field;

/// It makes any number of rows of each row, with that row's weight. They depend on that row alone.
pub trait Calculation: Display + Send + Sync {
    /// A row that it cannot take adds a message and its weight to the `failures`. Its retraction adds the same message.
    fn apply(&self, batch: Batch, out: &mut Vec<Batch>, failures: &mut Vec<(String, isize)>);

    /// Whether it may make several rows of one.
    fn multiplies(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Calculate {
    pub calculation: Arc<dyn Calculation>,
    /// The columns of its output.
    pub columns: Vec<(Field, Lineage)>,
}

/// What a calculated column has to do with those of the input. A watermark passes on by it.
#[derive(Clone, Debug)]
pub enum Lineage {
    New,
    Copy(usize),
    /// Of a window that holds the time in that column.
    WindowStart(usize, Windows),
    WindowEnd(usize),
}

/// A table that never changes.
#[derive(Clone)]
pub struct Values {
    pub fields: Vec<Field>,
    pub rows: RowList,
}

impl Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("values")?;
        self.rows.iter().try_for_each(|(row, count)| match count {
            1 => write!(f, " ({row})"),
            _ => write!(f, " {count}x({row})"),
        })
    }
}

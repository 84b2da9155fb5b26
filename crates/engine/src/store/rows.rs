//! Rows in the form in which they are stored.

use recant_operators::Window;
use recant_plan::{Batch, Cell, Plan, Row, RowRef, Schema};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::StoredKey;

/// A source's row: its leading keys, its event time or 0, and its other cells.
pub type StoredRow = (StoredKey, (i64, SmallVec<[Cell; 2]>));

/// Where a source has the parts of a [`StoredRow`].
#[derive(Clone, Copy)]
pub struct RowShape {
    keys: usize,
    pub time: Option<usize>,
    pub width: usize,
}

impl RowShape {
    pub fn of(source: &Plan) -> Self {
        let Schema { fields, keys, .. } = source.schema();
        Self { keys: *keys, time: source.sources()[0].time(), width: fields.len() }
    }

    pub fn store(self, cells: impl Iterator<Item = Cell>) -> StoredRow {
        let mut row = StoredRow::default();
        for (column, cell) in cells.enumerate() {
            match column {
                _ if column < self.keys => row.0.push(cell.text()),
                _ if Some(column) == self.time => row.1.0 = cell.integer().unwrap_or(0),
                _ => row.1.1.push(cell),
            }
        }
        row
    }

    /// As [`Self::store`], for one row of a batch.
    #[inline]
    pub fn store_from(self, batch: &Batch, index: usize) -> StoredRow {
        let mut row = StoredRow::default();
        for (column, array) in batch.columns.iter().enumerate() {
            match column {
                _ if column < self.keys => row.0.push(array.text(index)),
                _ if Some(column) == self.time => row.1.0 = array.cell(index).integer().unwrap_or(0),
                _ => row.1.1.push(array.cell(index)),
            }
        }
        row
    }

    #[inline]
    pub fn cells(self, (key, (time, others)): &StoredRow) -> impl Iterator<Item = Cell> {
        let (before, after) = others.split_at(self.time.map_or(0, |time| time - self.keys).min(others.len()));
        let time = self.time.map(|_| Cell::from(*time));
        key.cells().chain(before.iter().cloned()).chain(time).chain(after.iter().cloned())
    }
}

/// A row of a window or a group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredResult {
    pub key: StoredKey,
    pub window: Option<Window>,
    pub values: Vec<Cell>,
}

impl StoredResult {
    pub fn new(row: RowRef, schema: &Schema) -> Self {
        let cells: Vec<_> = row.cells().collect();
        let (keys, window, values) = schema.split(&cells);
        Self { key: keys.iter().cloned().collect(), window, values: values.to_vec() }
    }

    pub fn to_row(&self) -> Row {
        let bounds = self.window.iter().flat_map(|window| [window.start, window.end]).map(Cell::from);
        self.key.cells().chain(bounds).chain(self.values.iter().cloned()).collect()
    }
}

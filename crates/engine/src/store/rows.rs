//! Rows in the form in which they are stored.

use std::sync::Arc;

use recant_operators::Window;
use recant_plan::{Batch, BatchBuilder, Cell, Origin, Plan, Row, RowRef, Schema};
use recant_runtime::{Pack, Packing};
use serde::{Deserialize, Serialize};

use super::StoredKey;

/// Stores rows as [encoded](Batch::encode) batches.
#[derive(Clone, Copy)]
pub struct Columns {
    /// The column with the time by which rows are forgotten.
    pub time: Option<usize>,
}

impl Columns {
    pub fn pack_batch(self, batch: Batch) -> Option<Pack> {
        let batch = Some(batch.compacted()).filter(|batch| !batch.is_empty())?;
        Some(Pack {
            bytes: batch.encode(),
            changes: batch.len() as u64,
            retractions: batch.weights.iter().filter(|&&weight| weight < 0).count() as u64,
            latest: self.time.and_then(|time| batch.times(time).iter().copied().max()),
        })
    }
}

impl Packing<Vec<Cell>> for Columns {
    fn pack(&self, changes: &[(Vec<Cell>, isize)]) -> Pack {
        let mut batch =
            BatchBuilder::new(changes.iter().map(|(cells, _)| cells.len()).max().unwrap_or(0), changes.len());
        changes.iter().for_each(|(cells, diff)| batch.push(cells.iter().cloned(), *diff, Origin::NONE));
        let batch = batch.finish();
        let empty = Pack { bytes: batch.take(&[]).encode(), changes: 0, retractions: 0, latest: None };
        self.pack_batch(batch).unwrap_or(empty)
    }

    fn unpack(&self, bytes: &[u8]) -> Option<Vec<(Vec<Cell>, isize)>> {
        let batch = Batch::decode(bytes)?;
        Some(batch.changes().map(|(index, weight)| (batch.cells(index).collect(), weight)).collect())
    }
}

/// A source's columns with those that it carries, and where a store has them. The job that made the store chose that.
#[derive(Clone)]
pub struct RowShape {
    /// How many leading columns are keys.
    pub keys: usize,
    pub time: Option<usize>,
    pub width: usize,
    /// For each column, its place in a stored row, and for each such place a column.
    pub places: Arc<[usize]>,
    pub columns: Arc<[usize]>,
}

impl RowShape {
    /// Without `places`, the columns are stored as they come.
    pub fn of(plan: &Plan, places: &[usize]) -> Self {
        let (Schema { fields, keys, .. }, source) = (plan.schema(), plan.sources()[0]);
        let width = fields.len() + source.carried.len();
        let places: Arc<[usize]> = if places.is_empty() { (0..width).collect() } else { places.into() };
        let mut columns = vec![0; places.iter().max().map_or(0, |last| last + 1)];
        places.iter().enumerate().for_each(|(column, &place)| columns[place] = column);
        Self { keys: *keys, time: source.time(), width, places, columns: columns.into() }
    }

    pub fn stored_time(&self) -> Option<usize> {
        self.time.map(|time| self.places[time])
    }

    /// The cells that a row lacks are null.
    pub fn stored(&self, row: &Row) -> Vec<Cell> {
        let cells = Vec::from_iter(row.cells());
        self.columns.iter().map(|&column| cells.get(column).cloned().unwrap_or(Cell::Null)).collect()
    }

    pub fn restored(&self, cells: &[Cell]) -> Row {
        self.places.iter().map(|&place| cells.get(place).unwrap_or(&Cell::Null)).collect()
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

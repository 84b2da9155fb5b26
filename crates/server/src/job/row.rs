//! A row of a job's result.

use std::sync::Arc;

use recant_operators::Window;
use recant_plan::{Cell, Row, RowRef, Schema};

/// About what the allocator and the indexes add to each row.
const OVERHEAD_BYTES: usize = 96;

/// With the parts that it is found by.
pub struct KeyedRow {
    pub key: Row,
    pub window: Option<Window>,
    pub row: Row,
}

impl KeyedRow {
    pub(super) fn new(row: RowRef, schema: &Schema) -> Arc<Self> {
        let (key, rest) = row.split_at(schema.keys);
        let mut bounds = rest.cells().take(schema.bounds).filter_map(|bound| bound.integer());
        let window = bounds.next().zip(bounds.next()).map(|(start, end)| Window { start, end });
        Arc::new(Self { key: key.to_row(), window, row: row.to_row() })
    }

    pub fn cells(&self) -> Vec<Cell> {
        self.row.cells().collect()
    }

    pub(super) fn bytes(&self) -> usize {
        OVERHEAD_BYTES + size_of::<Self>() + self.key.as_ref().as_bytes().len() + self.row.as_ref().as_bytes().len()
    }
}

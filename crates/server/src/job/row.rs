//! A row of a job's result.

use std::sync::Arc;

use recant_engine::store::StoredResult;
use recant_operators::Window;
use recant_plan::{Cell, Row, Schema};

/// About what the allocator and the indexes add to each row.
const OVERHEAD_BYTES: usize = 96;

/// With the parts that it is found by.
pub struct KeyedRow {
    pub key: Row,
    pub window: Option<Window>,
    pub row: Row,
}

/// What a job's rows hold.
#[derive(Clone, Copy)]
pub enum Layout<'a> {
    Aggregate(&'a Schema),
    /// The index of a view, and then its columns. They are all the key.
    Views,
}

impl Layout<'_> {
    pub fn keyed(self, row: Row) -> Arc<KeyedRow> {
        let Self::Aggregate(schema) = self else {
            return Arc::new(KeyedRow { key: row.clone(), window: None, row });
        };
        let (key, rest) = row.as_ref().split_at(schema.keys);
        let bound = |index| (index < schema.bounds).then(|| rest.cell(index).integer())?;
        let window = bound(0).zip(bound(1)).map(|(start, end)| Window { start, end });
        Arc::new(KeyedRow { key: key.to_row(), window, row })
    }

    pub fn stored(self, row: &KeyedRow) -> StoredResult {
        let no_keys = Schema::default();
        StoredResult::new(row.row.as_ref(), if let Self::Aggregate(schema) = self { schema } else { &no_keys })
    }
}

impl KeyedRow {
    pub fn cells(&self) -> Vec<Cell> {
        self.row.cells().collect()
    }

    pub(super) fn bytes(&self) -> usize {
        OVERHEAD_BYTES + size_of::<Self>() + self.key.as_ref().as_bytes().len() + self.row.as_ref().as_bytes().len()
    }
}

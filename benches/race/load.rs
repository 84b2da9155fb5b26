//! The changes that a dataflow is fed, made before the clock starts.

use std::sync::Arc;

use crate::workload::{Event, Workload};

pub const SEED: u64 = 1;
/// Windows, in milliseconds.
pub const SIZE: i64 = 300_000;
pub const SLIDE: i64 = 60_000;

const CHANGES_IN_A_BATCH: usize = 10_000;
const CORRECTIONS: usize = 501;

/// (key, (event time, value))
pub type Row = (u32, (i64, i64));
pub type Change = (Row, isize);

/// Batches, then single retractions, each a logical time. Clones share the changes.
#[derive(Clone)]
pub struct Load {
    bulk: Arc<[Change]>,
    corrections: Arc<[Change]>,
}

impl Load {
    pub fn standard(changes: usize) -> Self {
        Self::new(changes, |event| (event.key, (event.time, event.value)))
    }

    /// The user in place of the value.
    pub fn users(changes: usize) -> Self {
        Self::new(changes, |event| (event.key, (event.time, event.user.into())))
    }

    /// One key has 90% of the rows. The user picks them, so that a retraction gets the key of its row.
    pub fn skewed(changes: usize) -> Self {
        Self::new(changes, |event| {
            (if event.user.is_multiple_of(10) { event.key } else { 0 }, (event.time, event.value))
        })
    }

    fn new(changes: usize, row: fn(Event) -> Row) -> Self {
        let mut workload = Workload::new(SEED);
        let change = |(event, diff)| (row(event), diff);
        let bulk = workload.by_ref().take(changes).map(change).collect();
        Self { bulk, corrections: (0..CORRECTIONS).map(|_| change(workload.correction())).collect() }
    }

    pub fn batches(&self) -> impl Iterator<Item = &[Change]> {
        self.bulk.chunks(CHANGES_IN_A_BATCH)
    }

    pub fn corrections(&self) -> impl Iterator<Item = &[Change]> {
        self.corrections.chunks(1)
    }
}

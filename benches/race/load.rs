//! The changes that a dataflow is fed, made before the clock starts.

use std::collections::HashMap;
use std::sync::Arc;

use crate::events::{self, LATENESS, Site};
use crate::workload::{Event, Workload};

pub const SEED: u64 = 1;
/// Windows, in milliseconds.
pub const SIZE: i64 = 300_000;
pub const SLIDE: i64 = 60_000;

/// The frame of the rolling sum, in the units of [`Load::distinct_times`]: ten seconds, or about 100 rows.
pub const FRAME: i64 = 10_000 * TICKS;
const TICKS: i64 = 100_000;
/// How much later than its left row a right row of the interval join may be. About five are.
pub const INTERVAL: i64 = 1_000;

pub const CHANGES_IN_A_BATCH: usize = 10_000;
const CORRECTIONS: usize = 501;

/// (key, (event time, value))
pub type Row = (u32, (i64, i64));
pub type Change<R = Row> = (R, isize);

/// Batches, then single retractions, each a logical time. Clones share the changes.
#[derive(Clone)]
pub struct Load<R = Row> {
    bulk: Arc<[Change<R>]>,
    batch: usize,
    corrections: Arc<[Change<R>]>,
}

impl Load {
    pub fn standard(changes: usize) -> Self {
        Self::new(changes, |event| (event.key, (event.time, event.value)))
    }

    /// The user in place of the value.
    pub fn users(changes: usize) -> Self {
        Self::new(changes, |event| (event.key, (event.time, event.user.into())))
    }

    /// The value and the user in one number, for [`unpack`].
    pub fn values_and_users(changes: usize) -> Self {
        Self::new(changes, |event| (event.key, (event.time, event.value << 32 | i64::from(event.user))))
    }

    /// One key has 90% of the rows. The user picks them, so that a retraction gets the key of its row.
    pub fn skewed(changes: usize) -> Self {
        Self::new(changes, |event| {
            (if event.user.is_multiple_of(10) { event.key } else { 0 }, (event.time, event.value))
        })
    }

    /// The user in place of the key.
    pub fn by_user(changes: usize) -> Self {
        Self::new(changes, by_user)
    }

    /// The user is added to a finer time, so that no two of a key's rows have the same.
    pub fn distinct_times(changes: usize) -> Self {
        Self::new(changes, |event| (event.key, (event.time * TICKS + i64::from(event.user), event.value)))
    }

    fn new(changes: usize, row: fn(Event) -> Row) -> Self {
        let mut workload = Workload::new(SEED);
        let change = |(event, diff)| (row(event), diff);
        let bulk = workload.by_ref().take(changes).map(change).collect();
        let corrections = (0..CORRECTIONS).map(|_| change(workload.correction())).collect();
        Self { bulk, batch: CHANGES_IN_A_BATCH, corrections }
    }

    /// What a run from scratch is given: the rows that were never retracted, in one logical time.
    pub fn remaining_rows(&self) -> Self {
        let mut retracted = HashMap::<Row, usize>::new();
        let retractions = self.bulk.iter().chain(&*self.corrections).filter(|change| change.1 < 0);
        retractions.for_each(|&(row, _)| *retracted.entry(row).or_default() += 1);
        let mut is_spared = |row| retracted.get_mut(row).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
        let bulk: Arc<[_]> = self.bulk.iter().filter(|(row, diff)| *diff > 0 && is_spared(row)).copied().collect();
        Self { batch: bulk.len(), bulk, corrections: Arc::default() }
    }
}

impl Load<events::Event> {
    pub fn nexmark(changes: usize) -> Self {
        Self { bulk: auction_site().take(changes).collect(), batch: CHANGES_IN_A_BATCH, corrections: Arc::default() }
    }
}

impl<R> Load<R> {
    pub fn batches(&self) -> impl Iterator<Item = &[Change<R>]> {
        self.bulk.chunks(self.batch)
    }

    pub fn corrections(&self) -> impl Iterator<Item = &[Change<R>]> {
        self.corrections.chunks(1)
    }
}

/// (value, user)
pub fn unpack(both: i64) -> (i64, u32) {
    (both >> 32, both as u32)
}

/// A batch is a second of it. No change is later than the watermark allows, so the peers need none.
pub fn auction_site() -> Site {
    Site::new(SEED, CHANGES_IN_A_BATCH as i64, LATENESS)
}

pub fn by_user(event: Event) -> Row {
    (event.user, (event.time, event.value))
}

/// Whether a row is on the right of the join by user. One in ten is.
pub fn is_dimension((_, (time, _)): &Row) -> bool {
    time % 10 == 0
}

/// Whether a row with this value is on the right of the interval join. Half are.
pub fn is_answer(value: i64) -> bool {
    value % 2 == 0
}

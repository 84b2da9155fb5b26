//! The recent past of one feed. Subscribers and sinks are only places in it, so none of them can hold up the job.

use std::collections::VecDeque;
use std::sync::Arc;

use recant_engine::store::StoredResult;

use super::row::{KeyedRow, Layout};

/// What one logical time added to a feed.
pub struct Entry {
    pub time: u64,
    pub watermark: Option<i64>,
    /// With their diffs, retractions first.
    pub rows: Vec<(Arc<KeyedRow>, isize)>,
}

/// An [`Entry`] in the stored format.
pub(super) type StoredEntry = (u64, Option<i64>, Vec<(StoredResult, isize)>);

impl Entry {
    pub(super) fn stored(&self, layout: Layout) -> StoredEntry {
        let rows = self.rows.iter().map(|(it, diff)| (layout.stored(it), *diff));
        (self.time, self.watermark, rows.collect())
    }

    pub(super) fn restored((time, watermark, rows): StoredEntry, layout: Layout) -> Self {
        let rows = rows.into_iter().map(|(stored, diff)| (layout.keyed(stored.to_row()), diff));
        Self { time, watermark, rows: rows.collect() }
    }
}

#[derive(Default)]
pub struct Backlog {
    /// Each with its size. A logical time that added nothing has none.
    entries: VecDeque<(Arc<Entry>, usize)>,
    pub bytes: usize,
}

impl Backlog {
    pub(super) fn push(&mut self, entry: Arc<Entry>) {
        let bytes = size_of::<Entry>() + entry.rows.iter().map(|(row, _)| row.bytes()).sum::<usize>();
        self.bytes += bytes;
        self.entries.push_back((entry, bytes));
    }

    pub(super) fn after(&self, time: u64) -> impl Iterator<Item = &Arc<Entry>> {
        let first = self.entries.partition_point(|(entry, _)| entry.time <= time);
        self.entries.range(first..).map(|(entry, _)| entry)
    }

    /// The last logical time that has to go for the rest to fit in `most_bytes`, but none after `delivered`.
    pub(super) fn surplus(&self, most_bytes: usize, delivered: u64) -> Option<u64> {
        let mut left = self.bytes;
        let surplus = self.entries.iter().take_while(|(entry, bytes)| {
            let goes = left > most_bytes && entry.time <= delivered;
            left -= bytes;
            goes
        });
        surplus.last().map(|(entry, _)| entry.time)
    }

    pub(super) fn drop_through(&mut self, time: u64) {
        while let Some((_, bytes)) = self.entries.pop_front_if(|(entry, _)| entry.time <= time) {
            self.bytes -= bytes;
        }
    }
}

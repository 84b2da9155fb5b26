//! All that is known of a job as of its latest save. Nothing is shown before it is on the disk.

use std::sync::Arc;
use std::time::Duration;

use tonic::Status;

use super::feed::{Backlog, Entry};
use super::progress::Progress;
use super::table::Table;
use crate::api::{Feed, PAST_MEMORY_LIMIT};

/// In seconds.
pub const LATENCY_BOUNDS: [f64; 12] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 10.0, f64::INFINITY];

/// A feed's place in every array that has something for each.
pub(super) fn index_of(feed: Feed) -> usize {
    usize::from(feed == Feed::Closed)
}

#[derive(Default)]
pub struct View {
    pub progress: Progress,
    pub is_finished: bool,
    pub table: Table,
    pub(super) backlogs: [Backlog; 2],
    pub(super) operator_bytes: usize,
    pub(super) producer_bytes: usize,
    /// How many commits have taken at most each of the [`LATENCY_BOUNDS`].
    pub commits: [u64; LATENCY_BOUNDS.len()],
    pub commit_time: Duration,
}

impl View {
    pub fn watermark(&self) -> Option<i64> {
        if self.is_finished { Some(i64::MAX) } else { self.progress.watermark }
    }

    /// What a feed has had since `time`, in order, as far as it is kept.
    pub fn after(&self, feed: Feed, time: u64) -> impl Iterator<Item = &Arc<Entry>> {
        self.backlogs[index_of(feed)].after(time)
    }

    /// Whether a subscriber that has a feed up to `time` can be given the rest.
    pub fn check_resumable(&self, feed: Feed, time: u64) -> Result<(), Status> {
        let Progress { time: latest, dropped, origins, .. } = &self.progress;
        let earliest = dropped[index_of(feed)].max(origins.first_time);
        if !(earliest..=*latest).contains(&time) {
            return Err(Status::out_of_range(format!(
                "the job can go on after logical times {earliest} to {latest}, but not {time}; subscribe to a snapshot"
            )));
        }
        Ok(())
    }

    /// An estimate of the bytes in each part of the job.
    pub fn memory(&self) -> [(&'static str, usize); 4] {
        [
            ("operators", self.operator_bytes),
            ("results", self.table.bytes),
            ("backlog", self.backlogs.iter().map(|backlog| backlog.bytes).sum()),
            ("producers", self.producer_bytes),
        ]
    }

    pub(super) fn bytes(&self) -> usize {
        self.memory().iter().map(|(_, bytes)| bytes).sum()
    }

    /// What to say if the job holds more than it may.
    pub(super) fn excess(&self, most_bytes: usize) -> Option<String> {
        (self.bytes() > most_bytes).then(|| {
            let parts = self.memory().map(|(part, bytes)| format!("{part} {}", bytes.div_ceil(1 << 20))).join(", ");
            format!(
                "{PAST_MEMORY_LIMIT} (in MiB: {parts}), and takes only retractions or one row that \
                 moves its watermark; let its sinks catch up, or raise the limit"
            )
        })
    }

    /// Moves on by one logical time.
    pub(super) fn advance(&mut self, entries: [Arc<Entry>; 2], progress: Progress) {
        let [changes, closed] = &entries;
        changes.rows.iter().for_each(|(row, diff)| self.table.apply(row, *diff));
        closed.rows.iter().for_each(|(row, _)| self.table.close(row));
        self.extend_feeds(entries, progress);
    }

    pub(super) fn extend_feeds(&mut self, entries: [Arc<Entry>; 2], progress: Progress) {
        for (backlog, entry) in self.backlogs.iter_mut().zip(entries).filter(|(_, entry)| !entry.rows.is_empty()) {
            backlog.push(entry);
        }
        self.progress = progress;
    }

    /// Drops what the progress and the `retention` have made unnecessary.
    pub(super) fn trim(&mut self, retention: Option<i64>) {
        self.backlogs.iter_mut().zip(self.progress.dropped).for_each(|(backlog, time)| backlog.drop_through(time));
        if let Some((watermark, retention)) = self.progress.watermark.zip(retention) {
            self.table.expire(watermark.saturating_sub(retention));
        }
    }

    pub(super) fn count_commit(&mut self, latency: Duration) {
        self.commit_time += latency;
        for (count, bound) in self.commits.iter_mut().zip(LATENCY_BOUNDS) {
            *count += u64::from(latency.as_secs_f64() <= bound);
        }
    }
}

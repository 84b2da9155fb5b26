//! When to pass over all of a kernel's state, and free what the watermark has left behind.
//!
//! An index by time would cost O(log n) and memory for every row. A sweep waits until the rows that came since earlier
//! ones pay for it, so a row costs O(1) on average, and the state stays within about twice what is needed.

use crate::base::event_time::{BEGINNING, END};

pub(crate) struct Sweeps {
    /// No row can go until the cutoff passes this.
    level: i64,
    /// What the last sweep left, and what has come since.
    kept: usize,
    fresh: usize,
    /// The latest event time of any row.
    latest: i64,
    /// So many of the rows that were kept can go once `waiting_until` can. Others may be kept for good.
    waiting: usize,
    waiting_until: i64,
}

impl Sweeps {
    pub(crate) fn new() -> Self {
        Self { level: BEGINNING, kept: 0, fresh: 0, latest: BEGINNING, waiting: 0, waiting_until: BEGINNING }
    }

    #[inline]
    pub(crate) fn count(&mut self, time: i64) {
        (self.fresh, self.latest, self.level) = (self.fresh + 1, self.latest.max(time), self.level.min(time));
    }

    /// After a sweep, for a kernel that knows that it has left no row earlier than this.
    pub(crate) fn postpone(&mut self, earliest: i64) {
        self.level = self.level.max(earliest.min(END - 1));
    }

    /// Calls `sweep`, which returns how many rows it leaves, if that is due. Rows below `cutoff` are of no more use.
    pub(crate) fn run(&mut self, cutoff: i64, sweep: impl FnOnce() -> usize) {
        let has_passed = cutoff > self.waiting_until;
        let is_paid = 2 * self.fresh >= self.kept || (has_passed && 4 * (self.waiting + self.fresh) >= self.kept);
        if cutoff > self.level && (is_paid || cutoff == END) {
            let (kept, waiting) = (sweep(), self.fresh + if has_passed { 0 } else { self.waiting });
            *self = Self { level: cutoff, kept, fresh: 0, waiting, waiting_until: self.latest, latest: self.latest };
        }
    }
}

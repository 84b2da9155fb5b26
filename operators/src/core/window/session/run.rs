//! One session: its rows and their total.

use std::mem;

use super::chunks::{Chunks, Row};
use crate::Window;
use crate::aggregate::Aggregate;

pub(super) struct Run<V, A: Aggregate<V>> {
    /// The event times of the first and the last row.
    pub(super) first: i64,
    pub(super) last: i64,
    /// Empty under an append-only aggregate, where nothing is retracted and no session splits.
    rows: Chunks<V, A>,
    total: A::State,
    /// What downstream holds for this session. It is taken out while the session changes.
    pub(super) emitted: Option<(Window, A::Output)>,
    /// What this session has added to the reported size of the state.
    pub(super) reported_bytes: usize,
}

impl<V: Ord, A: Aggregate<V>> Run<V, A> {
    /// A session that is about to get its first row, at `time`.
    pub(super) fn new(aggregate: &A, time: i64) -> Self {
        Self { first: time, last: time, rows: Chunks::new(), total: aggregate.make(), emitted: None, reported_bytes: 0 }
    }

    pub(super) fn window(&self, gap: i64) -> Window {
        Window { start: self.first, end: self.last + gap }
    }

    pub(super) fn insert(&mut self, aggregate: &A, row: Row<V>, count: isize) {
        (self.first, self.last) = (self.first.min(row.0), self.last.max(row.0));
        aggregate.update(&mut self.total, &row.1, count);
        if !aggregate.is_append_only() {
            self.rows.insert(aggregate, row, count);
        }
    }

    pub(super) fn count(&self, row: &Row<V>) -> isize {
        if row.0 > self.last { 0 } else { self.rows.count(row) }
    }

    /// Takes out all copies of `row`. The caller then mends the bounds.
    pub(super) fn remove(&mut self, aggregate: &A, row: &Row<V>) {
        let count = self.rows.remove(aggregate, row);
        aggregate.update(&mut self.total, &row.1, count.wrapping_neg());
    }

    /// The latest event time before `time`, and the earliest from it on.
    pub(super) fn around(&self, time: i64) -> (Option<i64>, Option<i64>) {
        self.rows.around(time)
    }

    /// Takes in the session that follows.
    pub(super) fn append(&mut self, aggregate: &A, mut upper: Self) {
        // Without rows to count, the length in event time tells which total is likely to be the larger.
        let size = |run: &Self| (run.rows.len(), run.last.abs_diff(run.first));
        if size(self) < size(&upper) {
            mem::swap(&mut self.total, &mut upper.total);
        }
        aggregate.merge(&mut self.total, &upper.total);
        self.rows.append(aggregate, upper.rows);
        self.last = upper.last;
    }

    /// Ends this session at the row at `last`, and returns the rest, whose first row is at `next`.
    pub(super) fn split(&mut self, aggregate: &A, last: i64, next: i64) -> Self {
        let rows = self.rows.split_off(aggregate, next);
        let upper_is_larger = rows.len() > self.rows.len();
        let (smaller, larger) = if upper_is_larger { (&self.rows, &rows) } else { (&rows, &self.rows) };
        if larger.folds_within(aggregate, smaller.len()) {
            self.total = larger.fold(aggregate);
        } else {
            smaller.retract_from(aggregate, &mut self.total);
        }
        let mut total = smaller.fold(aggregate);
        if upper_is_larger {
            mem::swap(&mut self.total, &mut total);
        }
        Self { first: next, last: mem::replace(&mut self.last, last), rows, total, emitted: None, reported_bytes: 0 }
    }

    pub(super) fn settle(&mut self, aggregate: &A) {
        aggregate.settle(&mut self.total);
    }

    pub(super) fn read(&self, aggregate: &A, gap: i64) -> (Window, A::Output) {
        let window = self.window(gap);
        (window, aggregate.read(&self.total, &window.into()))
    }

    pub(super) fn bytes(&self, aggregate: &A) -> usize {
        size_of::<Self>() + aggregate.heap_bytes(&self.total) + self.rows.heap_bytes(aggregate)
    }
}

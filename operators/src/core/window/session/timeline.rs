//! One key's sessions, which merge and split as rows come and go.

use std::collections::BTreeMap;
use std::mem;

use differential_dataflow::consolidation::consolidate;

use super::chunks::Row;
use super::run::Run;
use crate::Window;
use crate::aggregate::Aggregate;

pub(super) struct Timeline<V, A: Aggregate<V>> {
    /// By their starts. Boxes keep the tree small for the many keys that have few.
    runs: BTreeMap<i64, Box<Run<V, A>>>,
}

impl<V, A: Aggregate<V>> Default for Timeline<V, A> {
    fn default() -> Self {
        Self { runs: BTreeMap::new() }
    }
}

impl<V: Ord, A: Aggregate<V>> Timeline<V, A> {
    pub(super) fn start(&self) -> Option<i64> {
        self.runs.keys().next().copied()
    }

    /// The least watermark that frees something, unless there is nothing to free.
    pub(super) fn due(&self, gap: i64) -> Option<i64> {
        self.runs.values().next().map(|run| run.window(gap).end)
    }

    pub(super) fn count(&self, row: &Row<V>) -> isize {
        self.runs.range(..=row.0).next_back().map_or(0, |(_, run)| run.count(row))
    }
}

/// The work on one key's timeline: any number of inserts and retractions, then [`Self::publish`].
pub(super) struct Editor<V, A: Aggregate<V>> {
    pub(super) aggregate: A,
    pub(super) bytes: usize,
    gap: i64,
    /// Whether results are read as they change, or only when they close.
    live: bool,
    /// The starts of the sessions that have changed, among starts that are no more.
    changed: Vec<i64>,
    results: Vec<((Window, A::Output), isize)>,
}

impl<V: Ord, A: Aggregate<V>> Editor<V, A> {
    pub(super) fn new(aggregate: A, gap: i64, live: bool) -> Self {
        Self { aggregate, bytes: 0, gap, live, changed: Vec::new(), results: Vec::new() }
    }

    /// `count` may be negative, but must not cancel the row.
    pub(super) fn insert(&mut self, timeline: &mut Timeline<V, A>, row: Row<V>, count: isize) {
        let (runs, time, gap) = (&mut timeline.runs, row.0, self.gap);
        let next = runs.range(time + 1..time + gap).next().map(|(&start, _)| start);
        let mut next = next.and_then(|start| runs.remove(&start));
        next.iter_mut().for_each(|next| self.withdraw(next));
        if let Some((_, run)) = runs.range_mut(..=time).next_back().filter(|(_, run)| time < run.last + gap) {
            self.withdraw(run);
            run.insert(&self.aggregate, row, count);
            next.into_iter().for_each(|next| run.append(&self.aggregate, *next));
        } else {
            let mut run = next.unwrap_or_else(|| Box::new(Run::new(&self.aggregate, time)));
            run.insert(&self.aggregate, row, count);
            self.file(timeline, run);
        }
    }

    /// Takes out all copies of a row that is there.
    pub(super) fn remove(&mut self, timeline: &mut Timeline<V, A>, row: &Row<V>) {
        let time = row.0;
        if let Some((&start, run)) = timeline.runs.range_mut(..=time).next_back() {
            run.remove(&self.aggregate, row);
            self.withdraw(run);
            match run.around(time) {
                (Some(before), Some(after)) if after < before + self.gap => {}
                (Some(before), Some(after)) => {
                    let rest = Box::new(run.split(&self.aggregate, before, after));
                    self.file(timeline, rest);
                }
                (Some(before), None) => run.last = before,
                (None, after) => {
                    if let Some((mut run, after)) = timeline.runs.remove(&start).zip(after) {
                        run.first = after;
                        self.file(timeline, run);
                    }
                }
            }
        }
    }

    /// Reads each changed session once, and yields the changes to the results.
    pub(super) fn publish(
        &mut self,
        timeline: &mut Timeline<V, A>,
    ) -> impl Iterator<Item = ((Window, A::Output), isize)> {
        self.changed.sort_unstable();
        self.changed.dedup();
        for start in self.changed.drain(..) {
            let Some(run) = timeline.runs.get_mut(&start) else { continue };
            run.settle(&self.aggregate);
            run.reported_bytes = run.bytes(&self.aggregate);
            self.bytes += run.reported_bytes;
            run.emitted = self.live.then(|| run.read(&self.aggregate, self.gap));
            self.results.extend(run.emitted.clone().map(|result| (result, 1)));
        }
        consolidate(&mut self.results);
        self.results.drain(..)
    }

    /// Frees what no admitted change can reach: one at or above the watermark is a gap or more past a closed session.
    pub(super) fn close(
        &mut self,
        timeline: &mut Timeline<V, A>,
        watermark: i64,
        mut emit: impl FnMut((Window, A::Output)),
    ) {
        while let Some(earliest) = timeline.runs.first_entry().filter(|run| run.get().last + self.gap <= watermark) {
            let mut run = earliest.remove();
            self.bytes -= run.reported_bytes;
            emit(run.emitted.take().unwrap_or_else(|| run.read(&self.aggregate, self.gap)));
        }
    }

    /// Takes back what was published for a session that changes.
    fn withdraw(&mut self, run: &mut Run<V, A>) {
        // A session that has reported nothing is on the list already.
        if run.reported_bytes > 0 {
            self.bytes -= mem::take(&mut run.reported_bytes);
            self.results.extend(run.emitted.take().map(|result| (result, -1)));
            self.changed.push(run.first);
        }
    }

    fn file(&mut self, timeline: &mut Timeline<V, A>, run: Box<Run<V, A>>) {
        self.changed.push(run.first);
        timeline.runs.insert(run.first, run);
    }
}

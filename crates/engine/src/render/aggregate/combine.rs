//! Folds batches into one partial state for each key and pane: it numbers the groups, and then takes a column at a time.

use std::ops::Range;

use recant_operators::kernel::{Kernel, Sink};
use recant_operators::{Rejection, Windows};
use recant_plan::operators::Aggregate;
use recant_plan::{Batch, Origin, Rows};
use serde::{Deserialize, Serialize};

use super::measures::Measures;
use super::numbering::{Columns, Group, Numbering};
use super::part::{Accumulator, State};
use crate::edge::worker_of_key;

/// States that may wait go on once there are so many groups, which still fit the cache, or so many rows in them.
const MOST_GROUPS: usize = 1 << 14;
const MOST_ROWS: usize = 1 << 20;
/// Once those have had hardly more rows than groups, so many rows go on without being combined.
const UNCOMBINED_ROWS: usize = 16 * MOST_GROUPS;
/// The group of the rows that count nowhere, which spares the accumulators a test.
const NOWHERE: u32 = 0;

/// The partial states of the keys that belong to one worker.
#[derive(Clone, Serialize, Deserialize)]
pub struct Partials {
    pub worker: usize,
    /// Each with its net number of rows.
    pub keys: Rows,
    /// The start of each one's pane, or 0.
    pub panes: Vec<i64>,
    /// All the states of the first key, then all those of the second, and so on.
    pub states: Vec<State>,
}

/// A row's origin, why it is reported, and whether it still counts in some window.
type Rejected = (Origin, Rejection, bool);

pub struct Combine {
    keys: Vec<usize>,
    /// With the column that has the event time.
    windows: Option<(usize, Windows)>,
    /// Whether nobody sees the states before the watermark moves, so that they need not go on at each logical time.
    can_wait: bool,
    workers: usize,
    watermark: i64,
    groups: Numbering,
    accumulators: Vec<(Box<dyn Accumulator>, Option<usize>)>,
    /// How many rows the states have seen.
    rows: usize,
    ready: Vec<Partials>,
    rejected: Vec<(Rejected, isize)>,
    /// How many more rows are to get a group each.
    uncombined: usize,
    /// Room for one key, and for one batch's short keys and group numbers.
    scratch: (Rows, Vec<u128>, Vec<u32>),
}

impl Combine {
    pub fn new(aggregate: &Aggregate, measures: &Measures, can_wait: bool, workers: usize) -> Self {
        Self {
            keys: aggregate.keys.clone(),
            windows: aggregate.windowing.as_ref().and_then(|own| Some((own.time, own.fixed()?.clone()))),
            can_wait,
            workers,
            watermark: i64::MIN,
            groups: Numbering::new(),
            accumulators: measures.accumulators(),
            rows: 0,
            ready: Vec::new(),
            rejected: Vec::new(),
            uncombined: 0,
            scratch: Default::default(),
        }
    }

    fn take(&mut self, batch: &Batch) {
        let (key, shorts, numbers) = &mut self.scratch;
        shorts.clear();
        match self.keys[..] {
            [column] if self.uncombined == 0 => batch.columns[column].short_keys(shorts),
            // Rows with no key all have the same one.
            _ => shorts.resize(batch.len(), self.keys.is_empty().into()),
        }
        numbers.clear();
        numbers.resize(batch.len(), NOWHERE);
        let times = self.windows.as_ref().map(|(time, _)| batch.times(*time)).unwrap_or_default();
        let columns = Columns { shorts, times: &times, weights: &batch.weights };
        // Most rows are in the pane of the row before, which saves the divisions.
        let (mut open_pane, mut next) = (0..0, 0);
        loop {
            let index = self.groups.count_again(next, &open_pane, columns, numbers);
            let Some(&weight) = batch.weights.get(index) else { break };
            next = index + 1;
            let pane = match &self.windows {
                _ if weight == 0 => continue,
                None => 0,
                Some(_) if open_pane.contains(&times[index]) => open_pane.start,
                Some((_, windows)) => {
                    let (pane, why) = place(windows, times[index], self.watermark);
                    self.rejected.extend(why.map(|why| ((batch.origins[index], why, pane.is_some()), weight)));
                    let Some(pane) = pane else { continue };
                    // One row that is out of order leaves the open pane as it is.
                    if why.is_none() && !times.get(next).is_some_and(|time| open_pane.contains(time)) {
                        open_pane = pane.clone();
                    }
                    pane.start
                }
            };
            let pack =
                |key: &mut Rows| self.keys.iter().for_each(|&column| key.push_from(&batch.columns[column], index));
            numbers[index] = if self.uncombined > 0 {
                pack(&mut self.groups.keys);
                self.groups.append(pane, weight)
            } else {
                key.clear();
                pack(key);
                key.end_row(1);
                self.groups.count(key.get(0).0, shorts[index], pane, weight)
            };
        }
        for (accumulator, column) in &mut self.accumulators {
            accumulator.resize(self.groups.len());
            accumulator.update(numbers, column.map(|column| &batch.columns[column]), &times, &batch.weights);
        }
        self.rows += batch.len();
    }

    fn flush(&mut self) {
        let (groups, width) = (self.groups.len(), self.accumulators.len());
        let share = groups / self.workers * 9 / 8;
        let empty = |worker| Partials {
            worker,
            keys: Rows::with_capacity(share, 16 * share),
            panes: Vec::with_capacity(share),
            states: Vec::with_capacity(share * width),
        };
        let mut all: Vec<_> = (0..self.workers).map(empty).collect();
        for group in 1..groups {
            let ((key, _), Group { pane, rows, .. }) = (self.groups.keys.get(group), self.groups.groups[group]);
            let partials = &mut all[worker_of_key(key, self.workers)];
            partials.keys.push(key, rows);
            partials.panes.push(pane);
            partials.states.extend(self.accumulators.iter_mut().map(|(accumulator, _)| accumulator.take(group)));
        }
        self.ready.extend(all.into_iter().filter(|partials| !partials.panes.is_empty()));
        self.accumulators.iter_mut().for_each(|(accumulator, _)| accumulator.resize(0));
        self.groups.clear();
        self.rows = 0;
    }
}

/// The pane in which a row counts, if it is in an open window, and why the row is reported, if it is.
fn place(windows: &Windows, time: i64, watermark: i64) -> (Option<Range<i64>>, Option<Rejection>) {
    match windows.pane(time) {
        Err(why) => (None, Some(why)),
        // No window ends before its panes do.
        Ok(pane) if watermark < pane.end || !windows.is_late(time, watermark) => (Some(pane), None),
        Ok(pane) => ((time >= windows.first_open_start(watermark)).then_some(pane), Some(Rejection::Late)),
    }
}

impl Kernel for Combine {
    type In = Batch;
    type Out = Partials;
    type Side = Rejected;

    fn absorb(&mut self, batches: impl Iterator<Item = (Batch, isize)>) {
        for (batch, _) in batches {
            self.take(&batch);
            if self.uncombined > 0 {
                self.uncombined = self.uncombined.saturating_sub(batch.len());
                self.flush();
            } else if self.can_wait && (self.groups.len() > MOST_GROUPS || self.rows > MOST_ROWS) {
                self.uncombined = if self.groups.len() > self.rows / 8 * 7 { UNCOMBINED_ROWS } else { 0 };
                self.flush();
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Partials>, rejected: &mut impl Sink<Rejected>) {
        let open_from = |level| self.windows.as_ref().map_or(level, |(_, windows)| windows.first_open_start(level));
        if !self.can_wait || open_from(watermark) != open_from(self.watermark) {
            self.flush();
        }
        self.watermark = watermark;
        out.emit_all(self.ready.drain(..).map(|partials| (partials, 1)));
        rejected.emit_all(self.rejected.drain(..));
    }

    fn bytes(&self) -> usize {
        let states = self.accumulators.iter().map(|(accumulator, _)| accumulator.bytes()).sum::<usize>();
        if self.rows == 0 { 0 } else { self.groups.keys.bytes() + states }
    }
}

//! Folds batches into one partial state for each key and pane: it numbers the groups, and then takes a column at a time.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use recant_operators::kernel::{Kernel, Sink};
use recant_operators::{Rejection, Windows};
use recant_plan::operators::Aggregate;
use recant_plan::{Batch, Origin, RowRef, Rows};
use serde::{Deserialize, Serialize};

use super::measures::Measures;
use super::part::{Accumulator, State};
use crate::edge::worker_of_key;

/// States that may wait go on once there are so many groups, which still fit the cache, or so many rows in them.
const MOST_GROUPS: usize = 1 << 14;
const MOST_ROWS: usize = 1 << 20;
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
    /// Room for one batch's keys and group numbers.
    scratch: (Rows, Vec<u32>),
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
            scratch: Default::default(),
        }
    }

    fn take(&mut self, batch: &Batch) {
        let (keys, numbers) = &mut self.scratch;
        keys.clear();
        batch.pack(&self.keys, keys);
        numbers.clear();
        numbers.resize(batch.len(), NOWHERE);
        let times = self.windows.as_ref().map(|(time, _)| batch.times(*time)).unwrap_or_default();
        // Most rows are in the pane of the row before, which saves the divisions.
        let mut open_pane = 0..0;
        for ((index, weight), (key, _)) in batch.changes().zip(keys.iter()) {
            let pane = match &self.windows {
                None => 0,
                Some(_) if open_pane.contains(&times[index]) => open_pane.start,
                Some((_, windows)) => {
                    let (pane, why) = place(windows, times[index], self.watermark);
                    self.rejected.extend(why.map(|why| ((batch.origins[index], why, pane.is_some()), weight)));
                    let Some(pane) = pane else { continue };
                    if why.is_none() {
                        open_pane = pane.clone();
                    }
                    pane.start
                }
            };
            numbers[index] = self.groups.count(key, pane, weight);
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
            let ((key, _), (pane, rows)) = (self.groups.keys.get(group), self.groups.entries[group]);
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
            if self.can_wait && (self.groups.len() > MOST_GROUPS || self.rows > MOST_ROWS) {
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

/// Gives each key and pane a number, from 1 on.
struct Numbering {
    hasher: RandomState,
    table: HashTable<u32>,
    keys: Rows,
    /// Each group's pane, and its net number of rows.
    entries: Vec<(i64, isize)>,
}

impl Numbering {
    fn new() -> Self {
        let (hasher, table, keys, entries) = Default::default();
        let mut numbering = Self { hasher, table, keys, entries };
        numbering.clear();
        numbering
    }

    fn len(&self) -> usize {
        self.entries.len()
    }

    fn clear(&mut self) {
        // Clearing costs the table's capacity, which one large logical time must not make every later one pay.
        let capacity = 4 * self.len() + 256;
        self.table.clear();
        self.table.shrink_to(capacity, |_| 0);
        self.keys.clear();
        self.keys.end_row(0);
        self.entries.clear();
        self.entries.push((0, 0));
    }

    /// Counts a row in its group, and returns the group's number.
    #[inline(always)]
    fn count(&mut self, key: RowRef, pane: i64, weight: isize) -> u32 {
        let Self { hasher, table, keys, entries } = self;
        let hash = hasher.hash_one((pane, key.as_bytes()));
        let is_same = |&group: &u32| entries[group as usize].0 == pane && keys.get(group as usize).0 == key;
        let group = table.find(hash, is_same).copied().unwrap_or_else(|| {
            keys.push(key, 0);
            entries.push((pane, 0));
            let rehash =
                |&group: &u32| hasher.hash_one((entries[group as usize].0, keys.get(group as usize).0.as_bytes()));
            *table.insert_unique(hash, entries.len() as u32 - 1, rehash).get()
        });
        let rows = &mut entries[group as usize].1;
        *rows = rows.wrapping_add(weight);
        group
    }
}

//! What `--state` keeps of a job's dataflow. The journals' names and types of row are part of the stored format.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use recant::differential_dataflow::collection::concatenate;
use recant::differential_dataflow::{AsCollection, VecCollection};
use recant::prelude::*;
use recant::timely::dataflow::operators::Exchange;
use recant::timely::dataflow::operators::vec::Filter;
use recant::{Change, Flow, Journal, SourcesState, WatermarkState};
use recant_formats::input::{Live, Upgrade};
use recant_formats::row::{Cell, Key, Origin, Record, Row, Values};
use smallvec::SmallVec;

use super::snapshot::difference;

type Rows<'s, D = Row> = VecCollection<'s, u64, D>;
/// A row without its origin, which means nothing after its logical time.
type Stored = (Key, (i64, SmallVec<[Cell; 2]>));
/// An upsert key, and the row that it stands for.
type Held = (Vec<Cell>, Live);

fn to_stored((key, (time, values)): Row) -> Stored {
    (key, (time, values.cells))
}

fn from_stored((key, (time, cells)): Stored) -> Row {
    (key, (time, Values { cells, origin: Origin::default() }))
}

/// Which rows a job with closing windows can do without.
pub enum Expiry<'s> {
    /// Those whose times are below this.
    Before(Watermark<'s, u64>),
    /// Those of the sessions with this gap that the watermark has closed.
    Sessions(Watermark<'s, u64>, i64),
}

/// The sources of an input's rows, as [`Watermark::held_by_slowest`] takes them.
pub struct Sources<'s> {
    pub open: Rows<'s, (u64, i64)>,
    pub times: Rows<'s, (u64, i64)>,
}

/// What the journals of an input must know of it.
#[derive(Clone)]
pub struct StoredInput {
    pub upgrade: Arc<Upgrade>,
    /// Whether this run's first logical time has the whole table.
    pub is_snapshot: bool,
}

pub struct Journals<'s> {
    pub inputs: Vec<InputJournals<'s>>,
    watermark: Journal<'s, WatermarkState>,
    sources: Journal<'s, SourcesState>,
    closed: Journal<'s, Record>,
    expiry: Option<Expiry<'s>>,
    processes: u64,
}

pub struct InputJournals<'s> {
    rows: Journal<'s, Stored>,
    upserts: Journal<'s, (Vec<Cell>, Stored)>,
    /// The last snapshot, for a job whose `rows` forget closed windows.
    table: Journal<'s, Stored>,
    /// The logical time of this run's snapshot.
    snapshot_time: Option<u64>,
    admitted: Option<Rows<'s>>,
    /// Whether the result depends on the logical times at which the rows came.
    pub is_ordered: bool,
}

impl<'s> Journals<'s> {
    pub fn new(flow: &mut Flow<'s>, inputs: &[StoredInput], processes: usize) -> Self {
        Self {
            inputs: inputs.iter().enumerate().map(|(index, input)| InputJournals::new(flow, index, input)).collect(),
            watermark: flow.journal("watermark").folded(),
            sources: flow.journal("sources").folded(),
            closed: flow.journal("closed").folded(),
            expiry: None,
            processes: processes as u64,
        }
    }

    /// It is folded, and so rises only at the end of a replay, which therefore finds no row late.
    pub fn watermark(&self, rows: &Rows<'s>, lateness: Lateness, sources: Option<Sources<'s>>) -> Watermark<'s, u64> {
        let (watermark, state) = rows.watermark_from(lateness.clone(), self.watermark.replayed());
        self.watermark.record(state);
        // An earlier run may have had sources, even if this one has none.
        let none = || concatenate(rows.scope(), []);
        let Sources { open, times } = sources.unwrap_or_else(|| Sources { open: none(), times: none() });
        let (watermark, state) = watermark.held_by_slowest(&lateness, open, times, self.sources.replayed());
        self.sources.record(state);
        watermark
    }

    /// Stores closed windows by their results instead of their rows.
    ///
    /// A replay then closes windows of which only some rows are left, so this returns the true results to use instead.
    pub fn keep_closed(&mut self, closed: Rows<'s, Record>, expiry: Expiry<'s>) -> Rows<'s, Record> {
        self.expiry = Some(expiry);
        self.closed.keep(closed)
    }

    /// Lets the store drop the closed windows that ended `retention` or more before `watermark`.
    #[cfg(feature = "serve")]
    pub fn forget_closed(&self, watermark: &Watermark<'s, u64>, retention: i64) {
        self.closed.forget(watermark, move |closed, level| {
            closed.retain(|row| row.payload.window.is_none_or(|window| window.end > level.saturating_sub(retention)));
        });
    }

    /// Records the admitted rows, now that the job has said which it needs.
    pub fn complete(self) {
        for InputJournals { rows: journal, admitted, is_ordered, .. } in self.inputs {
            let Some(mut rows) = admitted.map(|rows| rows.map(to_stored)) else { continue };
            match self.expiry {
                Some(Expiry::Before(ref earliest)) => {
                    journal.forget(earliest, |rows, earliest| rows.retain(|row| row.payload.1.0 >= earliest));
                }
                Some(Expiry::Sessions(ref watermark, gap)) => {
                    rows = gather_keys(rows, self.processes);
                    journal.forget(watermark, move |rows, level| keep_open_sessions(rows, level, gap));
                }
                None => {}
            }
            if is_ordered { journal } else { journal.folded() }.record(rows);
        }
    }
}

impl<'s> InputJournals<'s> {
    fn new(flow: &mut Flow<'s>, index: usize, input: &StoredInput) -> Self {
        let [for_rows, for_upserts] = [input.upgrade.clone(), input.upgrade.clone()];
        let upgrade_rows = move |rows: &mut Vec<Change<Stored>>| {
            rows.iter_mut().for_each(|row| upgrade_row(&mut row.payload, &for_rows));
        };
        let upserts = flow.journal(&format!("upserts {index}")).folded();
        Self {
            rows: flow.journal(&format!("rows {index}")).upgraded_by(upgrade_rows),
            upserts: upserts.upgraded_by(move |held| upgrade_upserts(held, &for_upserts)),
            table: flow.journal(&format!("table {index}")).folded(),
            snapshot_time: input.is_snapshot.then(|| flow.first_time()),
            admitted: None,
            is_ordered: false,
        }
    }

    /// The changes that `rows` stand for: themselves, or how they differ from the stored rows if they are a snapshot.
    ///
    /// The store may have forgotten the rows below `cutoff`. Those are compared with the last snapshot instead, so that
    /// only the ones that have changed are late.
    pub fn changes(&self, rows: Rows<'s>, cutoff: impl FnOnce() -> Option<Watermark<'s, u64>>) -> Rows<'s> {
        let Some(time) = self.snapshot_time else { return rows };
        let Some(cutoff) = cutoff() else { return difference(rows, self.replayed(), time) };
        let table = self.table.replayed().map(from_stored);
        self.table.record(difference(rows.clone(), table.clone(), time).map(to_stored));
        let [stored, table] = [self.replayed(), table].map(|rows| rows.delay(move |_| time).on_time(&cutoff));
        difference(rows, stored.rows.concat(table.rejected.map(|(row, _)| row)), time)
    }

    /// If this run has a snapshot, the `stored` identities that are not among those of its rows.
    pub fn gone(
        &self,
        stored: Rows<'s, Held>,
        identities: impl FnOnce() -> Rows<'s, Vec<Cell>>,
    ) -> Option<Rows<'s, Vec<Cell>>> {
        let time = self.snapshot_time?;
        let as_row = |identity: Vec<Cell>| from_stored((Key::default(), (0, identity.into())));
        let stored = stored.map(move |(identity, _)| as_row(identity));
        let gone = difference(identities().map(as_row), stored, time).inner.filter(|change| change.2 < 0);
        Some(gone.as_collection().negate().map(|(_, (_, values))| values.cells.into_vec()))
    }

    pub fn replayed(&self) -> Rows<'s> {
        self.rows.replayed().map(from_stored)
    }

    pub fn record(&mut self, admitted: Rows<'s>) {
        self.admitted = Some(admitted);
    }

    /// An identity has `width` cells. It is stored with one more if its row has a past.
    pub fn replayed_upserts(&self, width: usize) -> Rows<'s, Held> {
        self.upserts.replayed().map(move |(mut identity, row)| {
            let past = identity.drain(width..).next();
            (identity, Live::restored(from_stored(row), past))
        })
    }

    pub fn record_upserts(&self, held: Rows<'s, Held>) {
        self.upserts.record(held.map(|(mut identity, live)| {
            identity.extend(live.past());
            (identity, to_stored(live.row))
        }));
    }

    /// `rows` without what a replay causes.
    pub fn fresh(&self, rows: Rows<'s>) -> Rows<'s> {
        self.rows.fresh(rows)
    }
}

fn upgrade_row((key, (_, cells)): &mut Stored, upgrade: &Upgrade) {
    *key = upgrade.key(key);
    upgrade.cells(cells);
}

/// Of identities that turn out to be one, such as `41` and `41.0`, the row that came last stands.
fn upgrade_upserts(held: &mut Vec<Change<(Vec<Cell>, Stored)>>, upgrade: &Upgrade) {
    let mut counts = BTreeMap::<_, (u64, isize)>::new();
    for Change { payload, time, diff } in mem::take(held) {
        let (last, count) = counts.entry(payload).or_default();
        (*last, *count) = (time, *count + diff);
    }
    let mut latest = BTreeMap::new();
    for ((mut identity, mut row), (time, _)) in counts.into_iter().filter(|(_, (_, count))| *count > 0) {
        upgrade.identity(&mut identity);
        upgrade_row(&mut row, upgrade);
        let standing = latest.entry(identity).or_insert(None);
        *standing = standing.take().max(Some((time, row)));
    }
    let latest = latest.into_iter().filter_map(|(identity, standing)| Some((identity, standing?)));
    held.extend(latest.map(|(identity, (time, row))| ((identity, row), time, 1).into()));
}

/// Sends each key to one process, the same for any number of workers and in every release.
fn gather_keys(rows: Rows<'_, Stored>, processes: u64) -> Rows<'_, Stored> {
    if processes == 1 {
        return rows;
    }
    let workers_each = rows.scope().peers() as u64 / processes;
    let route = move |((key, _), ..): &(Stored, u64, isize)| {
        let [low, high, ..] = *blake3::hash(key.as_bytes()).as_bytes();
        u64::from(u16::from_le_bytes([low, high])) % processes * workers_each
    };
    rows.inner.exchange(route).as_collection()
}

/// Walks back from the watermark, through each key's rows, until a gap.
fn keep_open_sessions(rows: &mut Vec<Change<Stored>>, watermark: i64, gap: i64) {
    rows.sort_by(|a, b| (&a.payload.0, Reverse(a.payload.1.0)).cmp(&(&b.payload.0, Reverse(b.payload.1.0))));
    let (mut current, mut start) = (None, watermark);
    rows.retain(|Change { payload: (key, (time, _)), .. }| {
        if current.as_ref() != Some(key) {
            (current, start) = (Some(key.clone()), watermark);
        }
        let is_needed = time.saturating_add(gap) > start;
        if is_needed {
            start = start.min(*time);
        }
        is_needed
    });
}

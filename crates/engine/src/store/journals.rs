//! The journals of a job's dataflow.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;

use differential_dataflow::AsCollection;
use recant_operators::{Change, SourcesState, WatermarkState, Window};
use recant_plan::{Cell, Origin, Plan, Row, Upgrade};
use recant_runtime::{Flow, Journal};
use timely::dataflow::operators::Exchange;

use super::{RowShape, StoredResult, StoredRow, StoredSource};
use crate::edge::{Batches, Changes, Level, batched, unbatched};

/// A key, a window and its values.
pub type WindowResult = (Row, (Window, Vec<Cell>));

/// Which rows a job with closing windows can do without.
pub enum Expiry<'s> {
    /// Those whose times are below this.
    Before(Level<'s>),
    /// Those of the sessions with this gap that the watermark has closed.
    Sessions(Level<'s>, i64),
}

pub struct Journals<'s> {
    pub sources: Vec<SourceJournals<'s>>,
    closed: Journal<'s, StoredResult>,
    processes: u64,
}

pub struct SourceJournals<'s> {
    pub rows: Journal<'s, StoredRow>,
    /// Each upsert key, and the row that it stands for.
    pub upserts: Journal<'s, (Vec<Cell>, StoredRow)>,
    /// The last snapshot, for a job whose `rows` forget closed windows.
    pub table: Journal<'s, StoredRow>,
    /// The state of its watermark, and that of the feeds which hold it back.
    pub watermark: Option<(Journal<'s, WatermarkState>, Journal<'s, SourcesState>)>,
    /// The logical time of this run's snapshot.
    pub snapshot_time: Option<u64>,
    /// It is recorded once the operators above have said which of it they need.
    pub admitted: Option<Changes<'s, StoredRow>>,
    expiry: Option<Expiry<'s>>,
    /// Whether the result depends on the logical times at which the rows came.
    pub is_ordered: bool,
}

impl<'s> Journals<'s> {
    pub fn new(flow: &mut Flow<'s>, plan: &Plan, stored: &[StoredSource], processes: usize) -> Self {
        let mut sources: Vec<_> =
            stored.iter().enumerate().map(|(index, source)| SourceJournals::new(flow, index, source)).collect();
        let timed = sources.iter_mut().zip(plan.sources()).filter(|(_, source)| source.timing.lateness.is_some());
        for (number, (journals, _)) in timed.enumerate() {
            let name = |name: &str| if number == 0 { name.to_owned() } else { format!("{name} {number}") };
            // It is folded, and so rises only at the end of a replay, which therefore finds no row late.
            let watermark = flow.journal(&name("watermark")).folded();
            journals.watermark = Some((watermark, flow.journal(&name("sources")).folded()));
        }
        Self { sources, closed: flow.journal("closed").folded(), processes: processes as u64 }
    }

    /// Stores the `closed` windows over a `source` by their results instead of their rows.
    ///
    /// A replay then closes windows of which only some rows are left, so this returns the true results to use instead.
    pub fn keep_closed(
        &mut self,
        source: usize,
        closed: Changes<'s, WindowResult>,
        expiry: Expiry<'s>,
    ) -> Changes<'s, WindowResult> {
        self.sources[source].expiry = Some(expiry);
        let stored = |(key, (window, values)): WindowResult| StoredResult {
            key: key.cells().collect(),
            window: Some(window),
            values,
        };
        self.closed.record(closed.clone().map(stored));
        // Version 1 also stored the notes of `drift` here, with no window.
        let earlier = self.closed.replayed().flat_map(|it| Some((it.key.cells().collect(), (it.window?, it.values))));
        self.closed.fresh(closed).concat(earlier)
    }

    /// Lets the store drop the closed windows that ended `retention` or more before `watermark`.
    pub fn forget_closed(&self, watermark: &Level<'s>, retention: i64) {
        self.closed.forget(watermark, move |closed, level| {
            closed.retain(|row| row.payload.window.is_none_or(|window| window.end > level.saturating_sub(retention)));
        });
    }

    /// Ends the building of the dataflow.
    pub fn complete(self) {
        for SourceJournals { rows: journal, admitted, is_ordered, expiry, .. } in self.sources {
            let Some(mut rows) = admitted else { continue };
            match expiry {
                Some(Expiry::Before(earliest)) => {
                    journal.forget(&earliest, |rows, earliest| rows.retain(|row| row.payload.1.0 >= earliest));
                }
                Some(Expiry::Sessions(watermark, gap)) => {
                    rows = gather_keys(rows, self.processes);
                    journal.forget(&watermark, move |rows, level| keep_open_sessions(rows, level, gap));
                }
                None => {}
            }
            if is_ordered { journal } else { journal.folded() }.record(rows);
        }
    }
}

impl<'s> SourceJournals<'s> {
    fn new(flow: &mut Flow<'s>, index: usize, source: &StoredSource) -> Self {
        let [for_rows, for_upserts] = [source.upgrade.clone(), source.upgrade.clone()];
        let upgrade_rows = move |rows: &mut Vec<Change<StoredRow>>| {
            rows.iter_mut().for_each(|row| upgrade_row(&mut row.payload, &*for_rows));
        };
        let upserts = flow.journal(&format!("upserts {index}")).folded();
        Self {
            rows: flow.journal(&format!("rows {index}")).upgraded_by(upgrade_rows),
            upserts: upserts.upgraded_by(move |held| upgrade_upserts(held, &*for_upserts)),
            table: flow.journal(&format!("table {index}")).folded(),
            watermark: None,
            snapshot_time: source.is_snapshot.then(|| flow.first_time()),
            admitted: None,
            expiry: None,
            is_ordered: false,
        }
    }
}

pub fn to_stored(batches: Batches<'_>, shape: RowShape) -> Changes<'_, StoredRow> {
    unbatched(batches, move |batch, index| [shape.store_from(batch, index)])
}

pub fn from_stored(rows: Changes<'_, StoredRow>, shape: RowShape) -> Batches<'_> {
    batched(rows, shape.width, move |batch, row, diff| batch.push(shape.cells(row), diff, Origin::NONE))
}

fn upgrade_row((key, (_, cells)): &mut StoredRow, upgrade: &dyn Upgrade) {
    *key = key.cells().map(|cell| upgrade.key(&cell)).collect();
    *cells = upgrade.cells(cells).into();
}

/// Of identities that turn out to be one, such as `41` and `41.0`, the row that came last stands.
fn upgrade_upserts(held: &mut Vec<Change<(Vec<Cell>, StoredRow)>>, upgrade: &dyn Upgrade) {
    let mut counts = BTreeMap::<_, (u64, isize)>::new();
    for Change { payload, time, diff } in mem::take(held) {
        let (last, count) = counts.entry(payload).or_default();
        (*last, *count) = (time, *count + diff);
    }
    let mut latest = BTreeMap::new();
    for ((identity, mut row), (time, _)) in counts.into_iter().filter(|(_, (_, count))| *count > 0) {
        upgrade_row(&mut row, upgrade);
        let standing = latest.entry(Vec::from_iter(identity.iter().map(|cell| upgrade.key(cell)))).or_insert(None);
        *standing = standing.take().max(Some((time, row)));
    }
    let latest = latest.into_iter().filter_map(|(identity, standing)| Some((identity, standing?)));
    held.extend(latest.map(|(identity, (time, row))| ((identity, row), time, 1).into()));
}

/// Sends each key to one process, the same for any number of workers and in every release.
fn gather_keys(rows: Changes<'_, StoredRow>, processes: u64) -> Changes<'_, StoredRow> {
    if processes == 1 {
        return rows;
    }
    let workers_each = rows.scope().peers() as u64 / processes;
    let route = move |((key, _), ..): &(StoredRow, u64, isize)| {
        let [low, high, ..] = *blake3::hash(key.as_bytes()).as_bytes();
        u64::from(u16::from_le_bytes([low, high])) % processes * workers_each
    };
    rows.inner.exchange(route).as_collection()
}

/// Walks back from the watermark, through each key's rows, until a gap.
fn keep_open_sessions(rows: &mut Vec<Change<StoredRow>>, watermark: i64, gap: i64) {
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

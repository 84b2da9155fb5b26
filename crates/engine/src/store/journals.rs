//! The journals of a job's dataflow.

use std::cmp::Reverse;

use differential_dataflow::AsCollection;
use recant_operators::{Change, SourcesState, WatermarkState, Window};
use recant_plan::{Batch, Cell, Plan, Row};
use recant_runtime::{Flow, Journal};
use timely::dataflow::operators::Exchange;

use super::rows::Columns;
use super::{RowShape, Storage, StoredKey, StoredResult, StoredSource, version_1};
use crate::edge::{Batches, Changes, Level, unbatched};

/// A source's cells, in the order of the store.
type Cells = Vec<Cell>;
/// A key, a window and its values.
pub type WindowResult = (Row, (Window, Row));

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
}

pub struct SourceJournals<'s> {
    pub shape: RowShape,
    pub rows: Journal<'s, Cells>,
    /// What earlier runs have admitted, unless a checkpoint stands in for that.
    pub stored: Option<Batches<'s>>,
    /// Each upsert key, and the row that it stands for.
    pub upserts: Journal<'s, Cells>,
    /// The last snapshot, for a job whose `rows` forget closed windows.
    table: Journal<'s, Cells>,
    /// If this run has a snapshot, its logical time and what `table` has.
    pub snapshot: Option<(u64, Batches<'s>)>,
    /// The state of its watermark, and that of the feeds which hold it back.
    pub watermark: Option<(Journal<'s, WatermarkState>, Journal<'s, SourcesState>)>,
    /// It is recorded once the operators above have said which of it they need.
    pub admitted: Option<Batches<'s>>,
    expiry: Option<Expiry<'s>>,
    /// Whether the result depends on the logical times at which the rows came.
    pub is_ordered: bool,
    processes: u64,
}

/// Those of the journals of the source in this slot.
pub fn names(slot: usize) -> [String; 5] {
    let numbered = |name: &str| format!("{name} {slot}");
    let timed = |name: &str| if slot == 0 { name.to_owned() } else { numbered(name) };
    [numbered("rows"), numbered("upserts"), numbered("table"), timed("watermark"), timed("sources")]
}

impl<'s> Journals<'s> {
    /// The source with the index `cached` is not replayed.
    pub fn new(flow: &mut Flow<'s>, plan: &Plan, storage: &Storage, cached: Option<usize>, processes: usize) -> Self {
        let sources = plan.leaves().iter().zip(&storage.sources).enumerate();
        let sources = sources
            .map(|(at, (plan, source))| SourceJournals::new(flow, plan, source, cached != Some(at), processes))
            .collect();
        storage.idle_slots.iter().flat_map(|&slot| names(slot)).for_each(|name| drop(flow.journal::<()>(&name)));
        Self { sources, closed: flow.journal("closed").folded() }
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
            values: values.cells().collect(),
        };
        self.closed.record(closed.clone().map(stored));
        // Version 1 also stored the notes of `drift` here, with no window.
        let earlier = self
            .closed
            .replayed()
            .flat_map(|it| Some((it.key.cells().collect(), (it.window?, it.values.iter().collect()))));
        self.closed.fresh(closed).concat(earlier)
    }

    /// Lets the store drop the closed windows that ended `retention` or more before `watermark`.
    pub fn forget_closed(&self, watermark: &Level<'s>, retention: i64) {
        let last_needed = move |window: Window| window.end.saturating_add(retention) - 1;
        self.closed.forget_before(watermark, move |row| row.window.map_or(i64::MAX, last_needed));
    }

    /// Ends the building of the dataflow.
    pub fn complete(self) {
        for SourceJournals { shape, rows: journal, admitted, is_ordered, expiry, processes, .. } in self.sources {
            let Some(rows) = admitted else { continue };
            let (journal, keys) = (if is_ordered { journal } else { journal.folded() }, shape.keys);
            let time = shape.stored_time().unwrap_or(0);
            match expiry {
                Some(Expiry::Before(earliest)) => journal.forget_before(&earliest, move |row| time_of(row, time)),
                Some(Expiry::Sessions(watermark, gap)) => {
                    journal.forget(&watermark, move |rows, level| keep_open_sessions(rows, [keys, time], level, gap));
                    let rows = unbatched(rows, |batch, index| [batch.cells(index).collect()]);
                    journal.record(gather_keys(rows, keys, processes));
                    continue;
                }
                None => {}
            }
            record(&journal, rows, &shape);
        }
    }
}

impl<'s> SourceJournals<'s> {
    fn new(flow: &mut Flow<'s>, plan: &Plan, source: &StoredSource, is_replayed: bool, processes: usize) -> Self {
        let ([rows, upserts, table, watermark, holds], shape) =
            (names(source.slot), RowShape::of(plan, &source.places));
        let [for_rows, for_upserts] = [(); 2].map(|()| (shape.clone(), source.upgrade.clone()));
        let [rows, upserts, table] =
            [rows, upserts, table].map(|name| flow.packed_journal(&name, Columns { time: None }));
        let rows = rows.upgraded_by(move |held| version_1::rows(held, &for_rows.0, &*for_rows.1));
        let upserts =
            upserts.folded().upgraded_by(move |held| version_1::upserts(held, &for_upserts.0, &*for_upserts.1));
        let has_watermark = plan.sources()[0].timing.lateness.is_some();
        Self {
            stored: is_replayed.then(|| replayed(&rows, flow, &shape)),
            snapshot: source.is_snapshot.then(|| (flow.first_time(), replayed(&table, flow, &shape))),
            // It is folded, and so rises only at the end of a replay, which therefore finds no row late.
            watermark: has_watermark.then(|| (flow.journal(&watermark).folded(), flow.journal(&holds).folded())),
            shape,
            rows,
            upserts,
            table: table.folded(),
            admitted: None,
            expiry: None,
            is_ordered: false,
            processes: processes as u64,
        }
    }

    /// A row and its retraction go to one process's store, where they cancel.
    pub fn record_upserts(&self, changes: Changes<'s, Cells>) {
        self.upserts.record(gather_keys(changes, usize::MAX, self.processes));
    }

    /// Takes the changes from the last snapshot to this run's.
    pub fn record_snapshot(&self, changes: Batches<'s>) {
        record(&self.table, changes, &self.shape);
    }
}

fn record<'s>(journal: &Journal<'s, Cells>, batches: Batches<'s>, shape: &RowShape) {
    let (packing, columns) = (Columns { time: shape.stored_time() }, shape.columns.clone());
    journal.record_packs(journal.fresh(batches).flat_map(move |batch| packing.pack_batch(batch.project(&columns))));
}

fn replayed<'s>(journal: &Journal<'s, Cells>, flow: &mut Flow<'s>, shape: &RowShape) -> Batches<'s> {
    let places = shape.places.clone();
    let batches = journal.replayed_packs(flow).map(|bytes| Batch::decode(&bytes).expect("it has passed its checksum"));
    batches.filter(|batch| !batch.is_empty()).map(move |batch| batch.project(&places))
}

pub fn time_of(row: &[Cell], column: usize) -> i64 {
    row.get(column).and_then(Cell::integer).unwrap_or(0)
}

/// Sends each key to one process, the same for any number of workers and in every release.
fn gather_keys(rows: Changes<'_, Cells>, keys: usize, processes: u64) -> Changes<'_, Cells> {
    if processes == 1 {
        return rows;
    }
    let workers_each = rows.scope().peers() as u64 / processes;
    let route = move |(row, ..): &(Cells, u64, isize)| {
        let [low, high, ..] = *blake3::hash(StoredKey::from_iter(row.iter().take(keys).cloned()).as_bytes()).as_bytes();
        u64::from(u16::from_le_bytes([low, high])) % processes * workers_each
    };
    rows.inner.exchange(route).as_collection()
}

/// Walks back from the watermark, through each key's rows, until a gap. The rows begin with so many `keys`.
fn keep_open_sessions(rows: &mut Vec<Change<Cells>>, [keys, time]: [usize; 2], watermark: i64, gap: i64) {
    let latest_first = |row: &Change<Cells>| Reverse(time_of(&row.payload, time));
    rows.sort_by(|a, b| (&a.payload[..keys], latest_first(a)).cmp(&(&b.payload[..keys], latest_first(b))));
    let (mut current, mut start) = (None, watermark);
    rows.retain(|Change { payload: row, .. }| {
        let (key, time) = (&row[..keys], time_of(row, time));
        if current.as_deref() != Some(key) {
            (current, start) = (Some(key.to_vec()), watermark);
        }
        let is_needed = time.saturating_add(gap) > start;
        if is_needed {
            start = start.min(time);
        }
        is_needed
    });
}

//! Each row with functions of the rows around it, over any order and any frames.
//!
//! The library's `lag` and `rolling` each take one frame, which ends at its row. Here all the functions of one order share
//! one copy of the rows, and so agree on the places of those that tie.

mod functions;
mod partition;
mod reach;

use std::mem;

use differential_dataflow::Hashable;
use foldhash::HashMap;
use recant_operators::kernel::{Kernel, MeanHeap, Shell, Sink};
use recant_plan::operators::Over;
use recant_plan::{Plan, Row, RowList, Rows, SortKey};

use super::Renderer;
use crate::edge::{Changes, Chunks, Edge, unbatched};
use crate::findings::Notice;
use functions::Functions;
use partition::Partition;
use reach::Entry;

/// Rows are freed in a sweep over all keys, once there are twice as many as after the last, and so many more.
const LEAST_GROWTH: usize = 256;

/// A row's key, its event time or 0, one column that sorts it, and the row.
type Placed = (Row, (i64, (Row, Row)));

impl<'s> Renderer<'_, 's> {
    pub(super) fn over(&mut self, over: &Over, plan: &Plan, input: Edge<'s>) -> Chunks<'s> {
        let time = plan.bounds().first().map(|(column, _)| *column);
        let (level, rows) =
            (time.and_then(|time| self.level(plan, time)), placed(input, &over.keys, time, &over.order));
        let frees = time.map(|time| if over.keys.contains(&time) { Frees::Partitions } else { Frees::Rows });
        let (partitions, changes, rows_kept, swept, heap) = Default::default();
        let kernel =
            Partitions { functions: Functions::new(over), frees, partitions, changes, rows: rows_kept, swept, heap };
        let (chunks, stops) = Shell::new("Over", rows).watermark(level.as_ref()).routed(|it| it.0.hashed(), kernel);
        self.notices.push(stops);
        chunks
    }
}

/// What the watermark's column is: one of the keys, or the first of the sort keys.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frees {
    Partitions,
    Rows,
}

struct Partitions {
    functions: Functions,
    frees: Option<Frees>,
    /// By their keys, and their event times if those are among the keys.
    partitions: HashMap<(Row, i64), Partition>,
    changes: HashMap<(Row, i64), Vec<(Entry, isize)>>,
    /// How many distinct rows there are, and how many there were after the last sweep.
    rows: usize,
    swept: usize,
    heap: MeanHeap,
}

impl Partitions {
    fn sweep(&mut self, watermark: i64) {
        self.partitions.retain(|(_, time), partition| match self.frees {
            Some(Frees::Partitions) => *time >= watermark,
            _ => {
                partition.evict(&self.functions, watermark);
                !partition.is_empty()
            }
        });
        self.rows = self.partitions.values().map(Partition::len).sum();
        self.swept = self.rows;
    }
}

impl Kernel for Partitions {
    type In = Placed;
    type Out = Rows;
    type Side = Notice;

    fn absorb(&mut self, changes: impl Iterator<Item = (Placed, isize)>) {
        for ((key, (time, (order, row))), diff) in changes {
            let key = (key, if self.frees == Some(Frees::Partitions) { time } else { 0 });
            self.changes.entry(key).or_default().push((self.functions.entry(order, row), diff));
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Rows>, stops: &mut impl Sink<Notice>) {
        let mut results = RowList::default();
        for (key, mut changes) in mem::take(&mut self.changes) {
            differential_dataflow::consolidation::consolidate(&mut changes);
            self.heap.observe(changes.iter().map(|(entry, _)| &entry.row));
            let mut partition = self.partitions.remove(&key).unwrap_or_else(|| Partition::new(&self.functions));
            self.rows -= partition.len();
            if let Err(why) = partition.apply(&self.functions, changes, &mut results) {
                stops.emit(Notice::Stop(why), 1);
            }
            self.rows += partition.len();
            self.partitions.extend((!partition.is_empty()).then_some((key, partition)));
        }
        out.emit_all(results.into_chunks().map(|chunk| (chunk, 1)));
        if self.frees.is_some() && self.rows > 2 * self.swept + LEAST_GROWTH {
            self.sweep(watermark);
        }
    }

    fn bytes(&self) -> usize {
        self.rows * (size_of::<(Entry, isize)>() + self.heap.of_a_row())
            + self.partitions.len() * size_of::<((Row, i64), Partition)>()
    }
}

fn placed<'s>(input: Edge<'s>, keys: &[usize], time: Option<usize>, order: &[SortKey]) -> Changes<'s, Placed> {
    let (keys, order, mut parts, mut scratch) = (keys.to_vec(), order.to_vec(), Rows::default(), Vec::new());
    unbatched(input.batches(), move |batch, index| {
        parts.clear();
        keys.iter().for_each(|&column| parts.push_from(&batch.columns[column], index));
        parts.end_row(1);
        parts.push_order(&order, |column| batch.cell(column, index), &mut scratch);
        parts.end_row(1);
        batch.columns.iter().for_each(|column| parts.push_from(column, index));
        parts.end_row(1);
        let [key, order, row] = [0, 1, 2].map(|part| parts.get(part).0.to_row());
        [(key, (time.and_then(|time| batch.cell(time, index).integer()).unwrap_or(0), (order, row)))]
    })
}

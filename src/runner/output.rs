//! From the workers to the caller.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{fmt, mem};

use differential_dataflow::consolidation::consolidate_updates;
use differential_dataflow::{AsCollection, Data, ExchangeData, VecCollection};
use recant_operators::Change;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::ProbeHandle;
use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::operators::{Operator, Probe};
use timely::progress::ChangeBatch;

use super::crew::lock;

type Updates<D> = Vec<(D, u64, isize)>;

/// Sends each row to a worker of its `process`, where there are several processes with so many `workers` each.
///
/// The rows wait there until their logical time is complete, because another process may start on the next one before
/// the caller has read the last.
pub(super) fn deliver<'s, D: ExchangeData>(
    rows: VecCollection<'s, u64, D>,
    workers: usize,
    process: impl Fn(&D) -> usize + 'static,
) -> VecCollection<'s, u64, D> {
    let (processes, seat) = (rows.scope().peers() / workers, rows.scope().index() % workers);
    if processes == 1 {
        return rows;
    }
    let route = Exchange::new(move |update: &(D, u64, isize)| (process(&update.0) % processes * workers + seat) as u64);
    let delivered = rows.inner.unary_frontier::<CapacityContainerBuilder<_>, _, _, _>(route, "Deliver", |_, _| {
        let mut waiting = BTreeMap::new();
        move |(input, frontier), output| {
            input.for_each(|capability, updates: &mut Updates<D>| {
                for update @ (_, time, _) in updates.drain(..) {
                    waiting.entry(time).or_insert_with(|| (capability.delayed(&time, 0), Vec::new())).1.push(update);
                }
            });
            for (_, (capability, mut updates)) in waiting.extract_if(.., |time, _| !frontier.less_equal(time)) {
                output.session(&capability).give_container(&mut updates);
            }
        }
    });
    delivered.as_collection()
}

/// Hands each message to `keep`. The probe passes a logical time only once all of its messages have been kept.
pub(super) fn drain<D: 'static>(
    rows: VecCollection<'_, u64, D>,
    probe: &ProbeHandle<u64>,
    mut keep: impl FnMut(&mut Updates<D>) + 'static,
) {
    let done = rows.inner.unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(Pipeline, "Output", |_, _| {
        move |input, _| input.for_each(|_, updates| keep(updates))
    });
    done.probe_with(probe);
}

/// The changes to a collection that the caller has not taken yet.
pub struct Output<D>(Arc<Mutex<Kept<D>>>);

pub(super) struct Kept<D> {
    fresh: Updates<D>,
    recovered: ChangeBatch<D>,
}

impl<D> Default for Kept<D> {
    fn default() -> Self {
        Self { fresh: Vec::new(), recovered: ChangeBatch::new() }
    }
}

impl<D> fmt::Debug for Output<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").finish_non_exhaustive()
    }
}

impl<D: Data + Send> Output<D> {
    pub(super) fn gather(
        rows: VecCollection<'_, u64, D>,
        resumed_at: u64,
        kept: Arc<Mutex<Kept<D>>>,
        probe: &ProbeHandle<u64>,
    ) -> Self {
        let output = Self(kept.clone());
        drain(rows, probe, move |updates| {
            let mut kept = lock(&kept);
            for (row, _, diff) in updates.extract_if(.., |update| update.1 < resumed_at) {
                kept.recovered.update(row, diff as i64);
            }
            kept.fresh.append(updates);
        });
        output
    }

    /// Takes the changes so far: consolidated, and sorted by time, then retractions before inserts, then payload.
    ///
    /// Call it after a commit. After [`Runner::feed`](super::Runner::feed), it may hold part of the open time.
    pub fn changes(&self) -> Vec<Change<D>> {
        let mut updates = mem::take(&mut lock(&self.0).fresh);
        consolidate_updates(&mut updates);
        updates.sort_by_key(|&(_, time, diff)| (time, diff > 0));
        updates.into_iter().map(Change::from).collect()
    }

    /// Takes the collection as it stood when a run with a store was resumed: every row with its net count, in order.
    ///
    /// [`changes`](Self::changes) leaves these out, because an earlier run has shown them.
    pub fn recovered(&self) -> Vec<(D, isize)> {
        lock(&self.0).recovered.drain().map(|(row, count)| (row, count as isize)).collect()
    }
}

/// The whole of a collection, as of the latest commit.
pub struct Snapshot<D>(Arc<Mutex<BTreeMap<D, isize>>>);

impl<D> fmt::Debug for Snapshot<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

impl<D: Data + Send> Snapshot<D> {
    pub(super) fn gather(
        rows: VecCollection<'_, u64, D>,
        counts: Arc<Mutex<BTreeMap<D, isize>>>,
        probe: &ProbeHandle<u64>,
    ) -> Self {
        let snapshot = Self(counts.clone());
        drain(rows, probe, move |updates| {
            let mut counts = lock(&counts);
            for (row, _, diff) in updates.drain(..) {
                let count = counts.remove(&row).unwrap_or(0).wrapping_add(diff);
                counts.extend((count != 0).then_some((row, count)));
            }
        });
        snapshot
    }

    /// Every row with its net count, in order. Negative counts are included.
    pub fn rows(&self) -> Vec<(D, isize)> {
        lock(&self.0).iter().map(|(row, &count)| (row.clone(), count)).collect()
    }
}

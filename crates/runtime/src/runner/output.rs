//! A collection's changes, for the caller.

use std::sync::{Arc, Mutex};
use std::{fmt, mem};

use differential_dataflow::consolidation::consolidate_updates;
use differential_dataflow::{Data, ExchangeData, VecCollection};
use recant_operators::Change;
use timely::progress::ChangeBatch;

use super::Flow;
use super::drains::Updates;
use super::gather::Reader;
use super::shared::lock;

/// The changes to a collection that the caller has not taken yet.
pub struct Output<D>(pub(super) Arc<Mutex<Kept<D>>>);

pub(super) struct Kept<D> {
    fresh: Updates<D>,
    recovered: ChangeBatch<D>,
}

impl<D> Default for Kept<D> {
    fn default() -> Self {
        Self { fresh: Vec::new(), recovered: ChangeBatch::new() }
    }
}

impl<D: Data + Send> Reader<D> for Kept<D> {
    fn take(&mut self, mut updates: Updates<D>, first: u64, last: u64) {
        if last < first {
            self.recovered.extend(updates.into_iter().map(|(row, _, diff)| (row, diff as i64)));
        } else if self.fresh.is_empty() {
            self.fresh = updates;
        } else {
            self.fresh.append(&mut updates);
        }
    }
}

impl<D> fmt::Debug for Output<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").finish_non_exhaustive()
    }
}

impl<D: Data + Send> Output<D> {
    /// Takes the changes of the logical times that have been committed: consolidated, and sorted by time, then retractions
    /// before inserts, then payload.
    pub fn changes(&self) -> Vec<Change<D>> {
        in_order(mem::take(&mut lock(&self.0).fresh))
    }

    /// Takes the collection as it stood when a run with a store was resumed: every row with its net count, in order.
    ///
    /// [`changes`](Self::changes) leaves these out, because an earlier run has shown them.
    pub fn recovered(&self) -> Vec<(D, isize)> {
        lock(&self.0).recovered.drain().map(|(row, count)| (row, count as isize)).collect()
    }
}

pub(super) fn in_order<D: Ord>(mut updates: Updates<D>) -> Vec<Change<D>> {
    consolidate_updates(&mut updates);
    updates.sort_by_key(|&(_, time, diff)| (time, diff > 0));
    updates.into_iter().map(Change::from).collect()
}

impl<'s> Flow<'s> {
    /// Gathers a collection's changes for the caller, on process 0. They are kept until [`Output::changes`] takes them.
    pub fn output<D: ExchangeData>(&mut self, rows: VecCollection<'s, u64, D>) -> Output<D> {
        self.output_on(rows, |_| 0)
    }

    /// As [`output`](Self::output), but each row arrives on the process that `process` gives for it, modulo their
    /// number.
    pub fn output_on<D: ExchangeData>(
        &mut self,
        rows: VecCollection<'s, u64, D>,
        process: impl Fn(&D) -> usize + 'static,
    ) -> Output<D> {
        Output(self.gather(rows, process))
    }
}

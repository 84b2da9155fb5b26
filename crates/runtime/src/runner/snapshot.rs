//! A whole collection, for the caller.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use differential_dataflow::{Data, ExchangeData, VecCollection};
use recant_operators::{Change, NetCounts};

use super::Flow;
use super::drains::Updates;
use super::gather::Reader;
use super::output::in_order;
use super::shared::lock;

/// The whole of a collection, as of the latest commit. Its clones share it, and every read on any thread sees one commit.
///
/// ```
/// use recant::prelude::*;
///
/// let (mut run, (sales, counts)) = Runner::with_workers(2).build(|flow| {
///     let (sales, rows) = flow.input::<(char, ())>();
///     (sales, flow.snapshot(rows.group(Count).results))
/// })?;
/// sales.insert_all("abbc".chars().map(|shop| (shop, ())));
/// run.commit()?;
/// assert_eq!(counts.get(&'b'), [(2, 1)]);
/// assert_eq!(counts.range('b'..), [(('b', 2), 1), (('c', 1), 1)]);
///
/// let updates = counts.subscribe();
/// sales.retract(('c', ()));
/// run.commit()?;
/// assert_eq!(updates.recv()?.len(), 3);
/// assert_eq!(updates.recv()?, [(('c', 1), 1, -1).into()]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Snapshot<D>(pub(super) Arc<Mutex<Table<D>>>);

pub(super) struct Table<D> {
    counts: NetCounts<D>,
    /// The logical time of the latest commit.
    time: u64,
    /// `None` once the runner has gone.
    subscribers: Option<Vec<Sender<Vec<Change<D>>>>>,
}

impl<D> Default for Table<D> {
    fn default() -> Self {
        Self { counts: NetCounts::default(), time: 0, subscribers: Some(Vec::new()) }
    }
}

impl<D: Data + Send> Reader<D> for Table<D> {
    fn take(&mut self, updates: Updates<D>, _: u64, last: u64) {
        if let Some(subscribers) = self.subscribers.as_mut().filter(|subscribers| !subscribers.is_empty()) {
            let changes = in_order(updates.clone());
            subscribers.retain(|subscriber| changes.is_empty() || subscriber.send(changes.clone()).is_ok());
        }
        self.counts.extend(updates.into_iter().map(|(row, _, diff)| (row, diff)));
        self.time = last;
    }

    fn close(&mut self) {
        self.subscribers = None;
    }
}

impl<D> Clone for Snapshot<D> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<D> fmt::Debug for Snapshot<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").finish_non_exhaustive()
    }
}

impl<D: Data + Send> Snapshot<D> {
    /// Every row with its net count, in order. Negative counts are included.
    pub fn rows(&self) -> Vec<(D, isize)> {
        lock(&self.0).counts.iter().map(|(row, count)| (row.clone(), count)).collect()
    }

    /// A row's net count, in O(log n).
    pub fn count(&self, row: &D) -> isize {
        lock(&self.0).counts.get(row)
    }

    /// The first message has every row as it stands. Each later one has the changes of a commit that made any, as
    /// [`Output::changes`](super::Output::changes) orders them. Messages wait until they are taken, and end with the runner.
    pub fn subscribe(&self) -> Receiver<Vec<Change<D>>> {
        let ((sender, receiver), mut table) = (mpsc::channel(), lock(&self.0));
        drop(sender.send(table.counts.iter().map(|(row, count)| (row.clone(), table.time, count).into()).collect()));
        table.subscribers.iter_mut().for_each(|subscribers| subscribers.push(sender.clone()));
        receiver
    }
}

impl<K: Data + Send, V: Data + Send> Snapshot<(K, V)> {
    /// A key's values with their counts, in O(log n) and their number.
    pub fn get(&self, key: &K) -> Vec<(V, isize)> {
        self.range(key..=key).into_iter().map(|((_, value), count)| (value, count)).collect()
    }

    /// The rows of a range of keys, as [`rows`](Self::rows) gives them.
    pub fn range(&self, keys: impl RangeBounds<K>) -> Vec<((K, V), isize)> {
        let (table, from_start) = (lock(&self.0), (keys.start_bound(), Bound::Unbounded));
        let rows = table.counts.iter_from(|(key, _)| !from_start.contains(key));
        rows.take_while(|((key, _), _)| keys.contains(key)).map(|(row, count)| (row.clone(), count)).collect()
    }
}

impl<'s> Flow<'s> {
    /// Keeps the whole of a collection for the caller, on process 0.
    pub fn snapshot<D: ExchangeData>(&mut self, rows: VecCollection<'s, u64, D>) -> Snapshot<D> {
        Snapshot(self.gather(rows, |_| 0))
    }
}

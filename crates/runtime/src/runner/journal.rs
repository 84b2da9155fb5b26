//! The places in a dataflow at which changes go to the store, and come back from it.

use std::sync::{Arc, Mutex};

use differential_dataflow::{AsCollection, Data, VecCollection};
use recant_operators::{Change, Watermark};
use serde::Serialize;
use serde::de::DeserializeOwned;
use timely::dataflow::ProbeHandle;
use timely::dataflow::operators::vec::Filter;

use super::gather::drain;
use super::shared::lock;
use super::{Flow, Input};
use crate::store::{Log, Segments};

/// A named collection in the [`Store`](crate::Store). It gives back what earlier runs recorded in it.
///
/// Pass each input through [`keep`](Self::keep), and any dataflow goes on after a restart as if it had never stopped.
/// [`folded`](Self::folded) and [`forget`](Self::forget) keep the store small. Without a store, a journal does nothing.
///
/// Rows are stored through serde in postcard's format, which has no field names: a type of row must keep its fields and
/// their order, and cannot use `flatten`, `untagged` or `skip_serializing_if`. In a cluster, each process stores what its
/// own workers record.
pub struct Journal<'s, D: 'static> {
    log: Arc<Mutex<Log>>,
    input: Input<D>,
    replayed: VecCollection<'s, u64, D>,
    /// The first logical time after the replay, if there is a store.
    resumed_at: Option<u64>,
    probe: ProbeHandle<u64>,
}

impl<'s> Flow<'s> {
    /// The journal of this name, which no other in the dataflow may have.
    pub fn journal<D: Data + Send + Serialize + DeserializeOwned>(&mut self, name: &str) -> Journal<'s, D> {
        let (log, (input, replayed)) = (self.port::<Mutex<Log>>(), self.input());
        lock(&log).name = name.to_owned();
        lock(&log).compact_with::<D>(|_, _| ());
        Journal { log, input, replayed, resumed_at: self.shared.resumed_at, probe: self.probe.clone() }
    }
}

impl<'s, D: Data + Send + Serialize + DeserializeOwned> Journal<'s, D> {
    /// Promises that only each row's net count matters, and not the logical times at which it changed.
    ///
    /// The store then drops rows that were retracted, and replays all the others in one logical time. That holds for
    /// what feeds groups, windows and joins. It does not hold before a watermark, `checked`, `upsert` or an append-only
    /// aggregate, which judge changes by when they come.
    pub fn folded(self) -> Self {
        lock(&self.log).is_folded = true;
        self
    }

    /// [`record`](Self::record)s `rows`, and returns them with the [`replayed`](Self::replayed) ones.
    pub fn keep(&self, rows: VecCollection<'s, u64, D>) -> VecCollection<'s, u64, D> {
        self.record(rows.clone());
        self.fresh(rows).concat(self.replayed())
    }

    /// The changes of `rows`, except those that a replay causes.
    pub fn fresh<R: 'static>(&self, rows: VecCollection<'s, u64, R>) -> VecCollection<'s, u64, R> {
        let resumed_at = self.resumed_at.unwrap_or(0);
        rows.inner.filter(move |update| update.1 >= resumed_at).as_collection()
    }

    /// Stores the [`fresh`](Self::fresh) changes of `rows`.
    pub fn record(&self, rows: VecCollection<'s, u64, D>) {
        let Some(resumed_at) = self.resumed_at else { return };
        let (log, mut encoded) = (self.log.clone(), Segments::default());
        drain(rows, &self.probe, move |updates| {
            let mut fresh = updates.drain(..).filter(|update| update.1 >= resumed_at);
            let outcome = fresh.try_for_each(|(row, time, diff)| encoded.push(&row, time, diff));
            let mut log = lock(&log);
            log.unsaved.append(&mut encoded);
            if let Err(error) = outcome {
                log.fault = Some(log.unencodable(&error));
            }
        });
    }

    /// What earlier runs recorded. It comes at logical times before this run's first.
    pub fn replayed(&self) -> VecCollection<'s, u64, D> {
        let input = self.input.clone();
        lock(&self.log).replay_with(move |changes: Vec<Change<D>>| {
            input.update_all(changes.into_iter().map(|change| (change.payload, change.diff)));
        });
        self.replayed.clone()
    }

    /// Has a store of format version 1 pass all of this journal's changes through `upgrade`, in order of time, once and
    /// before they are replayed. It serves the command line, whose rules for reading a row have changed.
    #[doc(hidden)]
    pub fn upgraded_by(self, upgrade: impl Fn(&mut Vec<Change<D>>) + Send + 'static) -> Self {
        lock(&self.log).upgrade_with(upgrade);
        self
    }

    /// Lets the store drop rows that the dataflow no longer needs.
    ///
    /// Whenever the journal has doubled, `drop_unneeded` gets all of its changes, and the level that `watermark` had
    /// after the last of them. Those that it leaves are kept.
    pub fn forget(
        &self,
        watermark: &Watermark<'s, u64>,
        drop_unneeded: impl Fn(&mut Vec<Change<D>>, i64) + Send + 'static,
    ) {
        lock(&self.log).compact_with(drop_unneeded);
        let log = self.log.clone();
        drain(watermark.levels_on_each_worker(), &self.probe, move |levels| {
            let mut log = lock(&log);
            log.watermark = log.watermark.max(levels.drain(..).map(|(level, ..)| level).max());
        });
    }
}

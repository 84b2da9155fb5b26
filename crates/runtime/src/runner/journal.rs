//! The places in a dataflow at which changes go to the store, and come back from it.

use std::sync::{Arc, Mutex};

use differential_dataflow::{AsCollection, Data, VecCollection};
use recant_operators::{Change, Watermark};
use serde::Serialize;
use serde::de::DeserializeOwned;
use timely::dataflow::operators::vec::Filter;

use super::drains::Drains;
use super::shared::lock;
use super::{Flow, Input};
use crate::store::{Compaction, Encoding, Forget, Log, Pack, Packing, Segment, Segments, Upgrade};

/// A named collection in the [`Store`](crate::Store). It gives back what earlier runs recorded in it.
///
/// Pass each input through [`keep`](Self::keep), and any dataflow goes on after a restart as if it had never stopped.
/// [`folded`](Self::folded) and [`forget_before`](Self::forget_before) keep the store small. Without a store, a journal does nothing.
///
/// Rows are stored through serde in postcard's format, which has no field names: a type of row must keep its fields and
/// their order, and cannot use `flatten`, `untagged` or `skip_serializing_if`. In a cluster, each process stores what its
/// own workers record.
pub struct Journal<'s, D: 'static> {
    log: Arc<Mutex<Log>>,
    encoding: Arc<Encoding<D>>,
    input: Input<D>,
    replayed: VecCollection<'s, u64, D>,
    /// The first logical time after the replay, if there is a store.
    resumed_at: Option<u64>,
    drains: Drains,
}

impl<'s> Flow<'s> {
    /// The journal of this name, which no other in the dataflow may have.
    pub fn journal<D: Data + Send + Serialize + DeserializeOwned>(&mut self, name: &str) -> Journal<'s, D> {
        self.journal_of(Encoding::plain(name))
    }

    /// As [`journal`](Self::journal), for rows that are stored many at a time. They come and go fastest through
    /// [`record_packs`](Journal::record_packs) and [`replayed_packs`](Journal::replayed_packs).
    pub fn packed_journal<D: Data + Send + Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        packing: impl Packing<D>,
    ) -> Journal<'s, D> {
        self.journal_of(Encoding { packing: Some(Arc::new(packing)), ..Encoding::plain(name) })
    }

    fn journal_of<D: Data + Send + Serialize + DeserializeOwned>(&mut self, encoding: Encoding<D>) -> Journal<'s, D> {
        let (log, (input, replayed)) = (self.port::<Mutex<Log>>(), self.input());
        lock(&log).terms.name.clone_from(&encoding.journal);
        let (encoding, resumed_at, drains) = (Arc::new(encoding), self.shared.resumed_at, self.drains.clone());
        let journal = Journal { log, encoding, input, replayed, resumed_at, drains };
        journal.compact_by(Forget::Nothing);
        journal
    }
}

impl<'s, D: Data + Send + Serialize + DeserializeOwned> Journal<'s, D> {
    /// Promises that only each row's net count matters, and not the logical times at which it changed.
    ///
    /// The store then drops rows that were retracted, and replays all the others in one logical time. That holds for
    /// what feeds groups, windows and joins. It does not hold before a watermark, `checked`, `upsert` or an append-only
    /// aggregate, which judge changes by when they come.
    pub fn folded(self) -> Self {
        lock(&self.log).terms.is_folded = true;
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
        let (log, encoding) = (self.log.clone(), self.encoding.clone());
        self.drains.add(rows, move |updates| {
            let (fresh, mut encoded) = (updates.drain(..).filter(|update| update.1 >= resumed_at), Segments::default());
            let outcome = encoding.encode_all(fresh.map(Change::from).collect(), &mut encoded);
            let mut log = lock(&log);
            encoded.0.into_iter().for_each(|segment| log.unsaved.add(segment));
            log.fault = log.fault.take().or(outcome.err());
        });
    }

    /// As [`record`](Self::record), for changes that its packing would have packed so. Each pack counts once.
    pub fn record_packs(&self, packs: VecCollection<'s, u64, Pack>) {
        let Some(resumed_at) = self.resumed_at else { return };
        let log = self.log.clone();
        self.drains.add(packs, move |updates| {
            for (pack, time, _) in updates.drain(..).filter(|update| update.1 >= resumed_at) {
                let segment = Segment::of_pack(&pack, time);
                lock(&log).unsaved.add(segment);
            }
        });
    }

    /// What earlier runs recorded. It comes at logical times before this run's first.
    pub fn replayed(&self) -> VecCollection<'s, u64, D> {
        let (input, encoding) = (self.input.clone(), self.encoding.clone());
        lock(&self.log).replay =
            Some(Box::new(move |segment| encoding.decode(segment).map(|all| input.update_all(all))));
        self.replayed.clone()
    }

    /// In place of [`replayed`](Self::replayed): the bytes of each pack, for the workers to decode.
    pub fn replayed_packs(&self, flow: &mut Flow<'s>) -> VecCollection<'s, u64, Vec<u8>> {
        let ((input, packs), encoding) = (flow.input(), self.encoding.clone());
        lock(&self.log).replay = Some(Box::new(move |segment| {
            encoding.packs(segment).map(|packs| input.insert_all(packs.into_iter().map(<[u8]>::to_vec)))
        }));
        packs
    }

    /// Has a store of format version 1 pass all of this journal's changes through `convert`, in order of time, once and
    /// before they are replayed. It serves the engine, whose rules for reading a row have changed.
    #[doc(hidden)]
    pub fn upgraded_by<Old: Serialize + DeserializeOwned + 'static>(
        self,
        convert: impl Fn(Vec<Change<Old>>) -> Vec<Change<D>> + Send + 'static,
    ) -> Self {
        lock(&self.log).upgrade =
            Some(Box::new(Upgrade { encoding: self.encoding.clone(), convert: Box::new(convert) }));
        self
    }

    /// Lets the store drop each row whose `time` is below the `watermark`. It does so whenever the journal has doubled.
    pub fn forget_before(&self, watermark: &Watermark<'s, u64>, time: impl Fn(&D) -> i64 + Send + 'static) {
        self.compact_by(Forget::Before(Box::new(time)));
        self.follow(watermark);
    }

    /// As [`forget_before`](Self::forget_before), for rows that come in the order of their `time` and are never
    /// retracted. Each save drops a few of them, so that none has to wait for a compaction.
    pub fn forget_in_order(&self, watermark: &Watermark<'s, u64>, time: impl Fn(&D) -> i64 + Send + 'static) {
        lock(&self.log).terms.is_queue = true;
        self.forget_before(watermark, time);
    }

    /// As [`forget_before`](Self::forget_before), where the need for a row depends on others. It costs the memory for all.
    ///
    /// `drop_unneeded` gets all the journal's changes, and the level that `watermark` had after the last of them. Those
    /// that it leaves are kept.
    pub fn forget(
        &self,
        watermark: &Watermark<'s, u64>,
        drop_unneeded: impl Fn(&mut Vec<Change<D>>, i64) + Send + 'static,
    ) {
        self.compact_by(Forget::Among(Box::new(drop_unneeded)));
        self.follow(watermark);
    }

    fn compact_by(&self, forget: Forget<D>) {
        let compaction = Compaction { encoding: self.encoding.clone(), forget };
        lock(&self.log).terms.compaction = Some(Arc::new(Mutex::new(compaction)));
    }

    fn follow(&self, watermark: &Watermark<'s, u64>) {
        let log = self.log.clone();
        self.drains.add(watermark.levels_on_each_worker(), move |levels| {
            let mut log = lock(&log);
            log.watermark = log.watermark.max(levels.drain(..).map(|(level, ..)| level).max());
        });
    }
}

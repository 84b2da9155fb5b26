//! Starts a runner from where its store left off.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::saving::Saver;
use super::shared::lock;
use super::{Connected, Runner, RunnerBuilder};
use crate::cluster::Peers;
use crate::error::RunError;
use crate::store::{Fault, Log, Store, StoreErrorKind, Summary};

impl RunnerBuilder {
    /// Keeps the dataflow's [`Journal`](crate::Journal)s in `store`, and goes on from what it holds.
    ///
    /// In a [`Cluster`](crate::Cluster), every process has a store of its own.
    pub fn store(mut self, store: Store) -> Self {
        self.store = Some(store);
        self
    }

    /// Meets the peers, and finds the latest save that every process has.
    pub(super) fn connect_with_store(self) -> Result<Connected, RunError> {
        let Self { workers, cluster, ignores_rejections, mut store } = self;
        let peers = Peers::connect(cluster, workers)?;
        let standings = peers.all_gather(&store.as_ref().map(Store::standing))?;
        if let Some(without) = standings.iter().position(Option::is_none)
            && let Some(with) = standings.iter().position(Option::is_some)
        {
            return Err(RunError::Cluster(format!("process {with} keeps a state, but process {without} does not")));
        }
        if let Some(store) = &mut store {
            let standings: Vec<_> = standings.into_iter().flatten().collect();
            store.agree(&standings, peers.process()).map_err(|fault| store.error(fault))?;
        }
        Ok(Connected { workers, peers, ignores_rejections, store })
    }
}

impl Connected {
    /// What was given to the [`Runner::save`] that the run goes on from, such as how far the input had been read.
    pub fn bookmark(&self) -> &[u8] {
        self.store.as_ref().map_or(&[], Store::bookmark)
    }

    /// What its store holds.
    pub fn stored(&self) -> Summary {
        self.store.as_ref().map_or_else(Summary::default, Store::summary)
    }
}

impl Runner {
    /// Brings the dataflow to where `store` left off. The store is written to only once all of it has been read.
    pub(super) fn resume(mut self, store: Option<Store>) -> Result<Self, RunError> {
        let Some(mut store) = store else { return Ok(self) };
        let logs = self.shared.ports_of::<Mutex<Log>>();
        let mut resume = || -> Result<(), RunError> {
            check_names(&lock_all(&logs), &store).map_err(|fault| store.error(fault))?;
            store.upgrade(&lock_all(&logs))?;
            self.replay(&store, &logs)?;
            Ok(store.begin(&mut lock_all(&logs)).map_err(|fault| store.error(fault))?)
        };
        resume().inspect_err(|error| self.peers.abort(error))?;
        self.saver = Some(Saver::new(store, logs));
        Ok(self)
    }

    /// Folded journals come in one logical time, as late as can be: the one at which the input ended, or else the last.
    fn replay(&mut self, store: &Store, logs: &[impl AsRef<Mutex<Log>>]) -> Result<(), RunError> {
        let (end, finished_at) = (store.time(), store.finished_at());
        let fold = finished_at.unwrap_or(end.saturating_sub(1));
        self.replay_some(store, logs, false, |time| (time <= fold).then_some(time))?;
        self.skip_to(fold)?;
        self.replay_some(store, logs, true, |_| Some(fold))?;
        self.finished_at = finished_at;
        if fold + 1 < end {
            self.skip_to(fold + 1)?;
            self.replay_some(store, logs, false, |time| (time > fold).then_some(time))?;
        }
        self.skip_to(end)
    }

    /// Feeds each segment for which `when` has a logical time, of the journals that `are_folded` or of the others.
    fn replay_some(
        &mut self,
        store: &Store,
        logs: &[impl AsRef<Mutex<Log>>],
        are_folded: bool,
        when: impl Fn(u64) -> Option<u64>,
    ) -> Result<(), RunError> {
        let is_wanted = |log: &Log| log.replay.is_some() && log.terms.is_folded == are_folded;
        let named = logs.iter().map(AsRef::as_ref).filter(|log| is_wanted(&lock(log)));
        let named: BTreeMap<_, _> = named.map(|log| (lock(log).terms.name.clone(), log)).collect();
        store.read(&Vec::from_iter(named.keys().map(String::as_str)), |journal, segment| {
            let Some(time) = when(segment.time) else { return Ok(()) };
            self.skip_to(time)?;
            let replayed = lock(named[journal]).replay.as_ref().map_or(Ok(()), |replay| replay(&segment));
            Ok(replayed.map_err(|fault| store.error(fault))?)
        })
    }

    /// Passes on the waiting changes, and ends the logical times before `time`, without keeping step with the peers.
    fn skip_to(&mut self, time: u64) -> Result<(), RunError> {
        self.shared.hand_over();
        self.give_order(time);
        self.shared.await_done(self.order)?;
        self.shared.publish(time);
        Ok(())
    }
}

fn lock_all(logs: &[impl AsRef<Mutex<Log>>]) -> Vec<MutexGuard<'_, Log>> {
    logs.iter().map(|log| lock(log.as_ref())).collect()
}

fn check_names(logs: &[MutexGuard<Log>], store: &Store) -> Result<(), Fault> {
    let count = |name: &str| logs.iter().filter(|log| log.terms.name == name).count();
    let problem = if logs.is_empty() {
        StoreErrorKind::Dataflow("it has no journal; pass each input through `flow.journal(name).keep(rows)`".into())
    } else if let Some(log) = logs.iter().find(|log| count(&log.terms.name) > 1) {
        StoreErrorKind::Dataflow(format!("two journals are named {:?}", log.terms.name))
    } else if let Some(name) = store.journals().find(|name| count(name) == 0) {
        StoreErrorKind::OtherJob(format!("it has a journal {name:?}, and the dataflow has none"))
    } else {
        return Ok(());
    };
    Err(Fault(problem))
}

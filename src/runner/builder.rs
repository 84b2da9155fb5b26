//! From settings to a running dataflow, in two steps: connect, then build.

use std::sync::{Arc, mpsc};
use std::time::Instant;

use recant_operators::StateMeter;
use timely::WorkerConfig;
use timely::worker::Worker;

use super::crew::{Crew, Order};
use super::station::Station;
use super::{Flow, Runner};
use crate::cluster::{Cluster, Peers};
use crate::error::RunError;
#[cfg(feature = "store")]
use crate::store::Store;

/// The settings of a [`Runner`], before its dataflow is built.
#[derive(Debug)]
pub struct RunnerBuilder {
    pub(super) workers: usize,
    pub(super) cluster: Cluster,
    #[cfg(feature = "store")]
    pub(super) store: Option<Store>,
}

impl RunnerBuilder {
    pub(super) fn new(workers: usize) -> Self {
        Self {
            workers,
            cluster: Cluster::alone(),
            #[cfg(feature = "store")]
            store: None,
        }
    }

    /// Makes this one of several processes, each with that many workers.
    pub fn cluster(self, cluster: Cluster) -> Self {
        Self { cluster, ..self }
    }

    /// Waits for the other processes, if there are any, so that they can agree on something before they build.
    pub fn connect(self) -> Result<Connected, RunError> {
        let workers = self.workers;
        if !(1..=1024).contains(&workers) {
            return Err(RunError::Start(format!("there must be from 1 to 1024, not {workers}")));
        }
        #[cfg(feature = "store")]
        let connected = Self::connect_with_store(self);
        #[cfg(not(feature = "store"))]
        let connected = Ok(Connected { workers, peers: Peers::connect(self.cluster, workers)? });
        connected
    }

    /// Starts the workers, and calls `dataflow` on each. It must build the same dataflow every time.
    ///
    /// What it returns, usually the handles of its inputs and outputs, comes back with the runner. Make windows and
    /// aggregates outside it, where `?` works, and clone inside it those that are not `Copy`.
    pub fn build<H: Send + 'static>(
        self,
        dataflow: impl for<'s> Fn(&mut Flow<'s>) -> H + Send + Sync + 'static,
    ) -> Result<(Runner, H), RunError> {
        self.connect()?.build(dataflow)
    }
}

/// A [`Runner`] that has met its peers, and has no dataflow yet.
#[derive(Debug)]
pub struct Connected {
    pub(super) workers: usize,
    pub(super) peers: Peers,
    #[cfg(feature = "store")]
    pub(super) store: Option<Store>,
}

impl Connected {
    /// The processes of the run.
    pub fn peers(&self) -> &Peers {
        &self.peers
    }

    /// As [`RunnerBuilder::build`].
    pub fn build<H: Send + 'static>(
        self,
        dataflow: impl for<'s> Fn(&mut Flow<'s>) -> H + Send + Sync + 'static,
    ) -> Result<(Runner, H), RunError> {
        let (count, peers) = (self.workers, self.peers);
        #[cfg(feature = "store")]
        let resumed_at = self.store.as_ref().map(Store::time);
        #[cfg(not(feature = "store"))]
        let resumed_at = None;
        let (crew, meter) = (Arc::new(Crew::new(count, resumed_at)), StateMeter::default());
        let mut config = WorkerConfig::default();
        meter.install(&mut config);

        let (built, handles) = mpsc::channel();
        let (shared, others) = (crew.clone(), peers.clone());
        let work = move |allocator| {
            // It outlives a panic, because dropping it during one would make timely's network threads panic too.
            let mut worker = Worker::new(config.clone(), allocator, Some(Instant::now()));
            let outcome = shared.guard(|| {
                let (station, handles) = Station::new(&mut worker, &shared, &dataflow);
                drop(built.send(handles));
                shared.report_built();
                station.follow_orders(&shared);
            });
            if let Err(panic) = outcome {
                others.abort(panic);
            }
            let _ = shared.guard(|| drop(worker));
        };
        let (allocators, network) = peers.allocators(count).map_err(RunError::Start)?;
        let workers = timely::communication::initialize_from(allocators, network, work).map_err(RunError::Start)?;
        let alarmed = crew.clone();
        peers.set_alarm(move |breakdown| alarmed.fail(breakdown.into()));

        let runner = Runner {
            crew,
            workers,
            peers,
            order: Order::default(),
            fed: false,
            finished_at: None,
            meter,
            #[cfg(feature = "store")]
            store: None,
        };
        runner.crew.await_built()?;
        #[cfg(feature = "store")]
        let runner = runner.resume(self.store)?;
        Ok((runner, handles.recv().map_err(|error| RunError::Start(error.to_string()))?))
    }
}

//! From settings to a running dataflow, in two steps: connect, then build.

use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use recant_operators::StateMeter;
use recant_operators::kernel::{Outline, Unread, UnreadHandler};
use timely::WorkerConfig;
use timely::worker::Worker;

use super::shared::{Order, Shared};
use super::worker_loop::WorkerLoop;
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
    pub(super) ignores_rejections: bool,
    #[cfg(feature = "store")]
    pub(super) store: Option<Store>,
}

impl RunnerBuilder {
    pub(super) fn new(workers: usize) -> Self {
        Self {
            workers,
            cluster: Cluster::alone(),
            ignores_rejections: false,
            #[cfg(feature = "store")]
            store: None,
        }
    }

    /// Makes this one of several processes, each with that many workers.
    pub fn cluster(self, cluster: Cluster) -> Self {
        Self { cluster, ..self }
    }

    /// Lets the run go on when an operator rejects a change and nothing reads its `rejected` output. The change is then
    /// lost without a word.
    pub fn ignore_rejections(self) -> Self {
        Self { ignores_rejections: true, ..self }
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
        let connected = Ok(Connected {
            workers,
            ignores_rejections: self.ignores_rejections,
            peers: Peers::connect(self.cluster, workers)?,
        });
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
    pub(super) ignores_rejections: bool,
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
        let (shared, meter) = (Arc::new(Shared::new(count, resumed_at)), StateMeter::default());
        let mut config = WorkerConfig::default();
        let outline = Outline::default();
        meter.install(&mut config);
        outline.install(&mut config);
        if !self.ignores_rejections {
            fail_on_unread(shared.clone()).install(&mut config);
        }

        let (built, handles) = mpsc::channel();
        let (own, others) = (shared.clone(), peers.clone());
        let work = move |allocator| {
            // It outlives a panic, because dropping it during one would make timely's network threads panic too.
            let mut worker = Worker::new(config.clone(), allocator, Some(Instant::now()));
            StateMeter::watch_arrangements(&worker);
            let outcome = own.guard(|| {
                let (worker_loop, handles) = WorkerLoop::new(&mut worker, &own, &dataflow);
                drop(built.send(handles));
                own.report_built();
                worker_loop.follow_orders(&own);
            });
            if let Some(failure) =
                outcome.err().or(own.failure().filter(|why| matches!(why, RunError::Rejected { .. })))
            {
                others.abort(failure);
            }
            let _ = own.guard(|| drop(worker));
        };
        let (allocators, network) = peers.allocators(count).map_err(RunError::Start)?;
        let workers = timely::communication::initialize_from(allocators, network, work).map_err(RunError::Start)?;
        let alarmed = shared.clone();
        peers.set_alarm(move |breakdown| alarmed.fail(breakdown.into()));

        let runner = Runner {
            shared,
            workers,
            peers,
            order: Order::default(),
            fed: false,
            finished_at: None,
            meter,
            #[cfg(feature = "store")]
            ignores_rejections: self.ignores_rejections,
            #[cfg(feature = "store")]
            saver: None,
        };
        runner.shared.await_built()?;
        require_alike(&runner.peers, &outline)?;
        runner.shared.start();
        runner.wake_workers();
        #[cfg(feature = "store")]
        let runner = runner.resume(self.store)?;
        Ok((runner, handles.recv().map_err(|error| RunError::Start(error.to_string()))?))
    }
}

/// What a replay rejects, the run that stored it has had the chance to report.
fn fail_on_unread(shared: Arc<Shared>) -> UnreadHandler {
    UnreadHandler::new(move |Unread { operator, why, .. }| {
        if shared.is_replaying() {
            return ControlFlow::Continue(());
        }
        shared.fail(RunError::Rejected { operator, why });
        ControlFlow::Break(())
    })
}

fn require_alike(peers: &Peers, outline: &Outline) -> Result<(), RunError> {
    let outlines = peers.all_gather(&outline.operators())?;
    let Some(other) = outlines.iter().position(|outline| *outline != outlines[0]) else { return Ok(()) };
    let alike = outlines[0].iter().zip(&outlines[other]).take_while(|(a, b)| a == b).count();
    let [first, second] = [0, other].map(|process| outlines[process].get(alike).map_or("nothing", String::as_str));
    Err(RunError::Cluster(format!(
        "the processes built different dataflows: process 0 has {first} where process {other} has {second}"
    )))
}

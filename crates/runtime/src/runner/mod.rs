//! Runs a dataflow on a number of threads, one logical time after another.

mod builder;
mod drains;
#[cfg(feature = "store")]
mod durable;
mod flow;
mod gather;
mod input;
#[cfg(feature = "store")]
mod journal;
mod output;
#[cfg(feature = "store")]
mod saving;
mod shared;
mod snapshot;
mod worker_loop;

use std::fmt;
use std::sync::Arc;

use recant_operators::StateMeter;
use timely::communication::WorkerGuards;

pub use builder::{Connected, RunnerBuilder};
pub use flow::Flow;
pub use input::Input;
#[cfg(feature = "store")]
pub use journal::Journal;
pub use output::Output;
pub use snapshot::Snapshot;

use crate::cluster::{Peers, Purpose};
use crate::error::RunError;
use shared::{Order, Shared};

/// A running dataflow with typed inputs and outputs.
///
/// Insert and retract rows, commit, and read what changed. Dropping the runner stops its workers.
///
/// ```
/// use recant::prelude::*;
///
/// let (mut run, (sales, totals)) = Runner::with_workers(2).build(|flow| {
///     let (sales, rows) = flow.input::<(String, i64)>();
///     (sales, flow.output(rows.group(Sum).results))
/// })?;
///
/// sales.insert(("pears".into(), 30));
/// sales.insert(("pears".into(), 1200));
/// run.commit()?;
/// assert_eq!(totals.changes().len(), 1);
///
/// sales.retract(("pears".into(), 1200));
/// let time = run.commit()?;
/// let total = |sum: i64| ("pears".to_string(), Some(Number::from(sum)));
/// assert_eq!(totals.changes(), [(total(1230), time, -1).into(), (total(30), time, 1).into()]);
/// # Ok::<(), recant::RunError>(())
/// ```
pub struct Runner {
    shared: Arc<Shared>,
    /// Joins the workers when dropped.
    workers: WorkerGuards<()>,
    /// Dropped after the workers, so that all they have sent arrives before this process leaves.
    peers: Peers,
    order: Order,
    /// Whether [`Runner::feed`] has passed on changes of the open logical time.
    fed: bool,
    /// The logical time at which the input ended.
    finished_at: Option<u64>,
    meter: StateMeter,
    #[cfg(feature = "store")]
    ignores_rejections: bool,
    #[cfg(feature = "store")]
    saver: Option<saving::Saver>,
}

impl Runner {
    /// Settings for so many worker threads. Results do not depend on the number.
    pub fn with_workers(workers: usize) -> RunnerBuilder {
        RunnerBuilder::new(workers)
    }

    /// The logical time that changes go to now. It starts at 0, and each commit adds 1.
    pub fn time(&self) -> u64 {
        self.order.time
    }

    /// Ends the logical time, waits until the outputs have all of its changes, and returns it.
    ///
    /// If an operator rejects a change and nothing reads its `rejected` output, the run ends with [`RunError::Rejected`].
    /// In a [`Cluster`](crate::Cluster), it waits until every process has called it.
    pub fn commit(&mut self) -> Result<u64, RunError> {
        let time = self.time();
        self.shared.hand_over();
        self.fed = false;
        self.give_order(time + 1);
        self.keep_step(Purpose::Commit, false)?;
        self.shared.await_done(self.order)?;
        #[cfg(feature = "store")]
        self.save_unless_by_hand().inspect_err(|_| self.shared.publish(time + 1))?;
        self.shared.publish(time + 1);
        Ok(time)
    }

    /// Lets the workers take the changes so far without ending the logical time, so that a large one need not wait in
    /// memory. It waits for no other process.
    pub fn feed(&mut self) -> Result<(), RunError> {
        self.fed |= self.shared.hand_over();
        self.give_order(self.time());
        self.shared.await_done(self.order)
    }

    /// Commits any waiting changes, then raises [`Flow::end_of_input`] to the end at a logical time of its own, which
    /// it returns. Windows under that watermark close, and later changes to them are late.
    pub fn finish(&mut self) -> Result<u64, RunError> {
        if self.keep_step(Purpose::Finish, self.shared.hand_over() || self.fed)? {
            self.commit()?;
        }
        self.finished_at.get_or_insert(self.order.time);
        self.commit()
    }

    /// Whether [`finish`](Self::finish) has been called, in this run or one that it goes on from.
    pub fn is_finished(&self) -> bool {
        self.finished_at.is_some()
    }

    /// The processes of the run.
    pub fn peers(&self) -> &Peers {
        &self.peers
    }

    /// How much state the operators hold in this process.
    pub fn state(&self) -> &StateMeter {
        &self.meter
    }

    /// Waits until every process is at the same call, and says whether any has raised its `flag`.
    fn keep_step(&self, purpose: Purpose, flag: bool) -> Result<bool, RunError> {
        // The shared state knows of a panic here as what it is, and the peers only as this process's failure.
        let flags = self.peers.exchange(purpose, &flag).map_err(|why| self.shared.failure().unwrap_or(why.into()))?;
        Ok(flags.contains(&true))
    }

    fn give_order(&mut self, time: u64) {
        let finished = self.finished_at.is_some_and(|finished_at| finished_at < time);
        self.order = Order { number: self.order.number + 1, time, finished };
        self.shared.give(self.order);
        self.wake_workers();
    }

    fn wake_workers(&self) {
        self.workers.guards().iter().for_each(|worker| worker.thread().unpark());
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("time", &self.time()).field("peers", &self.peers).finish_non_exhaustive()
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.shared.stop();
        self.shared.close_outputs();
        self.wake_workers();
    }
}

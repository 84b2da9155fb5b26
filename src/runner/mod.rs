//! Runs a dataflow on a number of threads, one logical time after another.

mod crew;
mod flow;
mod input;
mod output;
mod station;

use std::sync::{Arc, mpsc};

use recant_operators::StateMeter;
use timely::communication::WorkerGuards;
use timely::{CommunicationConfig, WorkerConfig};

pub use flow::Flow;
pub use input::Input;
pub use output::{Output, Snapshot};

use crew::{Crew, Order};
use station::Station;

/// Why a [`Runner`] could not start or go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The workers could not be started.
    #[error("cannot start the workers: {0}")]
    Start(String),
    /// Code in the dataflow panicked, with this message. All the workers have stopped.
    #[error("a worker panicked: {0}")]
    Panic(String),
}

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
    crew: Arc<Crew>,
    /// Joins the workers when dropped.
    workers: WorkerGuards<()>,
    order: Order,
    /// Whether [`Runner::feed`] has passed on changes of the open logical time.
    fed: bool,
    meter: StateMeter,
}

/// The settings of a [`Runner`], before its dataflow is built.
#[derive(Clone, Debug)]
pub struct RunnerBuilder {
    workers: usize,
}

impl RunnerBuilder {
    /// Starts the workers, and calls `dataflow` on each. It must build the same dataflow every time.
    ///
    /// What it returns, usually the handles of its inputs and outputs, comes back with the runner.
    pub fn build<H: Send + 'static>(
        self,
        dataflow: impl for<'s> Fn(&mut Flow<'s>) -> H + Send + Sync + 'static,
    ) -> Result<(Runner, H), RunError> {
        let communication = match self.workers {
            1 => CommunicationConfig::Thread,
            2..=1024 => CommunicationConfig::Process(self.workers),
            other => return Err(RunError::Start(format!("there must be from 1 to 1024, not {other}"))),
        };
        let (crew, meter) = (Arc::new(Crew::default()), StateMeter::default());
        let mut config = WorkerConfig::default();
        meter.install(&mut config);

        let (built, handles) = mpsc::channel();
        let shared = crew.clone();
        let work = move |allocator| {
            shared.guard(|| {
                let (station, handles) = Station::new(allocator, config.clone(), &shared, &dataflow);
                drop(built.send(handles));
                shared.report_built();
                station.follow_orders(&shared);
            });
        };
        let workers = timely::communication::initialize(communication, work).map_err(RunError::Start)?;
        let runner = Runner { crew, workers, order: Order::default(), fed: false, meter };
        runner.crew.await_built(self.workers)?;
        Ok((runner, handles.recv().map_err(|error| RunError::Start(error.to_string()))?))
    }
}

impl Runner {
    /// Settings for so many worker threads. Results do not depend on the number.
    pub fn with_workers(workers: usize) -> RunnerBuilder {
        RunnerBuilder { workers }
    }

    /// The logical time that changes go to now. It starts at 0, and each commit adds 1.
    pub fn time(&self) -> u64 {
        self.order.time
    }

    /// Ends the logical time, waits until the outputs have all of its changes, and returns it.
    pub fn commit(&mut self) -> Result<u64, RunError> {
        let time = self.time();
        self.crew.hand_over();
        self.fed = false;
        self.give_order(time + 1).map(|()| time)
    }

    /// Lets the workers take the changes so far without ending the logical time, so that a large one need not wait in
    /// memory.
    pub fn feed(&mut self) -> Result<(), RunError> {
        self.fed |= self.crew.hand_over();
        self.give_order(self.time())
    }

    /// Commits any waiting changes, then raises [`Flow::end_of_input`] to the end at a logical time of its own, which
    /// it returns. Windows under that watermark close, and later changes to them are late.
    pub fn finish(&mut self) -> Result<u64, RunError> {
        if self.crew.hand_over() || self.fed {
            self.commit()?;
        }
        self.order.finished = true;
        self.commit()
    }

    /// How much state the operators hold.
    pub fn state(&self) -> &StateMeter {
        &self.meter
    }

    fn give_order(&mut self, time: u64) -> Result<(), RunError> {
        self.order = Order { number: self.order.number + 1, time, ..self.order };
        self.crew.publish(self.order);
        self.wake_workers();
        self.crew.await_done(self.order)
    }

    fn wake_workers(&self) {
        self.workers.guards().iter().for_each(|worker| worker.thread().unpark());
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.crew.stop();
        self.wake_workers();
    }
}

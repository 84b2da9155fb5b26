//! The links between the processes of one run.
//!
//! Each pair of processes has two connections. timely sends the workers' messages over one. The other carries what
//! the callers tell each other, signs of life, and why a process stops.

mod frame;
mod links;
mod meeting;
mod peers;
mod wire;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use links::Purpose;
pub use peers::Peers;

use crate::error::RunError;

const DEFAULT_DEADLINE: Duration = Duration::from_secs(30);
const SHORTEST_DEADLINE: Duration = Duration::from_secs(1);
const LONGEST_DEADLINE: Duration = Duration::from_secs(24 * 60 * 60);

/// Why the processes cannot go on, in words that make sense on any of them.
#[derive(Clone, Debug)]
pub(crate) struct Breakdown(String);

impl From<Breakdown> for RunError {
    fn from(breakdown: Breakdown) -> Self {
        Self::Cluster(breakdown.0)
    }
}

/// The processes that run one dataflow together, and which of them this is.
///
/// Every process builds the same dataflow on the same number of workers, and takes in its own share of the changes.
/// All of them call [`commit`](crate::Runner::commit), [`finish`](crate::Runner::finish) and [`Peers::all_gather`] in
/// the same order. Outputs arrive on process 0.
///
/// The links are neither encrypted nor authenticated: use them on a trusted network only.
#[derive(Clone)]
pub struct Cluster {
    addresses: Vec<String>,
    process: usize,
    deadline: Duration,
    job: String,
    on_wait: Arc<dyn Fn(usize) + Send + Sync>,
}

impl Cluster {
    /// `addresses` has each process's `HOST:PORT`, in the same order everywhere. This one listens at index `process`.
    pub fn new(addresses: impl IntoIterator<Item = impl Into<String>>, process: usize) -> Self {
        let addresses = addresses.into_iter().map(Into::into).collect();
        Self { addresses, process, deadline: DEFAULT_DEADLINE, job: String::new(), on_wait: Arc::new(|_| ()) }
    }

    /// How long to wait for the others to start, and for a sign of life after that: 30 seconds by default, and no less
    /// than a second or more than a day. A process that is only busy or idle is waited for without a limit.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline: deadline.clamp(SHORTEST_DEADLINE, LONGEST_DEADLINE), ..self }
    }

    /// Describes the dataflow and its parameters. Processes whose texts differ refuse to run together.
    pub fn job(self, job: impl Into<String>) -> Self {
        Self { job: job.into(), ..self }
    }

    /// Calls `tell` with each process that has kept a commit or an all-gather waiting for two seconds.
    pub fn on_wait(self, tell: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self { on_wait: Arc::new(tell), ..self }
    }

    pub(crate) fn alone() -> Self {
        Self::new(["this machine"], 0)
    }

    fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.addresses.len()).filter(|&process| process != self.process)
    }

    fn blame(&self, process: usize, what: impl fmt::Display) -> Breakdown {
        Breakdown(match self.addresses.get(process) {
            Some(address) => format!("process {process} ({address}) {what}"),
            None => format!("process {process} {what}"),
        })
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster")
            .field("addresses", &self.addresses)
            .field("process", &self.process)
            .field("deadline", &self.deadline)
            .field("job", &self.job)
            .finish_non_exhaustive()
    }
}

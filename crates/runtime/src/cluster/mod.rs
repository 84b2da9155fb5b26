//! The links between the processes of one run.
//!
//! Each pair of processes has two connections. timely sends the workers' messages over one. The other carries what
//! the callers tell each other, signs of life, and why a process stops.

mod connection;
mod frame;
mod links;
mod meeting;
mod peers;
mod reception;
mod secret;
mod wire;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use links::Purpose;
pub use peers::Peers;
pub use secret::Secret;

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
/// Processes on several machines need a [`secret`](Self::secret).
#[derive(Clone)]
pub struct Cluster {
    addresses: Vec<String>,
    process: usize,
    deadline: Duration,
    job: String,
    secret: Option<Secret>,
    on_wait: Arc<dyn Fn(usize) + Send + Sync>,
}

impl Cluster {
    /// `addresses` has each process's `HOST:PORT`, in the same order everywhere. This one listens at index `process`.
    pub fn new(addresses: impl IntoIterator<Item = impl Into<String>>, process: usize) -> Self {
        let addresses = addresses.into_iter().map(Into::into).collect();
        Self {
            addresses,
            process,
            deadline: DEFAULT_DEADLINE,
            job: String::new(),
            secret: None,
            on_wait: Arc::new(|_| ()),
        }
    }

    /// Authenticates and encrypts the links. Without one, every address must be of loopback.
    pub fn secret(self, secret: Secret) -> Self {
        Self { secret: Some(secret), ..self }
    }

    /// An address that cannot be used, because it is not of loopback and there is no secret.
    pub fn exposed(&self) -> Option<&str> {
        self.addresses.iter().map(String::as_str).find(|address| self.secret.is_none() && !is_loopback(address))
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

/// No name is looked up, since it could lead elsewhere by the time that the link is made.
fn is_loopback(address: &str) -> bool {
    address.to_ascii_lowercase().starts_with("localhost:")
        || address.parse().is_ok_and(|address: SocketAddr| address.ip().to_canonical().is_loopback())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_allowed_without_a_secret() {
        let with = |address: &str| Cluster::new(["127.0.0.1:1", address], 0);
        for address in ["127.0.0.2:2", "[::1]:2", "[::ffff:127.0.0.1]:2", "LocalHost:2"] {
            assert_eq!(with(address).exposed(), None);
        }
        for address in ["0.0.0.0:2", "[::]:2", "localhost.invalid:2", "127.0.0.1.invalid:2"] {
            assert_eq!(with(address).exposed(), Some(address));
            assert_eq!(with(address).secret(Secret::new([7; 32]).unwrap()).exposed(), None);
        }
    }
}

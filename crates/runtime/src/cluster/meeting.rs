//! How the processes find each other, and check that they belong together.
//!
//! Each calls every other and says hello, so all of them see a mismatch for themselves.

use std::collections::BTreeMap;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};
use std::{io, iter};

use differential_dataflow::Hashable;
use socket2::{SockRef, TcpKeepalive};

use super::connection::Connection;
use super::reception::{Caller, Hello, Reception};
use super::{Breakdown, Cluster, frame};

const RETRY: Duration = Duration::from_millis(5);
const SLOWEST_RETRY: Duration = Duration::from_millis(200);
/// How long one call may hold up the others.
const PATIENCE: Duration = Duration::from_secs(3);

/// The two connections with one other process.
pub(super) struct Pair {
    pub(super) control: Connection,
    pub(super) data: Connection,
}

struct Meeting<'a> {
    cluster: &'a Cluster,
    terms: Vec<String>,
    end: Instant,
    /// The outcome of the latest call to each process. One that has refused the secret has no connection.
    called: BTreeMap<usize, io::Result<Option<Connection>>>,
    answered: BTreeMap<usize, Connection>,
    /// How many callers did not have the secret. They may be strangers, so that alone ends nothing.
    refused: usize,
    mismatch: Option<Breakdown>,
}

/// The connections with every other process, by its index.
pub(super) fn meet(cluster: &Cluster, workers: usize) -> Result<BTreeMap<usize, Pair>, Breakdown> {
    let (process, processes) = (cluster.process, cluster.addresses.len());
    if process >= processes {
        return Err(cluster.blame(process, format_args!("has no address: there are {processes}, counted from 0")));
    }
    if processes == 1 {
        return Ok(BTreeMap::new());
    }
    if let Some(address) = cluster.exposed() {
        return Err(Breakdown(format!("{address} is not a loopback address, so the links need `Cluster::secret`")));
    }
    let reception = Reception::open(&cluster.addresses[process], cluster.secret.clone())
        .map_err(|error| cluster.blame(process, format_args!("cannot listen: {error}")))?;

    let (terms, end) = (terms(cluster, workers), Instant::now() + cluster.deadline);
    let (called, answered, refused, mismatch) = Default::default();
    let (mut meeting, mut pause) = (Meeting { cluster, terms, end, called, answered, refused, mismatch }, RETRY);
    loop {
        meeting.call_the_rest();
        let first = reception.callers.recv_timeout(pause);
        let callers = iter::chain(first, reception.callers.try_iter());
        callers.for_each(|caller| meeting.answer(caller));
        if meeting.is_over() || Instant::now() >= end {
            return meeting.close();
        }
        pause = SLOWEST_RETRY.min(pause + pause / 8);
    }
}

fn terms(cluster: &Cluster, workers: usize) -> Vec<String> {
    // Builds that hash differently would send one key to two workers.
    let routing = (1_usize, "key", [2_i64, 3]).hashed();
    vec![
        format!("version {}", env!("CARGO_PKG_VERSION")),
        format!("a build of kind {routing:016x}"),
        format!("a list of {} processes", cluster.addresses.len()),
        format!("a worker count of {workers}"),
        format!("the job `{}`", cluster.job),
    ]
}

impl Meeting<'_> {
    fn has_called(&self, process: usize) -> bool {
        self.called.get(&process).is_some_and(Result::is_ok)
    }

    /// Even after a mismatch, a process stays until the others have heard from it.
    fn is_over(&self) -> bool {
        let unheard = self.cluster.others().filter(|process| !self.answered.contains_key(process)).count();
        self.cluster.others().all(|process| self.has_called(process))
            && unheard <= if self.mismatch.is_some() { self.refused } else { 0 }
    }

    fn patience(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now()).clamp(SLOWEST_RETRY, PATIENCE)
    }

    fn call_the_rest(&mut self) {
        for process in self.cluster.others() {
            if !self.has_called(process) {
                let outcome = self.call(process);
                if let Ok(None) = outcome {
                    let what =
                        format!("does not have the secret of process {}; give all the same", self.cluster.process);
                    self.mismatch.get_or_insert(self.cluster.blame(process, what));
                }
                self.called.insert(process, outcome);
            }
        }
    }

    /// The name is looked up each time, because a host may get it only as it starts.
    fn call(&self, process: usize) -> io::Result<Option<Connection>> {
        let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
        for address in self.cluster.addresses[process].to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, self.patience()));
        }
        let socket = outcome?;
        // A call to a free port of this machine can be given that very port, and reach itself.
        if socket.local_addr()? == socket.peer_addr()? {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(self.patience()))?;
        let Some(connection) = Connection::call(socket, self.cluster.secret.as_ref())? else { return Ok(None) };
        self.tune(&connection.socket)?;
        frame::write(&connection, &Hello { from: self.cluster.process, to: process, terms: self.terms.clone() })?;
        Ok(Some(connection))
    }

    fn answer(&mut self, caller: Caller) {
        match caller {
            Caller::Greets(hello, connection) if self.tune(&connection.socket).is_ok() => {
                self.greet(&hello, connection)
            }
            Caller::Greets(..) => {}
            Caller::Refused => {
                self.refused += 1;
                if self.cluster.secret.is_none() {
                    let what = "has no secret, but another has one; give all the same";
                    self.mismatch.get_or_insert(self.cluster.blame(self.cluster.process, what));
                }
            }
        }
    }

    fn greet(&mut self, hello: &Hello, caller: Connection) {
        let own = self.cluster.process;
        let difference = match hello.terms.iter().zip(&self.terms).find(|(theirs, ours)| theirs != ours) {
            Some((theirs, ours)) => Some(format!("has {theirs}, but process {own} has {ours}; start them alike")),
            None if hello.to != own => {
                Some(format!("takes process {own} for process {}; give all the same addresses", hello.to))
            }
            None if hello.from == own || self.answered.contains_key(&hello.from) => {
                Some("was started twice; give each process an index of its own".to_owned())
            }
            None => None,
        };
        self.mismatch = self.mismatch.take().or(difference.map(|what| self.cluster.blame(hello.from, what)));
        self.answered.insert(hello.from, caller);
    }

    fn tune(&self, socket: &TcpStream) -> io::Result<()> {
        // Firewalls forget idle connections, and the workers' one is idle for as long as the input is.
        SockRef::from(socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(15)))?;
        // Signs of life come by the other connection, and so would not show that only this one is cut.
        #[cfg(target_os = "linux")]
        SockRef::from(socket).set_tcp_user_timeout(Some(2 * self.cluster.deadline))?;
        socket.set_read_timeout(None)?;
        socket.set_nodelay(true)
    }

    fn close(mut self) -> Result<BTreeMap<usize, Pair>, Breakdown> {
        if let Some(mismatch) = self.mismatch {
            return Err(mismatch);
        }
        let (cluster, deadline) = (self.cluster, self.cluster.deadline);
        let pairs = self.called.into_iter().map(|(process, called)| match (called, self.answered.remove(&process)) {
            (Ok(Some(control)), Some(data)) if process < cluster.process => Ok((process, Pair { control, data })),
            (Ok(Some(data)), Some(control)) => Ok((process, Pair { control, data })),
            (Ok(_), _) => {
                Err(cluster.blame(process, format_args!("did not call back within {deadline:?}; check its addresses")))
            }
            (Err(error), _) => {
                Err(cluster.blame(process, format_args!("could not be reached within {deadline:?}: {error}")))
            }
        });
        pairs.collect()
    }
}

//! How the processes find each other, and check that they belong together.
//!
//! Each calls every other and says hello, so nobody waits for a reply, and all of them see a mismatch for themselves.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::thread;
use std::time::{Duration, Instant};

use differential_dataflow::Hashable;
use serde::{Deserialize, Serialize};
use socket2::{SockRef, TcpKeepalive};

use super::{Breakdown, Cluster, frame};

const MAGIC: [u8; 8] = *b"recant\r\n";
const RETRY: Duration = Duration::from_millis(5);
const SLOWEST_RETRY: Duration = Duration::from_millis(200);
/// How long one call may hold up the others.
const PATIENCE: Duration = Duration::from_secs(3);

/// Its form must never change, or another version would pass for a stranger and not for a mismatch.
#[derive(Serialize, Deserialize)]
struct Hello {
    from: usize,
    to: usize,
    /// What must be the same everywhere, in words.
    terms: Vec<String>,
}

/// The two connections with one other process.
pub(super) struct Pair {
    pub(super) control: TcpStream,
    pub(super) data: TcpStream,
}

struct Meeting<'a> {
    cluster: &'a Cluster,
    terms: Vec<String>,
    end: Instant,
    /// The outcome of the latest call to each process.
    called: BTreeMap<usize, io::Result<TcpStream>>,
    answered: BTreeMap<usize, TcpStream>,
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
    let unable = |error| cluster.blame(process, format_args!("cannot listen: {error}"));
    let listener = TcpListener::bind(&cluster.addresses[process]).map_err(unable)?;
    listener.set_nonblocking(true).map_err(unable)?;

    let (terms, end) = (terms(cluster, workers), Instant::now() + cluster.deadline);
    let mut meeting =
        Meeting { cluster, terms, end, called: BTreeMap::new(), answered: BTreeMap::new(), mismatch: None };
    let mut pause = RETRY;
    loop {
        meeting.call_the_rest();
        listener.incoming().map_while(Result::ok).for_each(|caller| meeting.answer(caller));
        // Even after a mismatch, a process stays until the others have heard from it.
        if meeting.missing().is_none() || Instant::now() >= end {
            return meeting.close();
        }
        thread::sleep(pause);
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

    fn missing(&self) -> Option<usize> {
        self.cluster.others().find(|&process| !self.has_called(process) || !self.answered.contains_key(&process))
    }

    fn patience(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now()).clamp(SLOWEST_RETRY, PATIENCE)
    }

    fn call_the_rest(&mut self) {
        for process in self.cluster.others() {
            if !self.has_called(process) {
                self.called.insert(process, self.call(process));
            }
        }
    }

    /// The name is looked up each time, because a host may get it only as it starts.
    fn call(&self, process: usize) -> io::Result<TcpStream> {
        let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
        for address in self.cluster.addresses[process].to_socket_addrs()? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, self.patience()));
        }
        let mut connection = outcome?;
        // A call to a free port of this machine can be given that very port, and reach itself.
        if connection.local_addr()? == connection.peer_addr()? {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        self.tune(&connection)?;
        connection.write_all(&MAGIC)?;
        frame::write(&connection, &Hello { from: self.cluster.process, to: process, terms: self.terms.clone() })?;
        Ok(connection)
    }

    /// A caller that does not say hello, such as a health check, is hung up on.
    fn answer(&mut self, caller: TcpStream) {
        let Ok(hello) = self.hear(&caller) else { return };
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

    fn hear(&self, mut caller: &TcpStream) -> io::Result<Hello> {
        caller.set_nonblocking(false)?;
        caller.set_read_timeout(Some(self.patience()))?;
        let mut magic = [0; MAGIC.len()];
        caller.read_exact(&mut magic)?;
        if magic != MAGIC {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let hello = frame::read(caller)?;
        caller.set_read_timeout(None)?;
        self.tune(caller).map(|()| hello)
    }

    fn tune(&self, connection: &TcpStream) -> io::Result<()> {
        // Firewalls forget idle connections, and the workers' one is idle for as long as the input is.
        SockRef::from(connection).set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(15)))?;
        connection.set_nodelay(true)
    }

    fn close(mut self) -> Result<BTreeMap<usize, Pair>, Breakdown> {
        if let Some(mismatch) = self.mismatch {
            return Err(mismatch);
        }
        let (cluster, deadline) = (self.cluster, self.cluster.deadline);
        let pairs = self.called.into_iter().map(|(process, called)| match (called, self.answered.remove(&process)) {
            (Ok(control), Some(data)) if process < cluster.process => Ok((process, Pair { control, data })),
            (Ok(data), Some(control)) => Ok((process, Pair { control, data })),
            (Ok(_), None) => {
                Err(cluster.blame(process, format_args!("did not call back within {deadline:?}; check its addresses")))
            }
            (Err(error), _) => {
                Err(cluster.blame(process, format_args!("could not be reached within {deadline:?}: {error}")))
            }
        });
        pairs.collect()
    }
}

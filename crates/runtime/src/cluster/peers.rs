//! A process's handle on the others.

use std::any::Any;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{fmt, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use timely::CommunicationConfig;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{AllocatorBuilder, Hooks};

use super::links::{Links, Purpose};
use super::wire::Wire;
use super::{Breakdown, Cluster, frame, meeting};
use crate::error::RunError;

/// The processes of a run, connected. Without a [`Cluster`], this process is the only one.
///
/// A process leaves the run when its runner and every clone of this handle have been dropped.
#[derive(Clone)]
pub struct Peers(Arc<Membership>);

struct Membership {
    links: Arc<Links>,
    threads: Vec<JoinHandle<()>>,
}

impl Peers {
    /// The index of this process.
    pub fn process(&self) -> usize {
        self.0.links.cluster.process
    }

    /// How many processes there are.
    pub fn processes(&self) -> usize {
        self.0.links.cluster.addresses.len()
    }

    /// Waits until every process has called this, and returns their values in the order of the processes.
    ///
    /// Use it to agree on what comes next, such as whether anybody has more input. The value goes through serde in
    /// postcard's format, and may take up to 32 MiB.
    pub fn all_gather<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>, RunError> {
        Ok(self.exchange(Purpose::AllGather, value)?)
    }

    /// Fails if a process has failed or is lost. Call it now and then while waiting for something else.
    pub fn check(&self) -> Result<(), RunError> {
        Ok(self.0.links.check()?)
    }

    /// Ends the run on every process, with an error that names this one and gives the reason.
    pub fn abort(&self, reason: impl fmt::Display) {
        self.fail(self.process(), format_args!("failed: {reason}"));
    }

    pub(crate) fn connect(cluster: Cluster, workers: usize) -> Result<Self, Breakdown> {
        let pairs = meeting::meet(&cluster, workers)?;
        let start = || -> io::Result<_> {
            let mut membership = Membership { links: Arc::new(Links::new(cluster.clone(), pairs)?), threads: vec![] };
            if cluster.others().next().is_some() {
                membership.spawn(Links::pulse)?;
            }
            cluster.others().try_for_each(|process| membership.spawn(move |links| links.listen(process)))?;
            Ok(Self(Arc::new(membership)))
        };
        start().map_err(|error| cluster.blame(cluster.process, format_args!("cannot keep its links: {error}")))
    }

    pub(crate) fn exchange<T>(&self, purpose: Purpose, value: &T) -> Result<Vec<T>, Breakdown>
    where
        T: Serialize + DeserializeOwned,
    {
        let share = postcard::to_stdvec(value).ok().filter(|share| share.len() <= frame::MOST_BYTES / 2);
        let share =
            share.ok_or_else(|| self.fail(self.process(), "has a value that is too large or cannot be sent"))?;
        let shares = self.0.links.exchange(purpose, share)?;
        let values = shares.iter().enumerate().map(|(process, share)| match postcard::take_from_bytes(share) {
            Ok((value, [])) => Ok(value),
            _ => Err(self.fail(process, "is out of step: it sent a value of another type")),
        });
        values.collect()
    }

    /// Calls `alarm` as soon as the run breaks down. It must not use these peers.
    pub(crate) fn set_alarm(&self, alarm: impl FnOnce(Breakdown) + Send + 'static) {
        self.0.links.set_alarm(Box::new(alarm));
    }

    /// What timely needs for each worker of this process, and a guard that joins its network threads. Call it once.
    pub(crate) fn allocators(&self, workers: usize) -> Result<(Vec<AllocatorBuilder>, Box<dyn Any + Send>), String> {
        match (self.processes(), workers) {
            (1, 1) => return CommunicationConfig::Thread.try_build(),
            (1, _) => return CommunicationConfig::Process(workers).try_build(),
            _ => {}
        }
        let (hooks, own) = (Hooks::default(), self.process());
        let local = ProcessBuilder::new_typed_vector(workers, hooks.refill.clone(), None);
        let wire = |process| (process != own).then(|| Wire::new(self.0.links.clone(), process));
        let wires = (0..self.processes()).map(wire).collect();
        let (allocators, guard) =
            initialize_networking_from_sockets(local, wires, own, workers, hooks).map_err(|error| error.to_string())?;
        Ok((allocators.into_iter().map(AllocatorBuilder::Tcp).collect(), Box::new(guard)))
    }

    fn fail(&self, culprit: usize, what: impl fmt::Display) -> Breakdown {
        self.0.links.fail(self.0.links.cluster.blame(culprit, what))
    }
}

impl fmt::Debug for Peers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Peers").field(&self.0.links.cluster).finish()
    }
}

impl Membership {
    fn spawn(&mut self, work: impl FnOnce(&Links) + Send + 'static) -> io::Result<()> {
        let links = self.links.clone();
        self.threads.push(thread::Builder::new().name("link".to_owned()).spawn(move || work(&links))?);
        Ok(())
    }
}

/// Waits for the others to hang up, since closing a connection first could destroy the last words on it.
impl Drop for Membership {
    fn drop(&mut self) {
        self.links.leave();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

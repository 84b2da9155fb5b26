//! What the processes say to each other beside the dataflow, and what this one knows of the others.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufReader};
use std::net::Shutdown;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::meeting::Pair;
use super::{Breakdown, Cluster, frame};

/// Well within the shortest deadline.
const PULSE: Duration = Duration::from_millis(200);
const LONG_WAIT: Duration = Duration::from_secs(2);
/// How long the reason for a broken connection may take to come by the other one.
const GRACE: Duration = Duration::from_millis(500);

/// The call in which the processes exchange values. If theirs differ, they are out of step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    AllGather,
    Commit,
    Finish,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Pulse,
    Share(Purpose, Vec<u8>),
    Failed(String),
    Goodbye,
}

type Share = (Purpose, Vec<u8>);
type Alarm = Box<dyn FnOnce(Breakdown) + Send>;

#[derive(Default)]
struct State {
    inboxes: BTreeMap<usize, Inbox>,
    are_workers_gone: bool,
    is_leaving: bool,
    breakdown: Option<Breakdown>,
    alarm: Option<Alarm>,
}

#[derive(Default)]
struct Inbox {
    shares: VecDeque<Share>,
    has_left: bool,
}

impl State {
    fn awaited(&self) -> impl Iterator<Item = (usize, &Inbox)> {
        self.inboxes.iter().filter(|(_, inbox)| inbox.shares.is_empty()).map(|(&process, inbox)| (process, inbox))
    }

    fn deserter(&self) -> Option<usize> {
        self.awaited().find(|(_, inbox)| inbox.has_left).map(|(process, _)| process)
    }

    fn is_gathering(&self) -> bool {
        self.awaited().next().is_some() && self.deserter().is_none() && self.breakdown.is_none()
    }
}

pub(super) struct Links {
    pub(super) cluster: Cluster,
    pub(super) pairs: BTreeMap<usize, Pair>,
    /// Held while writing, so that messages do not mix.
    speaking: Mutex<()>,
    state: Mutex<State>,
    changed: Condvar,
}

impl Links {
    pub(super) fn new(cluster: Cluster, pairs: BTreeMap<usize, Pair>) -> io::Result<Self> {
        for Pair { control, .. } in pairs.values() {
            control.socket.set_read_timeout(Some(cluster.deadline))?;
        }
        let state = State { inboxes: pairs.keys().map(|&peer| (peer, Inbox::default())).collect(), ..State::default() };
        Ok(Self { cluster, pairs, speaking: Mutex::default(), state: Mutex::new(state), changed: Condvar::new() })
    }

    /// Sends `share` to the others, and returns everyone's in the order of the processes.
    pub(super) fn exchange(&self, purpose: Purpose, share: Vec<u8>) -> Result<Vec<Vec<u8>>, Breakdown> {
        self.check()?;
        self.broadcast(&Message::Share(purpose, share.clone()));
        let mut shares = Vec::new();
        for (process, (theirs, share)) in self.await_shares()? {
            if theirs != purpose {
                let what = format!("is out of step: it is at {theirs:?}, and another at {purpose:?}");
                return Err(self.fail(self.cluster.blame(process, what)));
            }
            shares.push(share);
        }
        shares.insert(self.cluster.process, share);
        Ok(shares)
    }

    /// If all have come, a breakdown since is left for the next call, so that every process gets the same shares.
    fn await_shares(&self) -> Result<Vec<(usize, Share)>, Breakdown> {
        let mut state = self.wait(LONG_WAIT, State::is_gathering);
        if state.is_gathering() {
            let slow: Vec<_> = state.awaited().map(|(process, _)| process).collect();
            drop(state);
            slow.into_iter().for_each(&*self.cluster.on_wait);
            state = self.wait(Duration::MAX, State::is_gathering);
        }
        let Some(absent) = state.deserter().or(state.awaited().next().map(|(process, _)| process)) else {
            let inboxes = state.inboxes.iter_mut();
            return Ok(inboxes.filter_map(|(&process, inbox)| Some((process, inbox.shares.pop_front()?))).collect());
        };
        drop(state);
        Err(self.fail(self.cluster.blame(absent, "has left the run")))
    }

    pub(super) fn check(&self) -> Result<(), Breakdown> {
        self.state().breakdown.clone().map_or(Ok(()), Err)
    }

    pub(super) fn set_alarm(&self, alarm: Alarm) {
        let mut state = self.state();
        match state.breakdown.clone() {
            Some(breakdown) => alarm(breakdown),
            None => state.alarm = Some(alarm),
        }
    }

    /// Ends the run everywhere. Only the first breakdown counts, and is returned: the rest follow from it.
    pub(super) fn fail(&self, breakdown: Breakdown) -> Breakdown {
        let mut state = self.state();
        if let Some(first) = &state.breakdown {
            return first.clone();
        }
        state.breakdown = Some(breakdown.clone());
        if let Some(alarm) = state.alarm.take() {
            alarm(breakdown.clone());
        }
        drop(state);
        self.changed.notify_all();
        self.broadcast(&Message::Failed(breakdown.0.clone()));
        breakdown
    }

    /// Takes in what `process` says until it stops, and then hangs up, which frees whatever still waits for it.
    pub(super) fn listen(&self, process: usize) {
        let Pair { control, data } = &self.pairs[&process];
        let mut messages = BufReader::new(control);
        let breakdown = loop {
            match frame::read(&mut messages) {
                Ok(Message::Pulse) => {}
                Ok(Message::Share(purpose, share)) => {
                    self.change(|state| state.inboxes.entry(process).or_default().shares.push_back((purpose, share)));
                }
                Ok(Message::Goodbye) => break None,
                Ok(Message::Failed(why)) => break Some(Breakdown(why)),
                Err(_) if self.state().is_leaving => break None,
                Err(error) => break Some(self.lost(process, &error)),
            }
        };
        let _ = (control.socket.shutdown(Shutdown::Both), data.socket.shutdown(Shutdown::Both));
        match breakdown {
            Some(breakdown) => drop(self.fail(breakdown)),
            None => self.change(|state| state.inboxes.entry(process).or_default().has_left = true),
        }
    }

    /// Gives signs of life until this process leaves, and then says why it does.
    pub(super) fn pulse(&self) {
        while !self.wait(PULSE, |state| !state.is_leaving).is_leaving {
            self.broadcast(&Message::Pulse);
        }
        self.broadcast(&self.check().map_or_else(|breakdown| Message::Failed(breakdown.0), |()| Message::Goodbye));
    }

    pub(super) fn leave(&self) {
        self.change(|state| state.is_leaving = true);
    }

    pub(super) fn report_workers_gone(&self) {
        self.change(|state| state.are_workers_gone = true);
    }

    /// The workers' connection with `process` has ended without its farewell, which matters while they still run.
    pub(super) fn report_cut(&self, process: usize, error: &io::Error) {
        let matters = |state: &State| state.breakdown.is_none() && !state.are_workers_gone;
        if matters(&self.wait(GRACE, matters)) {
            self.fail(self.lost(process, error));
        }
    }

    fn lost(&self, process: usize, error: &io::Error) -> Breakdown {
        let what = match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
                format!("is lost: it gave no sign of life for {:?}", self.cluster.deadline)
            }
            io::ErrorKind::UnexpectedEof => "is lost: its connection has closed".to_owned(),
            _ => format!("is lost: {error}"),
        };
        self.cluster.blame(process, what)
    }

    /// A connection that cannot be written cannot be read either, so reporting that is left to [`Self::listen`].
    fn broadcast(&self, message: &Message) {
        let _turn = self.speaking.lock();
        self.pairs.values().for_each(|pair| drop(frame::write(&pair.control, message)));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    fn wait(&self, limit: Duration, goes_on: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.state(), limit, |state| goes_on(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

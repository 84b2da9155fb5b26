//! How the processes of a run find the latest save that all of them have.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::StoreErrorKind;
use super::error::{Fault, Result};
use super::head::{Head, Seat};

/// What a process tells the others of its store.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Standing {
    seat: Seat,
    /// The times of the saves that it can return to, the latest last.
    times: Vec<u64>,
    /// A name for the run, in case it is a new one.
    proposal: u64,
}

impl Standing {
    pub(super) fn of(heads: &[Head]) -> Self {
        Self {
            seat: heads.last().map(|head| head.seat).unwrap_or_default(),
            times: heads.iter().map(|head| head.time).collect(),
            proposal: RandomState::new().hash_one(SystemTime::now()),
        }
    }

    fn latest(&self) -> u64 {
        self.times.last().copied().unwrap_or(0)
    }
}

/// The seat of `process`, and the time at which all go on. Every process comes to the same verdict.
///
/// A process writes its seat before its first commit, and commits are in lockstep. So once any store has a logical
/// time, all of that run's stores have their seats, and none is more than one save behind.
pub(super) fn agree(standings: &[Standing], process: usize) -> Result<(Seat, u64)> {
    let (processes, refuse) = (standings.len(), |why| Err(Fault(StoreErrorKind::OtherRun(why))));
    let Some(used) = standings.iter().position(|standing| standing.latest() > 0) else {
        return Ok((Seat { run: standings[0].proposal, process, processes }, 0));
    };
    let run = standings[used].seat.run;
    let common = standings.iter().map(Standing::latest).min().unwrap_or(0);
    for (index, standing) in standings.iter().enumerate() {
        let seat = standing.seat;
        if seat.run != run {
            let whose = if standing.latest() == 0 { "is empty" } else { "is from another run" };
            return refuse(format!("the state of process {index} {whose}, but process {used} has been used"));
        }
        if (seat.process, seat.processes) != (index, processes) {
            let (was, of) = (seat.process, seat.processes);
            return refuse(format!("process {index} of {processes} has the state of process {was} of {of}"));
        }
    }
    match standings.iter().position(|standing| !standing.times.contains(&common)) {
        Some(ahead) => refuse(format!("the state of process {ahead} is more than one save ahead of another")),
        None => Ok((Seat { run, process, processes }, common)),
    }
}

//! Decides where logical times end: the same on every process, whatever each one's input holds.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use recant_formats::input::{Block, Position, Share};
use recant_plan::{Error, Result, TimeStyle};
use recant_runtime::Peers;
use serde::{Deserialize, Serialize};

use crate::input::{BLOCKS_PER_ROUND, Inputs, LULL, Step};
use crate::options::RunOptions;
use crate::stream::Holds;

/// Logical times that nobody sees are merged into one of at most this part of the input so far.
const MERGED_PART: usize = 4;

/// What a process has read ahead. The least of all the offers goes next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Offer {
    /// The rows before a failure, among which an earlier one may be found.
    CutShort,
    /// A signal has stopped a process. What it left unread may come before any other offer.
    Stop,
    Epoch(i64),
    /// Only rows that belong to the first logical time, whichever that is, and its epoch if nothing else has one.
    Tables(Reverse<i64>),
    /// The input has been silent for `--idle`, so the others go on.
    Idle,
    Nothing,
}

pub struct Schedule {
    pub inputs: Inputs,
    /// With several processes, the position of `inputs` runs ahead of this by what is `held`.
    released: Position,
    peers: Peers,
    /// How many blocks have been read since the last end of a logical time.
    blocks_read: usize,
    all_blocks: usize,
    /// The epoch of the last end of a logical time, if that was left out and no block has come since.
    merged: Option<i64>,
    /// The blocks of this process's next logical time, with the indexes of their inputs.
    held: Vec<(usize, Arc<Block>)>,
    /// What holds the watermark back for this process's share of a topic. Each logical time lists all the holds anew.
    holds: Option<Vec<(u64, i64)>>,
    held_holds: Option<Holds>,
    shares: Vec<Share>,
    /// Whether rows count as they come, so that the processes' next logical times all go together.
    is_live: bool,
    /// Whether a process that has nothing to offer lets the others go on at once.
    follows: bool,
    offer: Option<Offer>,
    ready: VecDeque<Step>,
    /// The file that this process was at when the last logical time ended, unless it had ended or was idle.
    reading: Option<usize>,
    /// How long to wait for the input. An idle process must not slow the others down while they have rows.
    patience: Duration,
    /// Comes after all that is ready.
    failure: Option<Error>,
    /// By a signal to any process.
    is_stopped: bool,
    agreed_style: Option<TimeStyle>,
}

impl Schedule {
    pub fn new(inputs: Inputs, peers: Peers, options: &RunOptions) -> Self {
        let (held, offer, ready, failure) = Default::default();
        let released = inputs.position().cloned().unwrap_or_default();
        // Until a process has seen its partitions, it holds everything back.
        let unseen = vec![(u64::MAX - peers.process() as u64, i64::MIN)];
        Self {
            holds: inputs.has_timed_topic.then_some(unseen),
            held_holds: None,
            shares: options.inputs.iter().map(|input| input.share).collect(),
            is_live: options.follows() || !options.origins.is_empty(),
            follows: options.follows(),
            inputs,
            released,
            peers,
            blocks_read: 0,
            all_blocks: 0,
            merged: None,
            held,
            offer,
            ready,
            reading: None,
            patience: LULL,
            failure,
            is_stopped: false,
            agreed_style: None,
        }
    }

    /// Every block is followed by the end of its logical time, or by an error. Before an error, the other processes
    /// have been given that end.
    pub fn next(&mut self) -> Result<Option<Step>> {
        if self.peers.processes() == 1 {
            return if self.inputs.may_merge { self.read_merged() } else { self.read() };
        }
        while self.ready.is_empty() && self.failure.is_none() && !self.is_stopped {
            match self.offer {
                Some(own) => match self.agree(own)? {
                    Offer::Nothing => break,
                    Offer::Stop => self.is_stopped = true,
                    Offer::Idle => (self.offer, self.patience) = (None, LULL),
                    least => self.release(least),
                },
                None => self.read_ahead(),
            }
        }
        self.ready.pop_front().map_or_else(|| self.failure.take().map_or(Ok(None), Err), |step| Ok(Some(step)))
    }

    /// Where a later run goes on from: the end of the last logical time handed out.
    pub fn position(&self) -> Position {
        self.inputs.position().filter(|_| self.peers.processes() == 1).unwrap_or(&self.released).clone()
    }

    /// As [`Self::position`] once the steps have ended, with what the files showed after their last rows.
    pub fn last_position(&self) -> Position {
        let position = self.position();
        Position { inputs: self.inputs.last_bookmarks().unwrap_or(position.inputs), ..position }
    }

    /// The index of the file that holds the watermark back for this process, as of the last logical time.
    pub fn reading(&self) -> Option<usize> {
        self.reading
    }

    /// How the times so far were written, on any process.
    pub fn time_style(&self) -> Result<TimeStyle> {
        Ok(self.agreed_style.or(self.inputs.time_style()?).unwrap_or_default())
    }

    /// Where nobody can see the logical times, each round is one. Only a change log would show its epoch.
    fn read(&mut self) -> Result<Option<Step>> {
        let is_full = !self.inputs.cuts && self.blocks_read == BLOCKS_PER_ROUND;
        let step = if is_full { None } else { self.inputs.next(self.patience)? };
        let step = step.or((!self.inputs.cuts && self.blocks_read > 0).then_some(Step::EndOfTime(0)));
        match step {
            Some(Step::Block(side, ref block)) => {
                (self.blocks_read, self.patience) = (self.blocks_read + 1, LULL);
                self.reading = (side == self.inputs.timed_side).then(|| block.file_index()).or(self.reading);
            }
            Some(Step::EndOfTime(_)) => self.blocks_read = 0,
            _ => {}
        }
        Ok(step)
    }

    /// A failure loses the logical times that it is merged with, until the next run. They are a small part of all so far.
    fn read_merged(&mut self) -> Result<Option<Step>> {
        loop {
            let blocks = self.blocks_read;
            match self.read()? {
                Some(Step::EndOfTime(epoch)) if blocks < (self.all_blocks / MERGED_PART).min(BLOCKS_PER_ROUND) => {
                    (self.merged, self.blocks_read) = (Some(epoch), blocks);
                }
                None => return Ok(self.merged.take().map(Step::EndOfTime)),
                Some(step) => {
                    self.all_blocks += usize::from(matches!(step, Step::Block(..)));
                    self.merged.take_if(|_| matches!(step, Step::Block(..) | Step::EndOfTime(_)));
                    return Ok(Some(step));
                }
            }
        }
    }

    fn read_ahead(&mut self) {
        match self.read().and_then(|step| self.inputs.time_style().and(Ok(step))) {
            Ok(Some(Step::Block(side, block))) => self.held.push((side, block)),
            Ok(Some(Step::Holds(holds))) => self.held_holds = self.holds.is_some().then_some(holds),
            Ok(Some(Step::EndOfTime(_))) if self.is_live => {
                self.offer = Some(Offer::Epoch(self.released.epoch.map_or(0, |last| last + 1)));
            }
            Ok(Some(Step::EndOfTime(epoch))) => {
                let has_only_tables = self.held.iter().all(|&(side, _)| self.inputs.is_table(side));
                self.offer = Some(if has_only_tables { Offer::Tables(Reverse(epoch)) } else { Offer::Epoch(epoch) });
            }
            Ok(Some(Step::Lull)) if self.inputs.is_idle() || self.follows && self.is_between_times() => {
                self.offer = Some(Offer::Idle);
            }
            Ok(Some(other)) => self.ready.push_back(other),
            Ok(None) if self.inputs.was_interrupted() => self.offer = Some(Offer::Stop),
            Ok(None) => self.offer = Some(Offer::Nothing),
            Err(failure) => {
                // Whatever else has gone wrong, this failure is the one to report.
                let _ = self.agree(Offer::CutShort);
                self.ready.extend(self.held.drain(..).map(|(side, block)| Step::Block(side, block)));
                self.failure = Some(failure);
            }
        }
    }

    fn is_between_times(&self) -> bool {
        self.held.is_empty() && self.held_holds.is_none()
    }

    /// Of the shared blocks that this process releases: if its offer is not the least, and if it is.
    fn digests(&self) -> [u64; 2] {
        let shared = self.held.iter().filter(|(side, _)| self.shares[*side] == Share::Blocks);
        shared.fold([0_u64; 2], |[tables, all], (side, block)| {
            let digest = block.digest();
            let with = |before: u64| before.wrapping_mul(31).wrapping_add(digest);
            [if self.inputs.is_table(*side) { with(tables) } else { tables }, with(all)]
        })
    }

    fn agree(&mut self, own: Offer) -> Result<Offer> {
        let news = (own, self.inputs.time_style().unwrap_or_default(), self.digests());
        let all = self.peers.all_gather(&news).map_err(Error::run)?;
        let first_with = |style| all.iter().position(|&(_, theirs, _)| theirs == Some(style));
        if let (Some(numbers), Some(dates)) = (first_with(TimeStyle::Number), first_with(TimeStyle::Text)) {
            return Err(Error::Run(format!(
                "the times are numbers on process {numbers} and dates on process {dates}; write them alike"
            )));
        }
        self.agreed_style = all.iter().find_map(|&(_, style, _)| style);
        let least = all.iter().fold(own, |least, &(offer, ..)| least.min(offer));
        let released = Vec::from_iter(all.iter().map(|(offer, _, digests)| digests[usize::from(*offer == least)]));
        match released.iter().position(|&digest| digest != released[0]) {
            Some(other) if least > Offer::Stop => Err(Error::Run(format!(
                "processes 0 and {other} find other rows in the files that they share; a file must not change during a \
                 run, and each state must have read the same"
            ))),
            _ => Ok(least),
        }
    }

    fn release(&mut self, least: Offer) {
        let is_due = self.offer == Some(least);
        let mut timed = self.held.iter().filter(|(side, _)| *side == self.inputs.timed_side);
        let in_turn = if is_due { timed.next_back() } else { timed.next() };
        if !self.shares.get(self.inputs.timed_side).is_some_and(|share| share.is_in_order()) {
            self.reading = in_turn.map(|(_, block)| block.file_index());
        }
        if self.offer == Some(Offer::Idle) {
            self.patience = Duration::ZERO;
        }
        if let Some(open) = &mut self.holds {
            let holds = self.held_holds.take_if(|_| is_due).unwrap_or([open.clone(), Vec::new()]);
            open.clone_from(&holds[0]);
            self.ready.push_back(Step::Holds(holds));
        }
        // Shared blocks go first, so that every process gives them the same numbers.
        self.held.sort_by_key(|&(side, _)| self.shares[side] != Share::Blocks);
        let due = self.held.extract_if(.., |&mut (side, _)| is_due || self.inputs.is_table(side));
        self.ready.extend(due.map(|(side, block)| Step::Block(side, block)));
        let offered = if let Offer::Epoch(epoch) | Offer::Tables(Reverse(epoch)) = least { Some(epoch) } else { None };
        // A process that was idle may come back with an epoch that the others have passed.
        let epoch = offered.max(self.released.epoch).unwrap_or(0);
        self.ready.push_back(Step::EndOfTime(epoch));
        if let Some(read) = self.inputs.position() {
            let source = |side| if is_due || self.inputs.is_table(side) { read } else { &self.released };
            let inputs = (0..read.inputs.len()).map(|side| source(side).bookmark(side)).collect();
            self.released.inputs = inputs;
        }
        self.released.epoch = Some(epoch);
        if self.held.is_empty() {
            self.offer = None;
        }
    }
}

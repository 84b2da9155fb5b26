//! Decides where logical times end: the same on every process, whatever each one's input holds.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use recant_formats::input::{Block, Position};
use recant_plan::{Error, Result, TimeStyle};
use recant_runtime::Peers;
use serde::{Deserialize, Serialize};

use crate::input::{BLOCKS_PER_ROUND, Inputs, LULL, Step};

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
    pub fn new(inputs: Inputs, peers: Peers) -> Self {
        let (held, offer, ready, failure) = Default::default();
        let released = inputs.position().cloned().unwrap_or_default();
        Self {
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
            Ok(Some(Step::EndOfTime(epoch))) => {
                let has_only_tables = self.held.iter().all(|&(side, _)| self.inputs.is_table(side));
                self.offer = Some(if has_only_tables { Offer::Tables(Reverse(epoch)) } else { Offer::Epoch(epoch) });
            }
            Ok(Some(Step::Lull)) if self.inputs.is_idle() => self.offer = Some(Offer::Idle),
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

    fn agree(&mut self, own: Offer) -> Result<Offer> {
        let all = self.peers.all_gather(&(own, self.inputs.time_style().unwrap_or_default())).map_err(Error::run)?;
        let first_with = |style| all.iter().position(|&(_, theirs)| theirs == Some(style));
        if let (Some(numbers), Some(dates)) = (first_with(TimeStyle::Number), first_with(TimeStyle::Text)) {
            return Err(Error::Run(format!(
                "the times are numbers on process {numbers} and dates on process {dates}; write them alike"
            )));
        }
        self.agreed_style = all.iter().find_map(|&(_, style)| style);
        Ok(all.iter().fold(own, |least, &(offer, _)| least.min(offer)))
    }

    fn release(&mut self, least: Offer) {
        let is_due = self.offer == Some(least);
        let mut timed = self.held.iter().filter(|(side, _)| *side == self.inputs.timed_side);
        let in_turn = if is_due { timed.next_back() } else { timed.next() };
        self.reading = in_turn.map(|(_, block)| block.file_index());
        if self.offer == Some(Offer::Idle) {
            self.patience = Duration::ZERO;
        }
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

//! Runs a job: blocks from the readers go to the session, and each logical time's changes to the sink.

use std::sync::Arc;
use std::time::Instant;

use recant_engine::{Cause, Emit, Session, SessionBuilder};
use recant_formats::input::Block;
use recant_plan::{Block as _, Error, Result};

use super::rejects::Rejects;
use super::schedule::Schedule;
use super::state::State;
use crate::console::{Console, Stats};
use crate::input::{BLOCKS_PER_ROUND, Holds, Inputs, Step};
use crate::options::RunOptions;
use crate::results::Sink;

const FINISHED: &str = "--finish has ended this state's input; use another folder";

pub struct Driver {
    pub options: RunOptions,
    pub schedule: Schedule,
    pub session: Session,
    /// What holds the watermark back, if anything can.
    holds: Option<Holds>,
    pub rejects: Rejects,
    pub state: Option<State>,
    pub stats: Stats,
    pub console: Arc<dyn Console>,
}

impl Driver {
    pub fn start(
        session: SessionBuilder,
        mut inputs: Inputs,
        state: Option<State>,
        options: RunOptions,
        console: Arc<dyn Console>,
    ) -> Result<Self> {
        let (session, holds) = (session.build()?, inputs.holds.take());
        let (rejects, schedule) =
            (Rejects::open(session.plan(), &options)?, Schedule::new(inputs, session.runner().peers().clone()));
        Ok(Self { options, schedule, session, holds, rejects, state, stats: Stats::start(), console })
    }

    /// Returns the error for a signal, which all the processes have agreed on, if one ended the run.
    pub fn drive(&mut self, mut sinks: Vec<impl Sink>) -> Result<Option<Error>> {
        self.resume(&mut sinks)?;
        self.console.begin_progress(self.schedule.inputs.total_bytes());
        while let Some(step) = self.next_step()? {
            match step {
                Step::Block(side, block) => self.take(side, block)?,
                Step::EndOfTime(epoch) => self.commit(epoch, false, &mut sinks)?,
                Step::Note(note) => self.console.note(&note),
                Step::Lull => self.session.runner().peers().check().map_err(Error::run)?,
            }
        }
        self.end(sinks)
    }

    /// Hands the `sinks` what earlier runs have made.
    fn resume(&mut self, sinks: &mut [impl Sink]) -> Result<()> {
        let Some(state) = &mut self.state else { return Ok(()) };
        if self.session.runner().is_finished() && self.options.has_snapshot() {
            return Err(Error::Run(format!("--snapshot: {FINISHED}")));
        }
        state.begin(&mut self.session)?;
        let mut recovered = sinks.iter_mut().zip(self.session.recovered());
        if !state.saved.owes_result || self.options.emit != Emit::Changes {
            return recovered.try_for_each(|(sink, rows)| sink.recover(rows));
        }
        let (position, style) = (self.schedule.position(), self.schedule.time_style()?);
        recovered.try_for_each(|(sink, rows)| sink.take(position.epoch.unwrap_or(0), rows, style))?;
        state.saved.owes_result = false;
        state.amend(&mut self.session, position)
    }

    /// When reading fails, a bad row before that place is the earlier error, and the one to report.
    fn next_step(&mut self) -> Result<Option<Step>> {
        self.schedule.next().or_else(|failure| {
            let mut rejected = self.session.commit().map_err(|_| failure.clone())?;
            // The logical time was cut short, so a retraction may only seem to be unmatched.
            rejected.retain(|row| !matches!(row.cause, Cause::Rejected(_) | Cause::Failed(_)));
            self.rejects.take(rejected).and(Err(failure))
        })
    }

    fn take(&mut self, side: usize, block: Arc<Block>) -> Result<()> {
        if self.session.runner().is_finished() {
            return Err(Error::Run(format!("{}:{}: {FINISHED}", block.file(), block.line(0))));
        }
        self.stats.rows += block.records() as u64;
        self.console.show_progress(self.schedule.inputs.bytes_read(), self.stats.rows);
        let feed = self
            .holds
            .as_ref()
            .filter(|_| side == self.schedule.inputs.timed_side)
            .and_then(|holds| holds.feed(block.file_index()));
        self.session.push(side, block, feed)?;
        if self.schedule.inputs.cuts && self.session.open_blocks().is_multiple_of(BLOCKS_PER_ROUND) {
            self.session.runner_mut().feed().map_err(Error::run)?;
        }
        Ok(())
    }

    /// Once the input `has_ended`, no file holds the watermark back.
    pub fn commit(&mut self, epoch: i64, has_ended: bool, sinks: &mut [impl Sink]) -> Result<()> {
        let began = Instant::now();
        if let Some(holds) = &self.holds {
            self.session.hold(&holds.listed(self.schedule.reading().filter(|_| !has_ended)), &[]);
            self.state.iter_mut().for_each(|state| state.saved.has_holds = holds.has_several_feeds() && !has_ended);
        }
        self.rejects.take(self.session.commit()?)?;
        self.rejects.confirm(&self.session)?;
        self.write(epoch, sinks)?;
        self.rejects.flush()?;
        if let Some(state) = &mut self.state {
            state.save(&mut self.session, self.schedule.position())?;
        }
        self.stats.count_time(began.elapsed());
        Ok(())
    }

    pub fn write(&mut self, epoch: i64, sinks: &mut [impl Sink]) -> Result<()> {
        let style = self.schedule.time_style()?;
        self.session.set_time_style(style);
        sinks.iter_mut().enumerate().try_for_each(|(output, sink)| {
            let (mut changes, mut outcome) = (self.session.changes_of(output)?, Ok(()));
            self.console.aside(&mut || outcome = sink.take(epoch, std::mem::take(&mut changes), style));
            outcome
        })
    }
}

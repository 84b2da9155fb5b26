//! Runs a job: blocks from the readers go to the session, and each logical time's changes to the sink.

use std::sync::Arc;
use std::time::{Duration, Instant};

use recant_engine::{Cause, Emit, Session, SessionBuilder};
use recant_formats::input::Block;
use recant_plan::{Block as _, Error, Result};

use super::causes::Causes;
use super::post::{Mail, Post};
use super::rejects::Rejects;
use super::schedule::Schedule;
use super::sharing::Turns;
use super::state::State;
use crate::console::{Console, Stats};
use crate::input::{BLOCKS_PER_ROUND, Holds, Inputs, Step};
use crate::options::RunOptions;
use crate::results::Sink;

const FINISHED: &str = "--finish has ended this state's input; use another folder";

/// A result that is kept up to date is written at most so often, and takes at most one part in so many of the time.
const SHORTEST_SHOWING: Duration = Duration::from_millis(200);
const SHOWING_PART: u32 = 4;

/// Opens the sink of the output with this index.
pub trait Opener<S>: Fn(usize) -> Result<S> {}

impl<S, F: Fn(usize) -> Result<S>> Opener<S> for F {}

pub struct Driver {
    pub options: RunOptions,
    pub schedule: Schedule,
    pub session: Session,
    /// What holds the watermark back, if anything can.
    holds: Option<Holds>,
    pub rejects: Rejects,
    pub causes: Option<Causes>,
    turns: Turns,
    post: Post,
    mail: Mail,
    pub state: Option<State>,
    /// When a result that is kept up to date may next be written, and whether it has changed since it last was.
    next_showing: Instant,
    has_news: bool,
    pub stats: Stats,
    pub console: Arc<dyn Console>,
}

impl Driver {
    pub fn start(
        session: SessionBuilder,
        mut inputs: Inputs,
        mut state: Option<State>,
        options: RunOptions,
        console: Arc<dyn Console>,
    ) -> Result<Self> {
        let (session, holds) = (session.build()?, inputs.holds.take());
        let causes = (session.runner().peers().process() == 0).then(|| Causes::open(session.plan(), &options));
        let can_wait = !options.is_live() && !options.has_peers() && options.rejects.is_none();
        if can_wait && inputs.total_bytes().is_some() && !session.reads_checkpoint() {
            state.iter_mut().for_each(State::save_lazily);
        }
        let (rejects, schedule) = (
            Rejects::open(session.plan(), &options)?,
            Schedule::new(inputs, session.runner().peers().clone(), &options),
        );
        let (causes, stats, next_showing) = (causes.transpose()?.flatten(), Stats::start(), Instant::now());
        let (post, mail) = (Post::open(&options)?, state.as_ref().map(|state| state.saved.mail.clone()));
        Ok(Self {
            turns: Turns::default(),
            post,
            mail: mail.unwrap_or_default(),
            options,
            schedule,
            session,
            holds,
            rejects,
            causes,
            state,
            next_showing,
            has_news: true,
            stats,
            console,
        })
    }

    /// Returns the error for a signal, which all the processes have agreed on, if one ended the run.
    pub fn drive<S: Sink>(&mut self, mut sinks: Vec<S>, open: &impl Opener<S>) -> Result<Option<Error>> {
        // Each showing of a standing result has sinks of its own.
        sinks.retain(|_| self.options.emit != Emit::Standing);
        self.send_mail()?;
        self.resume(&mut sinks)?;
        self.console.begin_progress(self.schedule.inputs.total_bytes());
        if let Err(failure) = self.take_all(&mut sinks, open) {
            // The logical times before it are kept. If they cannot be, the next run reads them again.
            let _ = self.state.as_ref().map(|state| state.catch_up(&mut self.session));
            return Err(failure);
        }
        self.end(sinks, open)
    }

    fn take_all<S: Sink>(&mut self, sinks: &mut [S], open: &impl Opener<S>) -> Result<()> {
        while let Some(step) = self.next_step()? {
            let is_between_times = matches!(step, Step::EndOfTime(_) | Step::Lull);
            match step {
                Step::Block(side, block) => self.take(side, block)?,
                Step::Holds([open, times]) => self.session.hold(&open, &times),
                Step::EndOfTime(epoch) => self.commit(epoch, false, sinks)?,
                Step::Note(note) => self.console.note(&note),
                Step::Lull => self.session.runner().peers().check().map_err(Error::run)?,
            }
            if is_between_times && self.options.emit == Emit::Standing && self.options.follows() {
                self.show(open)?;
            }
        }
        Ok(())
    }

    /// Replaces each file that has a standing result, if it is time to.
    fn show<S: Sink>(&mut self, open: &impl Opener<S>) -> Result<()> {
        let (began, has_rows) = (Instant::now(), self.session.runner().time() > 0);
        if self.options.peers.process == 0 && self.has_news && has_rows && began >= self.next_showing {
            let files = self.options.outputs().enumerate().filter(|(_, output)| output.regular_file().is_some());
            for output in Vec::from_iter(files.map(|(output, _)| output)) {
                self.standing(output, open)?.finish(self.schedule.time_style()?)?;
            }
            (self.has_news, self.next_showing) = (false, began + SHORTEST_SHOWING.max(began.elapsed() * SHOWING_PART));
        }
        Ok(())
    }

    /// A new sink that has the result as it stands.
    pub fn standing<S: Sink>(&mut self, output: usize, open: &impl Opener<S>) -> Result<S> {
        let mut sink = open(output)?;
        sink.take(0, self.session.result_of(output)?, self.schedule.time_style()?).map(|()| sink)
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
        self.collect_mail(sinks);
        self.state.iter_mut().try_for_each(|state| state.amend(&mut self.session, position.clone()))?;
        self.send_mail()
    }

    /// The next save has it.
    fn collect_mail(&mut self, sinks: &mut [impl Sink]) {
        self.mail.letters = sinks.iter_mut().flat_map(Sink::letters).collect();
        self.mail.number += u64::from(!self.mail.letters.is_empty());
        self.state.iter_mut().for_each(|state| state.saved.mail = self.mail.clone());
    }

    pub fn send_mail(&mut self) -> Result<()> {
        self.post.send(&mut self.mail)?;
        self.state.iter_mut().for_each(|state| state.saved.mail.letters.clear());
        Ok(())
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
        let is_own = self.turns.takes(side, &self.options);
        self.stats.rows += if is_own { block.records() as u64 } else { 0 };
        self.console.show_progress(self.schedule.inputs.bytes_read(), self.stats.rows);
        let feed = self
            .holds
            .as_ref()
            .filter(|_| side == self.schedule.inputs.timed_side)
            .and_then(|holds| holds.feed(block.file_index()));
        match is_own {
            true => self.session.push(side, block, feed)?,
            false => self.session.pass(side, block),
        }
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
            if !self.options.origins.is_empty() {
                // A stream may give other rows the next time, so nobody may hear of a save that some process could lose.
                self.session.runner().peers().all_gather(&()).map_err(Error::run)?;
            }
            self.schedule.inputs.confirm(&state.saved.position);
        }
        self.send_mail()?;
        self.stats.count_time(began.elapsed());
        Ok(())
    }

    pub fn write(&mut self, epoch: i64, sinks: &mut [impl Sink]) -> Result<()> {
        let style = self.schedule.time_style()?;
        self.session.set_time_style(style);
        self.causes.iter_mut().try_for_each(|causes| causes.write(epoch, &self.session))?;
        for output in (0..self.session.plan().outputs().len()).filter(|_| self.options.emit == Emit::Standing) {
            self.has_news |= !self.session.changes_of(output)?.is_empty();
        }
        sinks.iter_mut().enumerate().try_for_each(|(output, sink)| {
            let (mut changes, mut outcome) = (self.session.changes_of(output)?, Ok(()));
            self.console.aside(&mut || outcome = sink.take(epoch, std::mem::take(&mut changes), style));
            outcome
        })?;
        self.collect_mail(sinks);
        Ok(())
    }
}

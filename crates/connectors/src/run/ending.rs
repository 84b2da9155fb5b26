//! The end of a run: what it closes, saves and writes once its input has ended, or a signal has stopped it.

use recant_engine::Emit;
use recant_formats::input::interrupt;
use recant_formats::output::{WriteOptions, visible};
use recant_plan::{Error, Result};

use super::causes::Causes;
use super::driver::{Driver, Opener};
use super::sharing::check_lacking;
use crate::results::Sink;

const MOST_NOTES: usize = 10;
const SO_FAR: &str = "the output covers only the rows read so far";

impl Driver {
    /// Returns the error for a signal to any process.
    pub(super) fn end<S: Sink>(&mut self, mut sinks: Vec<S>, open: &impl Opener<S>) -> Result<Option<Error>> {
        let inputs = &self.schedule.inputs;
        let all = self
            .session
            .runner()
            .peers()
            .all_gather(&(interrupt::signal(), inputs.total_bytes(), inputs.is_blank()))
            .map_err(Error::run)?;
        let file = self.options.outputs().find_map(WriteOptions::regular_file);
        if let Some(number) = all.iter().find_map(|&(signal, ..)| signal) {
            // Files can be read again, so a part of their result is of no use, and could pass for the whole.
            let has_pipe = all.iter().any(|(_, bytes, _)| bytes.is_none());
            let outcome = match self.options.emit {
                Emit::Standing if self.options.follows() => self.conclude_standing(open).map(|()| SO_FAR)?,
                _ => self.stop(sinks, file.is_none() && (has_pipe || self.options.is_log()))?,
            };
            return Ok(Some(Error::Signal { number, outcome }));
        }
        if let Some(file) = file.filter(|file| file.exists() && self.options.peers.process == 0 && self.state.is_none())
            && all.iter().all(|&(.., is_blank)| is_blank)
        {
            return Err(Error::Run(format!(
                "the input is empty, so {} is left as it is; check what feeds this run, or remove that file",
                file.display()
            )));
        }
        check_lacking(self.session.runner().peers(), inputs)?;
        self.end_input(&mut sinks)?;
        if self.options.emit == Emit::Standing {
            self.conclude_standing(open)?
        } else {
            self.conclude(sinks)?
        }
        self.session.checkpoint().map(|()| None)
    }

    fn conclude_standing<S: Sink>(&mut self, open: &impl Opener<S>) -> Result<()> {
        let outputs = if self.options.peers.process == 0 { self.session.plan().outputs().len() } else { 0 };
        let sinks = (0..outputs).map(|output| self.standing(output, open)).collect::<Result<Vec<_>>>()?;
        self.console.end_progress();
        self.conclude(sinks)
    }

    /// A state that is not to be finished can still show its open windows in a result, by an end that is not saved.
    fn end_input(&mut self, sinks: &mut [impl Sink]) -> Result<()> {
        // It takes a logical time of its own to say that the last file has ended.
        if self.state.as_ref().is_some_and(|state| state.saved.has_holds) {
            self.commit(self.schedule.position().epoch.unwrap_or(0), true, sinks)?;
        }
        if let Some(state) = &mut self.state {
            state.amend(&mut self.session, self.schedule.last_position())?;
        }
        if self.state.is_none() || self.options.finishes || !self.options.is_live() {
            self.rejects.take(self.session.finish()?)?;
        }
        self.console.end_progress();
        self.write(0, sinks)?;
        if let Some(state) = self.state.as_mut().filter(|_| self.options.finishes) {
            state.save_at_once(&mut self.session, self.schedule.last_position())?;
        }
        self.send_mail()
    }

    /// After a signal, no window closes and no file is replaced. Says what became of the output.
    fn stop(&mut self, mut sinks: Vec<impl Sink>, may_print: bool) -> Result<&'static str> {
        self.state.iter().try_for_each(|state| state.catch_up(&mut self.session))?;
        // Only process 0 knows where the output goes. An end of input would apply a snapshot that has not arrived.
        let prints = self.session.runner().peers().all_gather(&may_print).map_err(Error::run)?[0]
            && !self.options.has_snapshot();
        sinks.retain(|_| prints);
        sinks.iter_mut().for_each(Sink::interrupt);
        let shows_result = prints && !self.options.is_live();
        if shows_result {
            self.rejects.take(self.session.finish()?)?;
            self.write(0, &mut sinks)?;
        } else if !self.options.is_live() {
            self.rejects.forgo_file();
        }
        self.console.end_progress();
        self.conclude(sinks)?;
        Ok(if shows_result || self.options.is_log() { SO_FAR } else { "no result was written" })
    }

    fn conclude(&mut self, sinks: Vec<impl Sink>) -> Result<()> {
        let (style, mut notes) = (self.schedule.time_style()?, self.rejects.finish()?);
        self.causes.take().map(Causes::finish).transpose()?;
        // No result stands without everybody's rejects, and nobody succeeds without the result.
        self.session.runner().peers().all_gather(&()).map_err(Error::run)?;
        if !sinks.is_empty() {
            for sink in sinks {
                notes.extend(sink.finish(style)?);
            }
            let mut of_result = self.session.notes();
            notes.extend(of_result.by_ref().take(MOST_NOTES).map(|note| visible(note).into()));
            notes.extend(
                Some(of_result.count()).filter(|&more| more > 0).map(|more| format!("and {more} more like these")),
            );
        }
        self.session.runner().peers().all_gather(&()).map_err(Error::run)?;
        notes.iter().for_each(|note| self.console.note(note));
        if self.options.is_timed {
            (self.stats.late_rows, self.stats.peak_bytes) =
                (self.rejects.late(), self.session.runner().state().peak_bytes());
            self.console.show_stats(&self.stats);
        }
        Ok(())
    }
}

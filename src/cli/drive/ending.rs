//! The end of a run: what it closes, saves and writes once its input has ended, or a signal has stopped it.

use recant_formats::input::interrupt;

use super::{Driver, Sink};
use crate::cli::args::RunArgs;
use crate::failure::{Failure, Result};

impl Driver {
    /// Returns the failure for a signal to any process.
    pub(super) fn end(&mut self, mut results: Option<impl Sink>, args: &RunArgs) -> Result<Option<Failure>> {
        let inputs = &self.schedule.inputs;
        let all = self.runner.peers().all_gather(&(interrupt::signal(), inputs.total_bytes(), inputs.is_blank()))?;
        let file = args.output.options().regular_file();
        if let Some(number) = all.iter().find_map(|&(signal, ..)| signal) {
            // Files can be read again, so a part of their result is of no use, and could pass for the whole.
            let has_pipe = all.iter().any(|(_, bytes, _)| bytes.is_none());
            let outcome = self.stop(results, file.is_none() && (has_pipe || args.is_live()), args)?;
            return Ok(Some(Failure::Signal { number, outcome }));
        }
        if let Some(file) = file.filter(|file| file.exists() && results.is_some() && self.state.is_none())
            && all.iter().all(|&(.., is_blank)| is_blank)
        {
            return Err(Failure::Run(format!(
                "the input is empty, so {} is left as it is; check what feeds this run, or remove that file",
                file.display()
            )));
        }
        self.end_input(&mut results, args)?;
        self.conclude(results, args).map(|()| None)
    }

    /// A state that is not to be finished can still show its open windows in a result, by an end that is not saved.
    fn end_input(&mut self, results: &mut Option<impl Sink>, args: &RunArgs) -> Result<()> {
        // It takes a logical time of its own to say that the last file has ended.
        if self.state.as_ref().is_some_and(|state| state.saved.has_holds) {
            self.commit(self.schedule.position().epoch.unwrap_or(0), true, results)?;
        }
        if let Some(state) = &mut self.state {
            state.amend(&mut self.runner, self.schedule.last_position())?;
        }
        if self.state.is_none() || args.finish || !args.is_live() {
            self.runner.finish()?;
        }
        self.console.end_progress();
        self.write(0, results)?;
        match &mut self.state {
            Some(state) if args.finish => {
                state.save(&mut self.runner, self.schedule.last_position(), self.rejects.weights)
            }
            _ => Ok(()),
        }
    }

    /// After a signal, no window closes and no file is replaced. Says what became of the output.
    fn stop(&mut self, results: Option<impl Sink>, may_print: bool, args: &RunArgs) -> Result<&'static str> {
        // Only process 0 knows where the output goes. An end of input would apply a snapshot that has not arrived.
        let prints = self.runner.peers().all_gather(&may_print)?[0] && !args.input.known.is_snapshot();
        let mut results = results.filter(|_| prints);
        results.iter_mut().for_each(Sink::forgo_plot);
        let shows_result = prints && !args.is_live();
        if shows_result {
            self.runner.finish()?;
            self.write(0, &mut results)?;
        } else if !args.is_live() {
            self.rejects.forgo_file();
        }
        self.console.end_progress();
        self.conclude(results, args)?;
        Ok(if shows_result || args.is_live() {
            "the output covers only the rows read so far"
        } else {
            "no result was written"
        })
    }

    fn conclude(&mut self, results: Option<impl Sink>, args: &RunArgs) -> Result<()> {
        let (style, mut notes) = (self.schedule.time_style()?, self.rejects.finish()?);
        // No result stands without everybody's rejects, and nobody succeeds without the result.
        self.runner.peers().all_gather(&())?;
        notes.extend(results.map_or(Ok(Vec::new()), |results| results.finish(style))?);
        self.runner.peers().all_gather(&())?;
        notes.iter().for_each(|note| self.console.note(note));
        if args.stats {
            self.console.print(&self.stats.report(self.rejects.late(), self.runner.state().peak_bytes()));
        }
        Ok(())
    }
}

//! Saves a run with `--state`, and keeps its logs in step with the saves.

use std::mem;

use recant::Runner;
use recant_formats::input::Position;
use recant_formats::output::Logbook;

use super::saved::Saved;
use crate::cli::args::{Emit, RunArgs};
use crate::cli::intake::Admission;
use crate::failure::{Failure, Result};

pub struct State {
    pub saved: Saved,
    output: Option<Logbook>,
    rejects: Option<Logbook>,
}

impl State {
    /// Checks the logs, and changes none of them. Only one process `writes_output`.
    pub fn open(mut saved: Saved, args: &RunArgs, admissions: &[Admission], writes_output: bool) -> Result<Self> {
        let is_upserted = |admission: &_| matches!(admission, Admission::Upsert(_) | Admission::Events(_));
        let before = mem::replace(&mut saved.are_upserted, admissions.iter().map(is_upserted).collect());
        if let Some(input) = before.iter().zip(&saved.are_upserted).position(|(before, now)| before != now)
            && saved.position.epoch.is_some()
        {
            return Err(Failure::Run(format!(
                "input {} has the --upsert columns in only one of this run and the earlier ones; give it the same header",
                input + 1
            )));
        }
        let rows = if args.emit == Emit::Changes { "changes" } else { "closed windows" };
        let kind = format!("{rows} as {}", args.output.options().choose_format(false));
        let output = args.output.file.as_ref().filter(|_| writes_output && args.is_live());
        if let Some(path) = output.filter(|_| saved.owes_result && args.emit == Emit::Changes)
            && !saved.output.as_ref().is_some_and(|mark| mark.is_empty_at(path))
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
        {
            return Err(Failure::Run(format!(
                "{}: this release computes some results differently, so it cannot go on with a change log of an earlier \
                 one; name a new file, which will begin with the whole result",
                path.display()
            )));
        }
        let output = output.map_or(Ok(None), |path| Logbook::open(path, kind, saved.output.as_ref()))?;
        let open_rejects = |path| Logbook::open(path, "rejected rows".into(), saved.rejects.as_ref());
        let rejects = args.rejects.as_deref().map_or(Ok(None), open_rejects)?;
        Ok(Self { saved, output, rejects })
    }

    /// Claims new logs, so that they are known after a kill, and cuts off what a killed run left in the old ones.
    pub fn begin(&mut self, runner: &mut Runner) -> Result<()> {
        self.write(runner)?;
        Ok(self.logbooks().try_for_each(Logbook::rewind)?)
    }

    /// Stores the committed logical times. Their output must have been flushed.
    pub fn save(&mut self, runner: &mut Runner, position: Position, weights: [u128; 2]) -> Result<()> {
        self.saved.weights = weights;
        // An output log that this run does not write has a gap from now on, and cannot be continued.
        self.saved.output = None;
        self.amend(runner, position)
    }

    /// Adds to the latest save what has been learnt or written since, with no new logical time.
    pub fn amend(&mut self, runner: &mut Runner, position: Position) -> Result<()> {
        self.logbooks().try_for_each(Logbook::sync)?;
        self.saved.position = position;
        self.write(runner)
    }

    fn logbooks(&mut self) -> impl Iterator<Item = &mut Logbook> {
        self.output.iter_mut().chain(&mut self.rejects)
    }

    fn write(&mut self, runner: &mut Runner) -> Result<()> {
        for (logbook, mark) in [(&self.output, &mut self.saved.output), (&self.rejects, &mut self.saved.rejects)] {
            *mark = logbook.as_ref().map(Logbook::mark).or(mark.take());
        }
        Ok(runner.save(&self.saved.to_bookmark())?)
    }
}

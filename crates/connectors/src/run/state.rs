//! Saves a run with `--state`, and keeps its logs in step with the saves.

use std::mem;

use recant_engine::{Emit, Session};
use recant_formats::input::Position;
use recant_formats::output::Logbook;
use recant_plan::{Error, Plan, Result};

use super::saved::Saved;
use crate::options::RunOptions;

pub struct State {
    pub saved: Saved,
    output: Option<Logbook>,
    rejects: Option<Logbook>,
}

impl State {
    /// Checks the logs, and changes none of them. Only one process `writes_output`.
    pub fn open(mut saved: Saved, options: &RunOptions, plan: &Plan, writes_output: bool) -> Result<Self> {
        let are_upserted = plan.sources().iter().map(|source| !source.identity().is_empty()).collect();
        let before = mem::replace(&mut saved.are_upserted, are_upserted);
        if let Some(input) = before.iter().zip(&saved.are_upserted).position(|(before, now)| before != now)
            && saved.position.epoch.is_some()
        {
            return Err(Error::Run(format!(
                "input {} has the --upsert columns in only one of this run and the earlier ones; give it the same header",
                input + 1
            )));
        }
        let rows = if options.emit == Emit::Changes { "changes" } else { "closed windows" };
        let kind = format!("{rows} as {}", options.output.choose_format(false));
        let output = options.output.file.as_ref().filter(|_| writes_output && options.is_live());
        if let Some(path) = output.filter(|_| saved.owes_result && options.emit == Emit::Changes)
            && !saved.output.as_ref().is_some_and(|mark| mark.is_empty_at(path))
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
        {
            return Err(Error::Run(format!(
                "{}: this release computes some results differently, so it cannot go on with a change log of an earlier \
                 one; name a new file, which will begin with the whole result",
                path.display()
            )));
        }
        let output = output.map_or(Ok(None), |path| Logbook::open(path, kind, saved.output.as_ref()))?;
        let open_rejects = |path| Logbook::open(path, "rejected rows".into(), saved.rejects.as_ref());
        let rejects = options.rejects.as_deref().map_or(Ok(None), open_rejects)?;
        Ok(Self { saved, output, rejects })
    }

    /// Claims new logs, so that they are known after a kill, and cuts off what a killed run left in the old ones.
    pub fn begin(&mut self, session: &mut Session) -> Result<()> {
        self.write(session)?;
        self.logbooks().try_for_each(Logbook::rewind)
    }

    /// Stores the committed logical times. Their output must have been flushed.
    pub fn save(&mut self, session: &mut Session, position: Position) -> Result<()> {
        self.saved.weights = session.weights();
        // An output log that this run does not write has a gap from now on, and cannot be continued.
        self.saved.output = None;
        self.amend(session, position)
    }

    /// Adds to the latest save what has been learnt or written since, with no new logical time.
    pub fn amend(&mut self, session: &mut Session, position: Position) -> Result<()> {
        self.logbooks().try_for_each(Logbook::sync)?;
        self.saved.position = position;
        self.write(session)
    }

    fn logbooks(&mut self) -> impl Iterator<Item = &mut Logbook> {
        self.output.iter_mut().chain(&mut self.rejects)
    }

    fn write(&mut self, session: &mut Session) -> Result<()> {
        for (logbook, mark) in [(&self.output, &mut self.saved.output), (&self.rejects, &mut self.saved.rejects)] {
            *mark = logbook.as_ref().map(Logbook::mark).or(mark.take());
        }
        session.runner_mut().save(&self.saved.to_bookmark()).map_err(Error::run)
    }
}

//! Saves a run with `--state`, and keeps its logs in step with the saves.

use std::mem;
use std::time::{Duration, Instant};

use recant_engine::{Emit, Session};
use recant_formats::input::Position;
use recant_formats::output::Logbook;
use recant_plan::{Error, Plan, Result};

use super::saved::Saved;
use crate::options::RunOptions;

/// Logical times that can wait are saved once they have waited so long, or are so large.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const MOST_WAITING_BYTES: usize = 8 << 20;

pub struct State {
    pub saved: Saved,
    output: Option<Logbook>,
    rejects: Option<Logbook>,
    causes: Option<Logbook>,
    /// When the last save began, if a logical time can wait for the next, as one from files that writes no log can.
    last_save: Option<Instant>,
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
        let rows = match options.emit {
            _ if options.shows_deltas => "deltas",
            Emit::Changes => "changes",
            _ => "closed windows",
        };
        let kind = format!("{rows} as {}", options.output.choose_format(false));
        let output = options.output.file.as_ref().filter(|_| writes_output && options.is_log());
        if let Some(path) = output.filter(|_| saved.owes_result && options.emit == Emit::Changes)
            && !saved.output.as_ref().is_some_and(|mark| mark.is_empty_at(path))
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
        {
            return Err(Error::Run(format!(
                "{}: the job has changed, or this release computes some of its results differently, so an earlier change \
                 log cannot go on; name a new file, which will begin with the whole result",
                path.display()
            )));
        }
        let output = output.map_or(Ok(None), |path| Logbook::open(path, kind, saved.output.as_ref()))?;
        let open_rejects = |path| Logbook::open(path, "rejected rows".into(), saved.rejects.as_ref());
        let rejects = options.rejects.as_deref().map_or(Ok(None), open_rejects)?;
        let open_causes = |path| Logbook::open(path, "causes".into(), saved.causes.as_ref());
        let causes = options.why.as_deref().filter(|_| writes_output).map_or(Ok(None), open_causes)?;
        Ok(Self { saved, output, rejects, causes, last_save: None })
    }

    /// Lets logical times be saved some at a time, while the next are computed.
    pub fn save_lazily(&mut self) {
        self.last_save = Some(Instant::now());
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
        (self.saved.output, self.saved.causes) = (None, None);
        let Some(last_save) = &mut self.last_save else { return self.amend(session, position) };
        self.saved.position = position;
        if session.runner_mut().stage(&self.saved.to_bookmark()) >= MOST_WAITING_BYTES
            || last_save.elapsed() >= LONGEST_WAIT
        {
            *last_save = Instant::now();
            session.runner_mut().begin_saving().map_err(Error::run)?;
        }
        Ok(())
    }

    pub fn save_at_once(&mut self, session: &mut Session, position: Position) -> Result<()> {
        self.last_save = None;
        self.save(session, position)
    }

    /// Saves the logical times that have waited for it.
    pub fn catch_up(&self, session: &mut Session) -> Result<()> {
        self.last_save.map_or(Ok(()), |_| session.runner_mut().save_staged().map_err(Error::run))
    }

    /// Adds to the latest save what has been learnt or written since, with no new logical time.
    pub fn amend(&mut self, session: &mut Session, position: Position) -> Result<()> {
        self.logbooks().try_for_each(Logbook::sync)?;
        self.saved.position = position;
        self.write(session)
    }

    fn logbooks(&mut self) -> impl Iterator<Item = &mut Logbook> {
        self.output.iter_mut().chain(&mut self.rejects).chain(&mut self.causes)
    }

    fn write(&mut self, session: &mut Session) -> Result<()> {
        let Saved { output, rejects, causes, .. } = &mut self.saved;
        for (logbook, mark) in [(&self.output, output), (&self.rejects, rejects), (&self.causes, causes)] {
            *mark = logbook.as_ref().map(Logbook::mark).or(mark.take());
        }
        session.runner_mut().save(&self.saved.to_bookmark()).map_err(Error::run)
    }
}

//! What a run with `--state` saves beside its rows: how far it has read, and how far it has written.

use std::mem;

use recant::Runner;
use serde::{Deserialize, Serialize};

use crate::cli::args::{Emit, RunArgs};
use crate::cli::intake::Admission;
use crate::failure::{Failure, Result};
use crate::input::Position;
use crate::output::{LogMark, Logbook};

/// The store's bookmark. This is part of the stored format.
#[derive(Default, Serialize, Deserialize)]
pub struct Saved {
    pub position: Position,
    /// What all the positive and all the negative diffs add up to.
    pub weights: [u128; 2],
    /// Which inputs have upsert keys. Of several inputs, that depends on their headers.
    are_upserted: Vec<bool>,
    output: Option<LogMark>,
    rejects: Option<LogMark>,
}

impl Saved {
    pub fn from_bookmark(bookmark: &[u8]) -> Result<Self> {
        if bookmark.is_empty() {
            return Ok(Self::default());
        }
        postcard::from_bytes(bookmark).map_err(|_| Failure::Run("this state was not made by the command line".into()))
    }
}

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
        let kind = format!("{rows} as {}", args.output.choose_format(false));
        let output = args.output.file.as_ref().filter(|_| writes_output && args.is_live());
        let output = output.map_or(Ok(None), |path| Logbook::open(path, kind, saved.output.as_ref()))?;
        let open_rejects = |path| Logbook::open(path, "rejected rows".into(), saved.rejects.as_ref());
        let rejects = args.rejects.as_deref().map_or(Ok(None), open_rejects)?;
        Ok(Self { saved, output, rejects })
    }

    /// Claims new logs, so that they are known after a kill, and cuts off what a killed run left in the old ones.
    pub fn begin(&mut self, runner: &mut Runner) -> Result<()> {
        self.write(runner)?;
        self.logbooks().try_for_each(Logbook::rewind)
    }

    /// Stores the committed logical times. Their output must have been flushed.
    pub fn save(&mut self, runner: &mut Runner, position: Position, weights: [u128; 2]) -> Result<()> {
        self.logbooks().try_for_each(Logbook::sync)?;
        (self.saved.position, self.saved.weights) = (position, weights);
        // An output log that this run does not write has a gap from now on, and cannot be continued.
        self.saved.output = None;
        self.write(runner)
    }

    fn logbooks(&mut self) -> impl Iterator<Item = &mut Logbook> {
        self.output.iter_mut().chain(&mut self.rejects)
    }

    fn write(&mut self, runner: &mut Runner) -> Result<()> {
        for (logbook, mark) in [(&self.output, &mut self.saved.output), (&self.rejects, &mut self.saved.rejects)] {
            *mark = logbook.as_ref().map(Logbook::mark).or(mark.take());
        }
        Ok(runner.save(&postcard::to_stdvec(&self.saved).expect("it is plain data"))?)
    }
}

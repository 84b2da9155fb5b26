//! From the flags to a running job: the peers, the state and the outputs, in that order.

use recant::Connected;

use super::connect::{check_files, connect};
use super::console::Console;
use super::results::Results;
use super::state::{Saved, State};
use super::{Driver, Sink};
use crate::cli::args::RunArgs;
use crate::cli::job::{Job, Report};
use crate::failure::Result;

/// A run that is about to get its job. It must be made before the job opens its inputs.
pub struct Launch {
    console: Console,
    /// With `--state`, the processes must first agree on a save, because that says where their inputs resume.
    resumed: Option<(Connected, Saved)>,
}

impl Launch {
    pub fn new(args: &mut RunArgs) -> Result<Self> {
        let console = Console::new();
        if args.state.is_none() {
            return Ok(Self { console, resumed: None });
        }
        let connected = connect(args, &console)?;
        let saved = Saved::from_bookmark(connected.bookmark())?;
        args.input.resume = Some(saved.position.clone());
        Ok(Self { console, resumed: Some((connected, saved)) })
    }

    pub fn run(self, job: Job, args: &RunArgs) -> Result<()> {
        self.run_into(job, args, |report| Results::open(report, args, args.purpose()))
    }

    /// Only process 0 opens its sink.
    pub fn run_into<S: Sink>(
        self,
        job: Job,
        args: &RunArgs,
        open_sink: impl FnOnce(&Report) -> Result<S>,
    ) -> Result<()> {
        let (connected, saved) = self.resumed.unzip();
        let connected = connected.map_or_else(|| connect(args, &self.console), Ok)?;
        let peers = connected.peers().clone();
        check_files(&peers, args, &job.inputs)?;

        let (abort, writes_output) = (|failure: &_| peers.abort(failure), peers.process() == 0);
        let open_state = |saved| State::open(saved, args, &job.inputs.admissions(), writes_output);
        let state = saved.map(open_state).transpose().inspect_err(abort)?;
        let results = writes_output.then(|| open_sink(&job.report)).transpose().inspect_err(abort)?;
        let mut driver = Driver::start(job, args, connected, state, self.console).inspect_err(abort)?;
        // The others must hear why this process stops before they see its workers go.
        driver.drive(results, args).inspect_err(abort)
    }
}

//! From the flags to a running job: the peers, the state and the outputs, in that order.

use recant::Connected;

use super::connect::{check_files, connect};
use super::console::Console;
use super::results::Results;
use super::saved::Saved;
use super::state::State;
use super::{Driver, Sink};
use crate::cli::args::RunArgs;
use crate::cli::job::{Job, Report};
use crate::cli::zone;
use crate::failure::{Failure, Result};

/// A run that is about to get its job. It must be made before the job opens its inputs.
pub struct Launch {
    console: Console,
    /// With `--state`, the processes must first agree on a save, because that says where their inputs resume.
    resumed: Option<(Connected, Saved)>,
}

impl Launch {
    pub fn new(args: &mut RunArgs) -> Result<Self> {
        let console = Console::new();
        args.check_known_flags()?;
        let Some(folder) = args.state.clone() else { return Ok(Self { console, resumed: None }) };
        let connected = connect(args, &console)?;
        let mut saved = Saved::from_bookmark(connected.bookmark())?;
        let has_rows = saved.position.epoch.is_some();
        let kept = args
            .input
            .clock()
            .map_err(Failure::from)
            .and_then(|clock| zone::keep_rules(&mut saved.zone_rules, clock.zone(), has_rows));
        kept.inspect_err(|failure| connected.peers().abort(failure))?;

        let may_correct =
            saved.has_corrections || args.input.known.is_snapshot() || saved.position.has_unfinished_row();
        saved.has_corrections = connected.peers().all_gather(&may_correct)?.contains(&true);
        (args.has_corrections, args.began_in_version_1) = (saved.has_corrections, saved.began_in_version_1);
        // A float and its shortest decimal must stay one value, or a retraction would not find its row.
        args.input.floats_as_decimals = saved.began_in_version_1;
        (args.input.resume, args.input.known.folder) = (Some(saved.position.clone()), folder);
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
        match driver.drive(results, args).inspect_err(abort)? {
            Some(signal) => Err(signal),
            None => Ok(()),
        }
    }
}

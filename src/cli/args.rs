//! The flags that every command shares.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use recant::Lateness;
use recant_formats::input::Clock;
use recant_formats::output::Purpose;

use super::flags::{InputArgs, OutputArgs};
use super::job_text;
use super::peers::PeerArgs;
use crate::failure::{Failure, Result};

/// The bounds of the default of `--idle`. Below a second, a busy machine would pass for a silent input.
const LEAST_IDLE: Duration = Duration::from_secs(1);
const MOST_IDLE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct RunArgs {
    #[command(flatten)]
    pub input: InputArgs,

    /// Do not check that each retraction matches a live row, and save the memory for that
    #[arg(long, requires = "diff", help_heading = "Input")]
    pub trust_diffs: bool,

    /// What a bad row does
    #[arg(long, value_name = "ACTION", default_value = "fail", help_heading = "Input")]
    pub on_error: OnError,

    /// Save late and skipped rows in FILE, as JSON Lines with file, line, reason and row
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub rejects: Option<PathBuf>,

    /// What to print
    #[arg(long, value_name = "WHAT", default_value = "result", help_heading = "Output")]
    pub emit: Emit,

    #[command(flatten)]
    pub output: OutputArgs,

    /// Print rows, rate, latency and peak state on standard error
    #[arg(long, help_heading = "Running")]
    pub stats: bool,

    /// The number of threads, which never changes the output [default: the cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    #[arg(help_heading = "Running")]
    workers: Option<u16>,

    /// Keep the job's state in DIR, and go on from what is there. The end of input then closes no window
    #[arg(long, value_name = "DIR", help_heading = "Running")]
    pub state: Option<PathBuf>,

    /// With --state: close every window at the end of input, and refuse new rows from then on
    #[arg(long, requires = "state", help_heading = "Running")]
    pub finish: bool,

    #[command(flatten)]
    pub cluster: PeerArgs,

    /// Let the other processes go on once this one's input has been silent so long [default: --lateness, but from 1s
    /// to 1m]
    #[arg(long, value_name = "DURATION", requires = "peers", help_heading = "Running")]
    idle: Option<String>,

    /// Whether the state may retract rows of its own accord.
    #[arg(skip)]
    pub has_corrections: bool,

    /// Whether the job began in a store of version 1. See [`super::upgrade`].
    #[arg(skip)]
    pub began_in_version_1: bool,

    /// The command and the flags that shape its result, in one spelling.
    #[arg(skip = job_text::recorded())]
    pub job_text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum OnError {
    /// Stop, and say where and why
    Fail,
    /// Count it, and go on
    Skip,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    /// The final table, sorted
    Result,
    /// What each logical time changed, as `epoch`, `diff` and the row
    Changes,
    /// Each window once, when it closes
    Closed,
}

impl RunArgs {
    pub fn workers(&self) -> usize {
        self.workers.map_or_else(|| thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
    }

    pub fn has_peers(&self) -> bool {
        !self.cluster.peers.is_empty()
    }

    /// Whether the input itself may retract rows.
    pub fn retracts(&self) -> bool {
        self.input.diff.is_some() || !self.input.upsert.is_empty()
    }

    /// Whether the job's operators may see a retraction.
    pub fn may_retract(&self) -> bool {
        self.retracts() || self.has_corrections
    }

    /// How long this process may be silent before the others stop waiting for it.
    pub fn idle(&self, lateness: Option<&Lateness>) -> Result<Option<Duration>> {
        idle_time(&self.input.clock()?, self.idle.as_deref(), lateness.filter(|_| self.has_peers()))
    }

    pub fn check_known_flags(&self) -> Result<()> {
        let known = &self.input.known;
        let has_both = |side| known.of_input(side).is_snapshot() && known.of_input(side).is_appended();
        Err(Failure::Usage(match (&self.state, known.is_snapshot(), known.is_appended()) {
            (None, true, _) => "--snapshot needs --state, which holds the table that it replaces".into(),
            (None, _, true) => "--append needs --state, which holds the rows that it adds to".into(),
            _ if has_both(0) || has_both(1) => {
                "an input is either --snapshot or --append; of two, name each as in --append=left --snapshot=right"
                    .into()
            }
            _ => return Ok(()),
        }))
    }

    pub fn checks_diffs(&self) -> bool {
        self.input.diff.is_some() && !self.trust_diffs
    }

    /// Whether output is written as logical times end, and not only at the end.
    pub fn is_live(&self) -> bool {
        self.emit != Emit::Result
    }

    /// From the value of `--lateness`.
    pub fn lateness(&self, clock: &Clock, allowed: &str) -> Result<Lateness> {
        if self.has_peers() && self.input.epoch.is_none() {
            return Err(Failure::Usage(
                "--lateness with --peers needs --epoch, to say which rows of the processes came first".into(),
            ));
        }
        Ok(Lateness::new(clock.duration("--lateness", allowed)?)?)
    }

    pub fn purpose(&self) -> Purpose {
        match (self.is_live(), &self.state) {
            (false, _) => Purpose::Result,
            (true, None) => Purpose::Log,
            (true, Some(_)) => Purpose::Sequel,
        }
    }

    /// Refuses to write over an input or a file that is `also_read`, or to write two outputs to one file.
    pub fn check_paths<'a>(&'a self, also_read: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        let mut taken: Vec<_> =
            self.input.files.iter().chain(also_read).filter_map(|file| Some(("an input", identity(file)?))).collect();
        for (flag, path) in [("-o", &self.output.file), ("--rejects", &self.rejects), ("--plot", &self.output.plot)] {
            let Some(file) = path.as_deref().and_then(identity) else { continue };
            if let Some((other, _)) = taken.iter().find(|taken| taken.1 == file) {
                return Err(Failure::Usage(format!(
                    "{flag} and {other} are both {}; choose another file",
                    file.display()
                )));
            }
            taken.push((flag, file));
        }
        Ok(())
    }
}

/// From the value of `--idle`, or else from the lateness.
pub fn idle_time(clock: &Clock, given: Option<&str>, lateness: Option<&Lateness>) -> Result<Option<Duration>> {
    let by_default = lateness.map(|lateness| {
        let nanos = clock.unit().as_nanos() * u128::from(lateness.allowed().unsigned_abs());
        Duration::from_nanos_u128(nanos.clamp(LEAST_IDLE.as_nanos(), MOST_IDLE.as_nanos()))
    });
    Ok(given.map(|text| clock.wait("--idle", text)).transpose()?.or(by_default))
}

/// The one name of an ordinary file, which need not exist yet.
pub fn identity(path: &Path) -> Option<PathBuf> {
    match path.canonicalize() {
        _ if path == "-" => None,
        Ok(found) => found.is_file().then_some(found),
        Err(_) => std::path::absolute(path).ok(),
    }
}

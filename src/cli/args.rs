//! The flags that every command shares.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use recant_connectors::{Job, RunOptions};
use recant_formats::input::listing;
use recant_plan::{Error, Plan, Result, Rules, Source};

use super::console::Terminal;
use super::flags::{InputArgs, OutputArgs, Side};
use super::job_text;
use super::peers::PeerArgs;
use crate::report::Report;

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

    /// Write the changes of input that moved each result to FILE, as JSON Lines with epoch, key, diff and row
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub why: Option<PathBuf>,

    /// Print rows, rate, latency and peak state on standard error
    #[arg(long, help_heading = "Running")]
    pub stats: bool,

    /// The number of threads, which never changes the output [default: the cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    #[arg(help_heading = "Running")]
    workers: Option<u16>,

    /// End the run with an error once it takes more memory, as 512MiB or 4GB [default: 90% of what the machine or its
    /// container allows]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Running")]
    max_memory: Option<u64>,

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
    /// One row for each key that a logical time changed, with its old and new values and their difference
    Delta,
    /// Each window once, when it closes
    Closed,
}

impl RunArgs {
    /// Runs a plan of one source over the files. `plan` is as in [`Job::open`].
    pub fn run(&self, plan: impl Fn(bool) -> Result<Plan>) -> Result<()> {
        self.report(self.open(&[&self.input.files], plan)?)
    }

    /// Runs the job, and prints and draws what the flags ask for.
    pub fn report(&self, job: Job) -> Result<()> {
        job.run(|plan, options| Report::open(plan, options, self.output.plot.as_deref()))
    }

    /// `files` has those of each source.
    pub fn open(&self, files: &[&[PathBuf]], plan: impl Fn(bool) -> Result<Plan>) -> Result<Job> {
        let options = self.options(files);
        self.check_flags(&options).and_then(|()| self.check_paths([]))?;
        let job = Job::open(options, Arc::new(Terminal::new()), plan)?;
        self.check_upsert(&job.plan().sources())?;
        Ok(job)
    }

    /// Some input must have the columns, and one that is named by its side must.
    pub fn check_upsert(&self, sources: &[&Source]) -> Result<()> {
        let lacks = |(index, source): &(usize, &&Source)| {
            let has_columns = source.outline.as_ref().is_some_and(|outline| !outline.kept.is_empty());
            self.input.has_own_upsert(*index) && source.identity().is_empty() && has_columns
        };
        let (columns, fault) = match sources.iter().enumerate().find(lacks) {
            Some((_, source)) => (&source.rules.upsert, format!("the {} input lacks", source.name)),
            None if self.input.upsert.is_empty() || sources.iter().any(|it| !it.identity().is_empty()) => return Ok(()),
            None => (&self.input.upsert, "neither input has".to_owned()),
        };
        Err(Error::Run(format!("--upsert {:?}: {fault} that column; check the name", columns.join(","))))
    }

    /// The rules of a job's only source.
    pub fn rules(&self) -> Rules {
        Rules { trust_diffs: self.trust_diffs, ..self.input.rules(None) }
    }

    /// A job's only source, with no columns yet.
    pub fn source(&self) -> Source {
        Source { rules: self.rules(), ..Source::new("input") }
    }

    /// One of two sources. `--diff`, `--epoch` and `--upsert` apply to each that has the columns.
    pub fn side(&self, name: &str, index: usize) -> Source {
        let rules = Rules { trust_diffs: self.trust_diffs, ..self.input.rules(Some(index)) };
        Source { rules, shares_rules: true, ..Source::new(name) }
    }

    pub fn options(&self, files: &[&[PathBuf]]) -> RunOptions {
        let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get);
        RunOptions {
            inputs: files.iter().enumerate().map(|(index, files)| self.input.options(index, files)).collect(),
            skips_bad_rows: self.on_error == OnError::Skip,
            rejects: self.rejects.clone(),
            emit: match self.emit {
                Emit::Result => recant_engine::Emit::Result,
                Emit::Changes | Emit::Delta => recant_engine::Emit::Changes,
                Emit::Closed => recant_engine::Emit::Closed,
            },
            shows_deltas: self.emit == Emit::Delta,
            why: self.why.clone(),
            most_memory: self.max_memory,
            output: self.output.options(),
            is_timed: self.stats,
            workers: self.workers.map_or_else(cores, usize::from),
            state: self.state.clone(),
            build: super::BUILD.get().cloned().flatten(),
            finishes: self.finish,
            former_names: job_text::recorded(),
            peers: self.cluster.options(),
            idle: self.idle.clone(),
            ..RunOptions::default()
        }
    }

    pub fn has_peers(&self) -> bool {
        !self.cluster.peers.is_empty()
    }

    /// Whether the input itself may retract rows.
    pub fn retracts(&self) -> bool {
        self.input.diff.is_some() || !self.input.upsert.is_empty()
    }

    pub fn check_flags(&self, options: &RunOptions) -> Result<()> {
        let (input, is_single) = (&self.input, options.inputs.len() == 1);
        let faults = [
            (
                self.state.is_none() && !input.snapshot.is_empty(),
                "--snapshot needs --state, which holds the table that it replaces",
            ),
            (
                self.state.is_none() && !input.follow && !input.append.is_empty(),
                "--append needs --state, which holds the rows that it adds to",
            ),
            (
                options.inputs.iter().any(|input| input.known.is_snapshot && input.known.is_appended),
                "an input is either --snapshot or --append; of two, name each as in --append=left --snapshot=right",
            ),
            (
                is_single && input.snapshot.iter().chain(&input.append).any(|&side| side != Side::Both),
                "this job has one input; write --snapshot or --append with no side",
            ),
            (
                is_single && input.table.len() > 1,
                "--table names one table; to take several, add source.table to --upsert",
            ),
        ];
        faults.into_iter().find(|fault| fault.0).map_or_else(|| self.cluster.check(), |(_, why)| Err(Error::usage(why)))
    }

    /// Whether output is written as logical times end, and not only at the end.
    pub fn is_live(&self) -> bool {
        self.emit != Emit::Result || self.input.follow
    }

    /// Refuses to write over an input or a file that is `also_read`, or to write two outputs to one file.
    pub fn check_paths<'a>(&'a self, also_read: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        self.check_files(self.input.files.iter().chain(also_read), [])
    }

    /// As [`check_paths`](Self::check_paths), for these files that are `read`, and with the outputs of some `views`.
    pub fn check_files<'a>(
        &'a self,
        read: impl IntoIterator<Item = &'a PathBuf>,
        views: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let (identity, read) = (RunOptions::identity, Vec::from_iter(read));
        let mut taken: Vec<_> = read.iter().filter_map(|file| Some(("an input", identity(file)?))).collect();
        let flags = [
            ("-o", &self.output.file),
            ("--rejects", &self.rejects),
            ("--plot", &self.output.plot),
            ("--why", &self.why),
            ("--state", &self.state),
        ];
        let written = flags.into_iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?)));
        for (flag, path) in written.chain(views.into_iter().map(|path| ("a view's output", path))) {
            if let Some(list) = read.iter().find(|list| listing::is_list(list) && listing::would_hold(list, path)) {
                return Err(Error::Usage(format!(
                    "{flag} would be read as part of {}; choose another place",
                    list.display()
                )));
            }
            let Some(file) = identity(path) else { continue };
            if let Some((other, _)) = taken.iter().find(|taken| taken.1 == file) {
                return Err(Error::Usage(format!(
                    "{flag} and {other} are both {}; choose another file",
                    file.display()
                )));
            }
            taken.push((flag, file));
        }
        Ok(())
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).ok().filter(|&bytes| bytes >= 1 << 20).ok_or("expected 1MiB or more, as 512MiB or 4GB")
}

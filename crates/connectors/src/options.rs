//! How a plan is run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use recant_engine::Emit;
use recant_formats::input::ReadOptions;
use recant_formats::output::{Purpose, WriteOptions};

use crate::stream::{KafkaOptions, Origin};

#[derive(Clone, Default)]
pub struct RunOptions {
    /// One for each source of the plan.
    pub inputs: Vec<ReadOptions>,
    /// By their names, the sources that read no files.
    pub origins: BTreeMap<String, Origin>,
    pub kafka: KafkaOptions,
    pub skips_bad_rows: bool,
    /// Where late and skipped rows are saved.
    pub rejects: Option<PathBuf>,
    pub emit: Emit,
    /// Whether changes come as one row for each key, with its old and its new values.
    pub shows_deltas: bool,
    /// Where the causes of the changes are written.
    pub why: Option<PathBuf>,
    /// In bytes. Without one, it is most of what the machine or its container allows.
    pub most_memory: Option<u64>,
    /// That of the plan's last output.
    pub output: WriteOptions,
    /// Those of its other outputs.
    pub views: Vec<WriteOptions>,
    /// Whether the console gets the [`Stats`](crate::Stats).
    pub is_timed: bool,
    pub workers: usize,
    /// The folder that keeps the job from one run to the next.
    pub state: Option<PathBuf>,
    /// The file that this code was loaded from. Without one, no checkpoint is kept.
    pub build: Option<PathBuf>,
    /// Whether the end of this run's input is the end of the stored job's.
    pub finishes: bool,
    /// The names by which a store of version 1 may know the job: its flags, in that version's spellings.
    pub former_names: Vec<String>,
    pub peers: PeerOptions,
    /// How long this process may be silent before the others stop waiting for it.
    pub idle: Option<String>,
}

#[derive(Clone, Default)]
pub struct PeerOptions {
    /// Those of all the processes, if there are several, and the index of this one.
    pub addresses: Vec<String>,
    pub process: usize,
    pub timeout: Option<Duration>,
    pub secret: Option<PathBuf>,
}

impl RunOptions {
    /// Whether output is written as logical times end, and not only at the end.
    pub fn is_live(&self) -> bool {
        self.emit != Emit::Result
    }

    /// Whether each logical time adds to the output, and does not replace it.
    pub(crate) fn is_log(&self) -> bool {
        matches!(self.emit, Emit::Changes | Emit::Closed)
    }

    pub(crate) fn follows(&self) -> bool {
        self.inputs.iter().any(|input| input.follows)
    }

    /// One for each output of the plan.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &WriteOptions> {
        self.views.iter().chain([&self.output])
    }

    pub(crate) fn has_peers(&self) -> bool {
        !self.peers.addresses.is_empty()
    }

    pub(crate) fn has_snapshot(&self) -> bool {
        self.inputs.iter().any(|input| input.known.is_snapshot)
    }

    pub(crate) fn purpose(&self) -> Purpose {
        match (self.is_log(), &self.state) {
            (false, _) => Purpose::Result,
            (true, None) => Purpose::Log,
            (true, Some(_)) => Purpose::Sequel,
        }
    }

    /// For a log beside the output.
    pub(crate) fn side_purpose(&self) -> Purpose {
        match self.state {
            Some(_) => Purpose::Sequel,
            None if self.follows() => Purpose::Log,
            None => self.purpose(),
        }
    }

    /// The one name of an ordinary file, which need not exist yet.
    pub fn identity(path: &Path) -> Option<PathBuf> {
        match path.canonicalize() {
            _ if path == "-" => None,
            Ok(found) => found.is_file().then_some(found),
            Err(_) => std::path::absolute(path).ok(),
        }
    }
}

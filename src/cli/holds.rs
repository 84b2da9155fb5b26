//! Which of a process's files hold the watermark back, and at what event times.

use std::path::{Path, PathBuf};

use recant::Lateness;
use recant_formats::input::Schema;

use super::args::RunArgs;
use super::preview::first_time;

/// A source, and the event time that it has reached at least. See [`recant::Watermark::held_by_slowest`].
type Hold = (u64, i64);

pub struct Holds {
    /// The source that stands for all the files that this process has yet to read.
    unread: u64,
    /// Empty if the run has one source, which therefore is the slowest.
    files: Vec<File>,
}

struct File {
    /// The same in a later run that goes on with this file.
    source: u64,
    first_time: i64,
    /// The least first time of the files after it.
    later: i64,
}

impl Holds {
    /// A run with one source needs none, unless it has to lift those that an earlier run left in the state.
    pub fn new(args: &RunArgs, schema: &Schema, lateness: &Lateness) -> Option<Self> {
        let is_one_source = args.input.files.len() < 2 && !args.has_peers();
        let standard_input = [PathBuf::from("-")];
        let paths = match &args.input.files[..] {
            _ if is_one_source => &[],
            [] => &standard_input[..],
            paths => paths,
        };
        let (process, mut later, mut files) = (args.cluster.process(), i64::MAX, Vec::new());
        for path in paths.iter().rev() {
            let first_time = first_time(path, &args.input, schema, lateness);
            files.push(File { source: source(process, path, first_time), first_time, later });
            later = later.min(first_time);
        }
        files.reverse();
        (!is_one_source || args.state.is_some()).then_some(Self { unread: process as u64, files })
    }

    pub fn has_several_sources(&self) -> bool {
        !self.files.is_empty()
    }

    /// The source of the rows of the file with this index.
    pub fn source(&self, file: usize) -> Option<u64> {
        Some(self.files.get(file)?.source)
    }

    /// The holds of a process that is `reading` the file with this index. One that has ended or is idle reads none.
    pub fn listed(&self, reading: Option<usize>) -> Vec<Hold> {
        match reading.and_then(|index| self.files.get(index)) {
            Some(file) => vec![(file.source, file.first_time), (self.unread, file.later)],
            None => vec![(self.unread, i64::MAX)],
        }
    }
}

fn source(process: usize, path: &Path, first_time: i64) -> u64 {
    let name = path.file_name().unwrap_or_default().display();
    let hash = blake3::hash(format!("{process} {first_time} {name}").as_bytes());
    u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
}

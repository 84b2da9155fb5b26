//! Which of a process's files hold the watermark back, and at what event times.

use std::path::{Path, PathBuf};

use recant_formats::input::ReadOptions;
use recant_plan::Source;

use super::preview::first_time;
use crate::options::RunOptions;

/// A feed, and the event time that it has reached at least. See [`recant_operators::Watermark::held_by_slowest`].
type Hold = (u64, i64);

pub struct Holds {
    /// The feed that stands for all the files that this process has yet to read.
    unread: u64,
    /// Empty if the run has one feed, which therefore is the slowest.
    files: Vec<File>,
    /// Files that all the processes read are listed by the first.
    is_listed: bool,
}

struct File {
    /// The same in a later run that goes on with this file.
    feed: u64,
    first_time: i64,
    /// The least first time of the files after it.
    later: i64,
}

impl Holds {
    /// A run with one feed needs none, unless it has to lift those that an earlier run left in the state.
    pub fn new(source: &Source, input: &ReadOptions, options: &RunOptions) -> Option<Self> {
        let lateness = source.timing.lateness.as_ref()?;
        let is_one_feed = input.files.len() < 2 && (input.share.is_in_order() || !options.has_peers());
        let standard_input = [PathBuf::from("-")];
        let paths = match &input.files[..] {
            _ if is_one_feed => &[],
            [] => &standard_input[..],
            paths => paths,
        };
        let process = if input.share.is_in_order() { 0 } else { options.peers.process };
        let (mut later, mut files, is_listed) = (i64::MAX, Vec::new(), process == options.peers.process);
        for path in paths.iter().rev() {
            let first_time = first_time(path, input, source, lateness);
            files.push(File { feed: feed(process, path, first_time), first_time, later });
            later = later.min(first_time);
        }
        files.reverse();
        (!is_one_feed || options.state.is_some()).then_some(Self { unread: process as u64, files, is_listed })
    }

    pub fn has_several_feeds(&self) -> bool {
        !self.files.is_empty()
    }

    /// The feed of the rows of the file with this index.
    pub fn feed(&self, file: usize) -> Option<u64> {
        Some(self.files.get(file)?.feed)
    }

    /// The holds of a process that is `reading` the file with this index. One that has ended or is idle reads none.
    pub fn listed(&self, reading: Option<usize>) -> Vec<Hold> {
        match reading.and_then(|index| self.files.get(index)) {
            _ if !self.is_listed => Vec::new(),
            Some(file) => vec![(file.feed, file.first_time), (self.unread, file.later)],
            None => vec![(self.unread, i64::MAX)],
        }
    }
}

fn feed(process: usize, path: &Path, first_time: i64) -> u64 {
    let name = path.file_name().unwrap_or_default().display();
    let hash = blake3::hash(format!("{process} {first_time} {name}").as_bytes());
    u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
}

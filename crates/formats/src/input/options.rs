//! How an input is to be read.

use std::mem;
use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs::Encoding;
use recant_plan::{Error, Result};

use super::{Position, listing};

/// What may differ from file to file. The rest is in the [`Rules`](recant_plan::Rules) of the plan's source.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// None, or `-`, is standard input.
    pub files: Vec<PathBuf>,
    /// What was given in place of the `files`, once those have been [listed](Self::listed).
    pub given: Vec<PathBuf>,
    /// Whether the input goes on with whatever is added to its files and folders.
    pub follows: bool,
    /// Without one, a file's extension says it.
    pub input: Option<Format>,
    /// The duration for which a logical time's first row may wait.
    pub linger: Option<String>,
    pub delimiter: Option<u8>,
    pub quote: Option<Quote>,
    /// How many rows at the end of each CSV file are no data.
    pub footer: Option<usize>,
    /// Of files that have no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// Whether Parquet's doubles are read as their shortest decimals, and not as the binary numbers that they are.
    pub floats_as_decimals: bool,
    /// Whether rows that are turned away are saved, so that even the columns that the job does not name must be read.
    pub saves_rejects: bool,
    pub known: KnownOptions,
    /// How long a pipe may be silent before its logical time ends and [`Event::Idle`](super::Event::Idle) comes.
    pub idle: Option<Duration>,
    /// Where an earlier run stopped. Without one, not even the default, nothing is kept for a later run.
    pub resume: Option<Position>,
    pub share: Share,
}

/// Which of an input's rows are this process's, if there are several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Share {
    /// All, for no other has them.
    #[default]
    Own,
    /// All of its `files`, which are a part of those that every process was given.
    Files,
    /// Every process finds the same blocks in the same files, and they take them in turn.
    Blocks,
    /// All, if it is the first process. Files that are followed give each process other blocks.
    First,
}

impl Share {
    /// Whether the rows have the order that they would have for one process.
    pub fn is_in_order(self) -> bool {
        matches!(self, Self::Blocks | Self::First)
    }
}

impl ReadOptions {
    /// With the files of each folder or pattern in its place.
    pub fn listed(mut self) -> Result<Self> {
        if self.given.is_empty() {
            self.follows &= !self.files.is_empty()
                && !self.files.iter().any(|file| listing::is_pipe(file))
                && !self.known.is_snapshot;
            self.given = mem::take(&mut self.files);
            for path in &self.given {
                match if listing::is_list(path) { listing::files(path)? } else { vec![path.clone()] } {
                    none if none.is_empty() && !self.follows => {
                        return Err(Error::Run(format!("{}: there is no file to read", path.display())));
                    }
                    files => self.files.extend(files),
                }
            }
        }
        Ok(self)
    }

    /// Whether a folder or a pattern was given, so that the files may differ in their columns.
    pub fn has_list(&self) -> bool {
        self.given.iter().any(|path| listing::is_list(path))
    }

    pub fn reads_standard_input(&self) -> bool {
        (self.files.is_empty() && self.given.is_empty()) || self.files.iter().any(|file| file == "-")
    }

    /// For a look at some of its files, which leaves no trace.
    pub fn glance_at(&self, file: &Path) -> Self {
        let Self { input, delimiter, quote, footer, encoding, floats_as_decimals, .. } = *self;
        let (files, given) =
            (vec![file.to_owned()], self.given.iter().filter(|it| listing::is_list(it)).take(1).cloned().collect());
        Self { files, given, input, delimiter, quote, footer, encoding, floats_as_decimals, ..Self::default() }
    }
}

/// What a run's files are to the rows that a state already holds.
#[derive(Clone, Debug, Default)]
pub struct KnownOptions {
    /// Whether the files are the whole table.
    pub is_snapshot: bool,
    /// Whether they are new rows, even if they look like earlier ones.
    pub is_appended: bool,
    /// The state's folder, from which files are named.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Jsonl,
    /// One array of objects.
    Json,
    Debezium,
    Parquet,
}

/// What a double quote means in CSV.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quote {
    None,
    Double,
}

/// A delimiter as users name it.
pub fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected `tab` or one ASCII character, other than a quote or a line break"),
    }
}

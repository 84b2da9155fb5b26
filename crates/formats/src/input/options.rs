//! How an input is to be read.

use std::path::PathBuf;
use std::time::Duration;

use encoding_rs::Encoding;

use super::Position;

/// What may differ from file to file. The rest is in the [`Rules`](recant_plan::Rules) of the plan's source.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// None, or `-`, is standard input.
    pub files: Vec<PathBuf>,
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

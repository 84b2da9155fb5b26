//! How an input is to be read.

use std::path::PathBuf;
use std::time::Duration;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use super::clock::{Clock, TimeUnit};
use super::known::{KnownOptions, Side};
use super::{Position, dates};
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// None, or `-`, is standard input.
    pub files: Vec<PathBuf>,
    /// Without one, a file's extension says it.
    pub input: Option<Format>,
    /// The column with each row's multiplicity.
    pub diff: Option<String>,
    /// Whether every row counts once, even if it looks like a change.
    pub no_diff: bool,
    /// Lists of the columns by which a row replaces another. A list may begin with a [`Side`].
    pub upsert: Vec<String>,
    /// The table whose change events are taken. It may begin with a [`Side`].
    pub table: Vec<String>,
    /// The column with the logical time.
    pub epoch: Option<String>,
    /// The rows in a logical time, if no column gives it.
    pub batch: Option<u64>,
    /// The duration for which a logical time's first row may wait.
    pub linger: Option<String>,
    pub time_unit: Option<TimeUnit>,
    pub timezone: Option<String>,
    /// In strftime notation.
    pub time_format: Option<String>,
    pub delimiter: Option<u8>,
    pub quote: Option<Quote>,
    /// How many rows at the end of each CSV file are no data.
    pub footer: Option<usize>,
    /// Of files that have no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    pub decimal_comma: bool,
    pub decimal_point: bool,
    /// Further texts that mean null.
    pub null: Vec<String>,
    /// Whether Parquet's doubles are read as their shortest decimals, and not as the binary numbers that they are.
    pub floats_as_decimals: bool,
    pub known: KnownOptions,
    /// How long a pipe may be silent before its logical time ends and [`Event::Idle`](super::Event::Idle) comes.
    pub idle: Option<Duration>,
    /// Where an earlier run stopped. Without one, not even the default, nothing is kept for a later run.
    pub resume: Option<Position>,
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

impl ReadOptions {
    /// Whether no flag has said if the rows are changes.
    pub(super) fn looks_for_changes(&self) -> bool {
        self.diff.is_none() && !self.no_diff
    }

    /// The flags as they apply to one of two inputs.
    pub fn of_input(&self, input: usize) -> Self {
        let own = |values: &[String]| -> Vec<_> {
            let sided = values.iter().map(|value| Side::split(value));
            let named: Vec<_> = sided.clone().filter(|(side, _)| *side != Side::Both && side.has(input)).collect();
            let own = if named.is_empty() { sided.filter(|(side, _)| *side == Side::Both).collect() } else { named };
            own.into_iter().map(|(_, value)| value.to_owned()).collect()
        };
        Self { upsert: own(&self.upsert), table: own(&self.table), known: self.known.of_input(input), ..self.clone() }
    }

    /// Whether the flag names columns for this input by its side.
    pub fn has_own_upsert(&self, input: usize) -> bool {
        self.upsert.iter().map(|value| Side::split(value).0).any(|side| side != Side::Both && side.has(input))
    }

    pub fn clock(&self) -> Result<Clock> {
        let zone = match &self.timezone {
            None => TimeZone::UTC,
            Some(name) => dates::zone(name).map_err(|_| {
                Error::Usage(format!("--timezone {name:?} is not a known zone; try Europe/Paris, UTC or +05:30"))
            })?,
        };
        Ok(Clock::new(self.time_unit.unwrap_or_default(), zone))
    }
}

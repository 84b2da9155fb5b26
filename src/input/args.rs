//! The flags of every command that reads rows.

use std::path::PathBuf;
use std::time::Duration;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use super::clock::{Clock, TimeUnit};
use super::known::{KnownArgs, Side};
use super::{Position, dates};
use crate::failure::{Failure, Result};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input", about = None, long_about = None)]
pub struct InputArgs {
    /// Files to read in order, each with its own header; .gz and .zst are unpacked. None, or -, is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// The format of the input [default: by extension, otherwise csv]
    #[arg(long, value_name = "FORMAT")]
    pub input: Option<Format>,

    /// The column with each row's multiplicity: 1 inserts it, -1 retracts it [default: every row counts once]
    #[arg(long, value_name = "COL")]
    pub diff: Option<String>,

    /// Count every row once, even if it looks like a retraction or a change event
    #[arg(long, conflicts_with = "diff")]
    pub no_diff: bool,

    /// A row replaces the live row that has the same values in these columns. Of two inputs, name one as in
    /// left:id
    #[arg(long, value_name = "COLS", value_parser = crate::list::not_empty, conflicts_with = "diff")]
    pub upsert: Vec<String>,

    /// Take only this table's change events, named as orders or public.orders. Of two inputs, name one as in
    /// left:orders
    #[arg(long, value_name = "NAME")]
    pub table: Vec<String>,

    /// The column with the logical time, an integer that never falls
    #[arg(long, value_name = "COL")]
    pub epoch: Option<String>,

    /// Without --epoch, start a new logical time every N rows [default: 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub batch: Option<u64>,

    /// Also end a logical time once its first row has waited this long [default: 200ms for live output from a pipe
    /// without --epoch]
    #[arg(long, value_name = "DURATION")]
    pub linger: Option<String>,

    /// The unit of times that are numbers [default: ms]
    #[arg(long, value_name = "UNIT")]
    pub time_unit: Option<TimeUnit>,

    /// The zone of times that name none, of calendar windows and of printed times, as Europe/Paris or +05:30
    /// [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub timezone: Option<String>,

    /// How times are spelled, in strftime notation, as '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,

    /// The character between CSV fields, or `tab` [default: comma, semicolon, tab or bar, as the header shows]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,

    /// What a double quote means in CSV [default: double, but the run stops where that is in doubt]
    #[arg(long, value_name = "STYLE")]
    pub quote: Option<Quote>,

    /// Drop the last N rows of each CSV file, such as a total. 0 says that they are all data
    #[arg(long, value_name = "N")]
    pub footer: Option<usize>,

    /// The encoding of files that have no byte-order mark, as windows-1252 or utf-16le [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// Read 1,5 as one and a half, and 1.500 as fifteen hundred
    #[arg(long)]
    pub decimal_comma: bool,

    /// Read 1.500 as one and a half, 1,500 as fifteen hundred, and ($20.25) as -20.25
    #[arg(long, conflicts_with = "decimal_comma")]
    pub decimal_point: bool,

    /// One more text that means null, in any column; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub null: Vec<String>,

    /// Whether Parquet's doubles are read as their shortest decimals, and not as the binary numbers that they are.
    #[arg(skip)]
    pub floats_as_decimals: bool,

    #[command(flatten)]
    pub known: KnownArgs,

    /// How long a pipe may be silent before its logical time ends and [`Event::Idle`](super::Event::Idle) comes.
    #[arg(skip)]
    pub idle: Option<Duration>,

    /// Where an earlier run stopped. Without one, not even the default, nothing is kept for a later run.
    #[arg(skip)]
    pub resume: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A header, then one row on each line
    Csv,
    /// One JSON object on each line
    #[value(alias = "ndjson")]
    Jsonl,
    /// One JSON array of objects
    Json,
    /// Change events as JSON, with or without their schemas; needs --upsert
    Debezium,
    /// Needs the feature `parquet`
    Parquet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Quote {
    /// It is a character like any other
    None,
    /// It encloses a cell, and is doubled inside one
    Double,
}

impl InputArgs {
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
                Failure::Usage(format!("--timezone {name:?} is not a known zone; try Europe/Paris, UTC or +05:30"))
            })?,
        };
        Ok(Clock::new(self.time_unit.unwrap_or_default(), zone))
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected `tab` or one ASCII character, other than a quote or a line break"),
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis")
}

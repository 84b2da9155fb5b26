//! The flags of every command that reads rows.

use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};
use encoding_rs::Encoding;
use recant_formats::input::{InputFormat, KnownOptions, Quote, ReadOptions, delimiter};
use recant_plan::{Rules, TimeUnit, list};

use super::{choice, one_of};

#[derive(clap::Args)]
#[command(next_help_heading = "Input", about = None, long_about = None)]
pub struct InputArgs {
    /// Files, folders or quoted patterns to read in order; .gz and .zst are unpacked. None, or -, is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// The format of the input [default: by extension, otherwise csv]
    #[arg(long, value_name = "FORMAT", value_parser = format())]
    pub input: Option<InputFormat>,

    /// The column with each row's multiplicity: 1 inserts it, -1 retracts it [default: every row counts once]
    #[arg(long, value_name = "COL")]
    pub diff: Option<String>,

    /// Count every row once, even if it looks like a retraction or a change event
    #[arg(long, conflicts_with = "diff")]
    pub no_diff: bool,

    /// A row replaces the live row that has the same values in these columns. Of two inputs, name one as in
    /// left:id
    #[arg(long, value_name = "COLS", value_parser = list::not_empty, conflicts_with = "diff")]
    pub upsert: Vec<String>,

    /// With --upsert: a true value in this column deletes the row's key
    #[arg(long, value_name = "COL", requires = "upsert")]
    deleted: Option<String>,

    /// With --upsert: a row never replaces one that has a greater value in this column
    #[arg(long, value_name = "COL", requires = "upsert")]
    version: Option<String>,

    /// With --upsert and --lateness: forget a key once its row has been late for so long
    #[arg(long, value_name = "DURATION", requires = "upsert")]
    expire: Option<String>,

    /// Stay on for new rows and new files, through the rotation of logs, until a signal
    #[arg(long, conflicts_with = "footer")]
    pub follow: bool,

    /// Take only this table's change events, named as orders or public.orders. Of two inputs, name one as in
    /// left:orders
    #[arg(long, value_name = "NAME")]
    pub table: Vec<String>,

    /// The column with the logical time, an integer that never falls
    #[arg(long, value_name = "COL")]
    pub epoch: Option<String>,

    /// Without --epoch, start a new logical time every N rows [default: 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    batch: Option<u64>,

    /// Also end a logical time once its first row has waited this long [default: 200ms for live output from a pipe
    /// without --epoch]
    #[arg(long, value_name = "DURATION")]
    linger: Option<String>,

    /// The unit of times that are numbers [default: ms]
    #[arg(long, value_name = "UNIT", value_parser = time_unit())]
    time_unit: Option<TimeUnit>,

    /// The zone of times that name none, of calendar windows and of printed times, as Europe/Paris or +05:30
    /// [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<String>,

    /// How times are spelled, in strftime notation, as '%d/%m/%Y %H:%M'
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,

    /// The character between CSV fields, or `tab` [default: comma, semicolon, tab or bar, as the header shows]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,

    /// What a double quote means in CSV [default: double, but the run stops where that is in doubt]
    #[arg(long, value_name = "STYLE", value_parser = quote())]
    quote: Option<Quote>,

    /// Drop the last N rows of each CSV file, such as a total. 0 says that they are all data
    #[arg(long, value_name = "N")]
    footer: Option<usize>,

    /// The encoding of files that have no byte-order mark, as windows-1252 or utf-16le [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// Read 1,5 as one and a half, and 1.500 as fifteen hundred
    #[arg(long)]
    decimal_comma: bool,

    /// Read 1.500 as one and a half, 1,500 as fifteen hundred, and ($20.25) as -20.25
    #[arg(long, conflicts_with = "decimal_comma")]
    decimal_point: bool,

    /// One more text that means null, in any column; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,

    /// With --state: the files are the whole table. Rows that are gone are retracted, and only the difference is
    /// emitted. Of two inputs, name one as in --snapshot=right
    #[arg(long, value_name = "SIDE", num_args = 0..=1, require_equals = true, default_missing_value = "both")]
    #[arg(hide_possible_values = true)]
    pub snapshot: Vec<Side>,

    /// With --state: the files are new rows, even if they look like earlier ones. Of two inputs, name one as in
    /// --append=left
    #[arg(long, value_name = "SIDE", num_args = 0..=1, require_equals = true, default_missing_value = "both")]
    #[arg(hide_possible_values = true)]
    pub append: Vec<Side>,
}

/// Which of a job's inputs a flag is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Side {
    Left,
    Right,
    Both,
}

impl Side {
    /// The side that a value such as `left:id` is for, and the rest of it.
    fn split(value: &str) -> (Self, &str) {
        match value.split_once(':') {
            Some(("left", rest)) => (Self::Left, rest),
            Some(("right", rest)) => (Self::Right, rest),
            _ => (Self::Both, value),
        }
    }

    fn has(self, input: usize) -> bool {
        self == Self::Both || self as usize == input
    }
}

impl InputArgs {
    /// `side` is the index of an input, if there are two.
    pub fn rules(&self, side: Option<usize>) -> Rules {
        let own = |values: &[String]| -> Vec<String> {
            let Some(input) = side else { return values.to_vec() };
            let sided = values.iter().map(|value| Side::split(value));
            let named: Vec<_> = sided.clone().filter(|(side, _)| *side != Side::Both && side.has(input)).collect();
            let own = if named.is_empty() { sided.filter(|(side, _)| *side == Side::Both).collect() } else { named };
            own.into_iter().map(|(_, value)| value.to_owned()).collect()
        };
        Rules {
            diff: self.diff.clone(),
            trust_diffs: false,
            no_diff: self.no_diff,
            upsert: list::columns(&own(&self.upsert)),
            deleted: self.deleted.clone(),
            version: self.version.clone(),
            expire: self.expire.clone(),
            has_events: self.input == Some(InputFormat::Debezium),
            table: own(&self.table).pop(),
            epoch: self.epoch.clone(),
            batch: self.batch,
            time_unit: self.time_unit,
            timezone: self.timezone.clone(),
            time_format: self.time_format.clone(),
            decimal_comma: self.decimal_comma,
            decimal_point: self.decimal_point,
            null: self.null.clone(),
            has_sampled_types: false,
        }
    }

    /// For the input with this index, which has these `files`.
    pub fn options(&self, input: usize, files: &[PathBuf]) -> ReadOptions {
        let [is_snapshot, is_appended] =
            [&self.snapshot, &self.append].map(|all| all.iter().any(|side| side.has(input)));
        ReadOptions {
            files: files.to_vec(),
            follows: self.follow,
            input: self.input,
            linger: self.linger.clone(),
            delimiter: self.delimiter,
            quote: self.quote,
            footer: self.footer,
            encoding: self.encoding,
            known: KnownOptions { is_snapshot, is_appended, ..KnownOptions::default() },
            ..ReadOptions::default()
        }
    }

    /// Whether `--upsert` names columns for this input by its side.
    pub fn has_own_upsert(&self, input: usize) -> bool {
        self.upsert.iter().map(|value| Side::split(value).0).any(|side| side != Side::Both && side.has(input))
    }
}

fn format() -> impl TypedValueParser<Value = InputFormat> {
    one_of([
        choice("csv", "A header, then one row on each line", InputFormat::Csv),
        (PossibleValue::new("jsonl").help("One JSON object on each line").alias("ndjson"), InputFormat::Jsonl),
        choice("json", "One JSON array of objects", InputFormat::Json),
        choice(
            "debezium",
            "Change events as JSON, with or without their schemas; needs --upsert",
            InputFormat::Debezium,
        ),
        choice("parquet", "Typed columns, as DuckDB, Polars and Spark write them", InputFormat::Parquet),
    ])
}

fn quote() -> impl TypedValueParser<Value = Quote> {
    one_of([
        choice("none", "It is a character like any other", Quote::None),
        choice("double", "It encloses a cell, and is doubled inside one", Quote::Double),
    ])
}

fn time_unit() -> impl TypedValueParser<Value = TimeUnit> {
    one_of(TimeUnit::ALL.map(|(name, unit)| (name.into(), unit)))
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis")
}

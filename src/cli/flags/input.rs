//! The flags of every command that reads rows.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use encoding_rs::Encoding;
use recant_formats::input::{InputFormat, KnownOptions, Quote, ReadOptions, Side, TimeUnit};
use recant_formats::list;

use super::{choice, one_of};

/// The options that the flags stand for.
pub struct InputArgs(ReadOptions);

#[derive(clap::Args)]
#[command(next_help_heading = "Input", about = None, long_about = None)]
struct Flags {
    /// Files to read in order, each with its own header; .gz and .zst are unpacked. None, or -, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The format of the input [default: by extension, otherwise csv]
    #[arg(long, value_name = "FORMAT", value_parser = format())]
    input: Option<InputFormat>,

    /// The column with each row's multiplicity: 1 inserts it, -1 retracts it [default: every row counts once]
    #[arg(long, value_name = "COL")]
    diff: Option<String>,

    /// Count every row once, even if it looks like a retraction or a change event
    #[arg(long, conflicts_with = "diff")]
    no_diff: bool,

    /// A row replaces the live row that has the same values in these columns. Of two inputs, name one as in
    /// left:id
    #[arg(long, value_name = "COLS", value_parser = list::not_empty, conflicts_with = "diff")]
    upsert: Vec<String>,

    /// Take only this table's change events, named as orders or public.orders. Of two inputs, name one as in
    /// left:orders
    #[arg(long, value_name = "NAME")]
    table: Vec<String>,

    /// The column with the logical time, an integer that never falls
    #[arg(long, value_name = "COL")]
    epoch: Option<String>,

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
    delimiter: Option<u8>,

    /// What a double quote means in CSV [default: double, but the run stops where that is in doubt]
    #[arg(long, value_name = "STYLE", value_parser = quote())]
    quote: Option<Quote>,

    /// Drop the last N rows of each CSV file, such as a total. 0 says that they are all data
    #[arg(long, value_name = "N")]
    footer: Option<usize>,

    /// The encoding of files that have no byte-order mark, as windows-1252 or utf-16le [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,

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
    #[arg(value_parser = side(), hide_possible_values = true)]
    snapshot: Vec<Side>,

    /// With --state: the files are new rows, even if they look like earlier ones. Of two inputs, name one as in
    /// --append=left
    #[arg(long, value_name = "SIDE", num_args = 0..=1, require_equals = true, default_missing_value = "both")]
    #[arg(value_parser = side(), hide_possible_values = true)]
    append: Vec<Side>,
}

impl From<Flags> for ReadOptions {
    fn from(flags: Flags) -> Self {
        Self {
            files: flags.files,
            input: flags.input,
            diff: flags.diff,
            no_diff: flags.no_diff,
            upsert: flags.upsert,
            table: flags.table,
            epoch: flags.epoch,
            batch: flags.batch,
            linger: flags.linger,
            time_unit: flags.time_unit,
            timezone: flags.timezone,
            time_format: flags.time_format,
            delimiter: flags.delimiter,
            quote: flags.quote,
            footer: flags.footer,
            encoding: flags.encoding,
            decimal_comma: flags.decimal_comma,
            decimal_point: flags.decimal_point,
            null: flags.null,
            known: KnownOptions { snapshot: flags.snapshot, append: flags.append, ..KnownOptions::default() },
            ..Self::default()
        }
    }
}

impl Args for InputArgs {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}

impl FromArgMatches for InputArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(Flags::from_arg_matches(matches)?.into()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl Deref for InputArgs {
    type Target = ReadOptions;

    fn deref(&self) -> &ReadOptions {
        &self.0
    }
}

impl DerefMut for InputArgs {
    fn deref_mut(&mut self) -> &mut ReadOptions {
        &mut self.0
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
        choice("parquet", "Needs the feature `parquet`", InputFormat::Parquet),
    ])
}

fn quote() -> impl TypedValueParser<Value = Quote> {
    one_of([
        choice("none", "It is a character like any other", Quote::None),
        choice("double", "It encloses a cell, and is doubled inside one", Quote::Double),
    ])
}

fn time_unit() -> impl TypedValueParser<Value = TimeUnit> {
    use TimeUnit::{D, Ms, Ns, S, Us};
    one_of([("d", D), ("s", S), ("ms", Ms), ("us", Us), ("ns", Ns)].map(|(name, unit)| (name.into(), unit)))
}

fn side() -> impl TypedValueParser<Value = Side> {
    one_of([("left", Side::Left), ("right", Side::Right), ("both", Side::Both)].map(|(name, side)| (name.into(), side)))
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

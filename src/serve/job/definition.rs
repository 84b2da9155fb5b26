//! What a job's options mean. They become a command line, so that they cannot come to differ from its flags.

use std::time::Duration;

use recant::export::v1::TimeUnit;
use recant_formats::output::export::protobuf::Protobuf;
use recant_formats::output::{Role, Shape};
use recant_formats::row::{Key, Record};
use tonic::Status;

use crate::cli::hosted::{Hosted, idle_time};
use crate::failure::{Failure, Result};
use crate::serve::api::{Feed, InputFormat, JobOptions, WindowOptions};

const MOST_ROWS: u64 = 100_000;
/// Bounds the memory and the time that one logical time can take, however much its windows overlap.
const MOST_WINDOWS_TOUCHED: u64 = 2_000_000;
/// Prometheus gives every series a label `job` of its own.
pub const JOB_LABEL: &str = "recant_job";

pub struct Definition {
    pub options: JobOptions,
    /// The options as `CreateJob` had them. Those of a job that version 1 made lack what that version's defaults meant.
    pub given: JobOptions,
    pub hosted: Hosted,
    /// In time units.
    pub retention: Option<i64>,
    /// How long a silent partition holds the watermark back, if there is a watermark.
    #[cfg_attr(not(feature = "kafka"), expect(dead_code))]
    pub idle: Option<Duration>,
    pub shape: Shape,
    pub protobuf: Protobuf,
    /// That of [`Self::as_metrics`].
    pub metrics_shape: Shape,
}

impl Definition {
    pub fn new(options: JobOptions) -> Result<Self> {
        let hosted = Hosted::parse(command_line(&options)?)?;
        let retention = options.window.as_ref().map_or(Ok(None), |window| retention(window, &hosted))?;
        let idle = options.window.as_ref().map_or(Ok(None), |window| idle(window, &hosted))?;
        let (report, clock) = (&hosted.aggregation.report, &hosted.clock);
        let shape = |keys, measures| Shape { keys, measures, clock: clock.clone(), is_change_log: false };
        let labels = [JOB_LABEL.to_owned()].into_iter().chain(report.keys.iter().cloned()).collect();
        let metrics_shape = shape(labels, report.columns.iter().filter(|c| is_metric(c.role)).cloned().collect());
        let shape = shape(report.keys.clone(), report.columns.clone());
        let (protobuf, given) = (Protobuf::new(&shape)?, options.clone());
        Ok(Self { protobuf, options, given, hosted, retention, idle, shape, metrics_shape })
    }

    pub fn has_windows(&self) -> bool {
        self.options.window.is_some()
    }

    /// The feed with this number, if the job has it.
    pub fn feed(&self, number: i32) -> Result<Feed, Status> {
        match number.try_into() {
            Ok(Feed::Unspecified | Feed::Changes) => Ok(Feed::Changes),
            Ok(Feed::Closed) if self.has_windows() => Ok(Feed::Closed),
            Ok(Feed::Closed) => Err(Status::invalid_argument("this job has no windows, so none of them closes")),
            Err(_) => Err(Status::invalid_argument("feed has a value that this release does not know")),
        }
    }

    /// In one logical time, and so in one add.
    pub fn most_rows(&self) -> usize {
        MOST_ROWS.min(MOST_WINDOWS_TOUCHED / self.hosted.aggregation.overlap) as usize
    }

    /// The record with the job's name as its first key, and only the cells that metrics can carry.
    pub fn as_metrics(&self, job: &str, record: &Record) -> Record {
        let mut key = Key::default();
        key.push(Some(job));
        key.append(&record.key);
        let cells = record.cells.iter().zip(&self.shape.measures).filter(|(_, column)| is_metric(column.role));
        Record { key, window: record.window, cells: cells.map(|(cell, _)| cell.clone()).collect() }
    }
}

fn is_metric(role: Role) -> bool {
    matches!(role, Role::Plain | Role::Float | Role::DdSketch)
}

fn retention(window: &WindowOptions, hosted: &Hosted) -> Result<Option<i64>> {
    if window.retention.is_empty() {
        return Ok(None);
    }
    match hosted.clock.duration("retention", &window.retention)? {
        _ if window.lateness.is_empty() => Err(Failure::Usage("retention needs lateness, to close windows".into())),
        ..0 => Err(Failure::Usage("retention is negative".into())),
        retention => Ok(Some(retention)),
    }
}

fn idle(window: &WindowOptions, hosted: &Hosted) -> Result<Option<Duration>> {
    let given = Some(&*window.idle).filter(|idle| !idle.is_empty());
    match &hosted.aggregation.lateness {
        None if given.is_some() => Err(Failure::Usage("idle needs lateness, to have a watermark".into())),
        lateness => idle_time(&hosted.clock, given, lateness.as_ref()),
    }
}

/// Each value follows its flag and `=`, so that none can pass for a flag or a file.
fn command_line(options: &JobOptions) -> Result<Vec<String>> {
    let unknown = |field| Failure::Usage(format!("{field} has a value that this release does not know"));
    let input = match options.input.try_into().map_err(|_| unknown("input"))? {
        InputFormat::Unspecified | InputFormat::Csv => "csv",
        InputFormat::Jsonl => "jsonl",
        InputFormat::Json => "json",
        InputFormat::Debezium => "debezium",
    };
    let time_unit = match options.time_unit.try_into() {
        Ok(TimeUnit::Unspecified) => "",
        Ok(TimeUnit::Seconds) => "s",
        Ok(TimeUnit::Milliseconds) => "ms",
        Ok(TimeUnit::Microseconds) => "us",
        Ok(TimeUnit::Nanoseconds) => "ns",
        _ => return Err(unknown("time_unit")),
    };
    let accuracy = options.accuracy.map(|accuracy| accuracy.to_string()).unwrap_or_default();
    let footer = options.footer.map(|rows| rows.to_string()).unwrap_or_default();
    let mut values = vec![
        ("input", input),
        ("time-unit", time_unit),
        ("accuracy", &accuracy),
        ("diff", &options.diff),
        ("timezone", &options.timezone),
        ("time-format", &options.time_format),
        ("delimiter", &options.delimiter),
        ("on-error", &options.on_error),
        ("table", &options.table),
        ("quote", &options.quote),
        ("footer", &footer),
    ];
    if let Some(window) = &options.window {
        values.extend([
            ("time", &*window.time),
            ("size", &window.size),
            ("slide", &window.slide),
            ("offset", &window.offset),
            ("calendar", &window.calendar),
            ("session", &window.session),
            ("lateness", &window.lateness),
            ("max-jump", &window.max_jump),
            ("half-life", &window.half_life),
        ]);
    }
    values.retain(|(_, value)| !value.is_empty());
    let lists = [("key", &options.key), ("agg", &options.agg), ("upsert", &options.upsert), ("null", &options.null)];
    values.extend(lists.into_iter().flat_map(|(flag, items)| items.iter().map(move |item| (flag, item.as_str()))));

    let words = [
        (if options.window.is_some() { "window" } else { "group" }, true),
        ("--trust-diffs", options.trust_diffs),
        ("--append-only", options.append_only),
        ("--decimal-comma", options.decimal_comma),
        ("--decimal-point", options.decimal_point),
        ("--no-diff", options.no_diff),
    ];
    let words = words.into_iter().filter(|&(_, is_given)| is_given).map(|(word, _)| word.to_owned());
    Ok(words.chain(values.into_iter().map(|(flag, value)| format!("--{flag}={value}"))).collect())
}

//! What a job's options mean: its plan, and how its adds are read.

use std::time::Duration;

use recant_formats::export::v1::TimeUnit;
use recant_formats::input::{self, BatchReader, Quote, ReadOptions};
use recant_formats::output::Shape;
use recant_formats::output::export::is_metric;
use recant_formats::output::export::protobuf::Protobuf;
use recant_plan::operators::{self, AggregateOptions, Period, Windowing};
use recant_plan::{self as plan, Cell, Error, Field, Plan, Result, Rules, Schema, Type, list};
use tonic::Status;

use super::row::{KeyedRow, Layout};
use super::script::{self, Script, ScriptView};
use crate::api::{Feed, InputFormat, JobOptions, WindowOptions};

const MOST_ROWS: u64 = 100_000;
/// Bounds the memory and the time that one logical time can take, however much its windows overlap.
const MOST_WINDOWS_TOUCHED: u64 = 2_000_000;
/// Prometheus gives every series a label `job` of its own.
pub const JOB_LABEL: &str = "recant_job";

pub struct Definition {
    pub options: JobOptions,
    /// The options as `CreateJob` had them, by which the store is known. Those of a job that version 1 made lack what that version's defaults meant.
    pub given: JobOptions,
    pub plan: Plan,
    /// One for each source of the plan.
    pub readers: Vec<BatchReader>,
    pub script: Option<Script>,
    pub skips_bad_rows: bool,
    /// In one logical time, and so in one add.
    pub most_rows: usize,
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
        let reading = read_options(&options)?;
        let given = JobOptions { more_sql: Vec::new(), extended_at: Vec::new(), ..options.clone() };
        let (plan, readers, script, overlap) = if options.sql.is_empty() {
            if !options.more_sql.is_empty() || options.takes_retractions {
                return Err(Error::usage("only a script can have more statements, or retractions with no diff"));
            }
            let plan = Plan::of_aggregate(&aggregate(&options)?, rules(&options)?)?;
            plan.schema().output_fields(true)?;
            let reader = BatchReader::new("rows", reading, plan.sources()[0].clone())?;
            let overlap = plan.windowing().map_or(1, Windowing::overlap);
            (plan, vec![reader], None, overlap)
        } else {
            let (plan, readers, script, overlap) = script::plan(&options, rules(&options)?, reading)?;
            (plan, readers, Some(script), overlap)
        };
        let skips_bad_rows = one_of("on_error", &options.on_error, [("fail", false), ("skip", true)])?.unwrap_or(false);
        let retention = options.window.as_ref().map_or(Ok(None), |window| retention(window, &plan))?;
        let idle = options.window.as_ref().map_or(Ok(None), |window| idle(window, &plan))?;

        let (schema, shape) = (plan.schema(), |schema| Shape { schema, clock: plan.clock(), is_change_log: false });
        let labels = [&[Field::key(JOB_LABEL, Type::Text)], schema.key_fields()].concat();
        let metrics = schema.value_fields().iter().filter(|field| is_metric(field.kind)).cloned().collect();
        let (shape, metrics_shape) = (shape(schema.clone()), shape(Schema::new(labels, schema.bounds, metrics)));
        let protobuf = Protobuf::new(&shape);
        Ok(Self {
            protobuf,
            options,
            given,
            plan,
            readers,
            script,
            skips_bad_rows,
            most_rows: MOST_ROWS.min(MOST_WINDOWS_TOUCHED / overlap) as usize,
            retention,
            idle,
            shape,
            metrics_shape,
        })
    }

    pub fn layout(&self) -> Layout<'_> {
        if self.script.is_none() { Layout::Aggregate(self.plan.schema()) } else { Layout::Views }
    }

    /// Those of a script. Any other job has none.
    pub fn views(&self) -> &[ScriptView] {
        self.script.as_ref().map_or(&[], |script| &script.views)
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

    /// The row with the job's name as its first key, and only the values that metrics can carry.
    pub fn as_metrics(&self, job: &str, row: &KeyedRow) -> Vec<Cell> {
        let cells = row.row.cells().zip(&self.shape.schema.fields);
        [job.into()]
            .into_iter()
            .chain(cells.filter(|(_, field)| field.is_key || is_metric(field.kind)).map(|it| it.0))
            .collect()
    }
}

fn retention(window: &WindowOptions, plan: &Plan) -> Result<Option<i64>> {
    if window.retention.is_empty() {
        return Ok(None);
    }
    match plan.clock().duration("retention", &window.retention)? {
        _ if window.lateness.is_empty() => Err(Error::usage("retention needs lateness, to close windows")),
        ..0 => Err(Error::usage("retention is negative")),
        retention => Ok(Some(retention)),
    }
}

fn idle(window: &WindowOptions, plan: &Plan) -> Result<Option<Duration>> {
    match (plan.sources()[0].timing.default_idle(&plan.clock()), given(&window.idle)) {
        (None, Some(_)) => Err(Error::usage("idle needs lateness, to have a watermark")),
        (_, Some(idle)) => plan.clock().wait("--idle", &idle).map(Some),
        (by_default, None) => Ok(by_default),
    }
}

fn aggregate(options: &JobOptions) -> Result<AggregateOptions> {
    Ok(AggregateOptions {
        keys: columns("key", &options.key)?,
        measures: list::items(&options.agg).map(str::to_owned).collect(),
        accuracy: options.accuracy,
        append_only: options.append_only,
        windows: options.window.as_ref().map(windows).transpose()?,
    })
}

fn windows(window: &WindowOptions) -> Result<operators::WindowOptions> {
    Ok(operators::WindowOptions {
        time: given(&window.time).ok_or(Error::usage("windows need a --time column"))?,
        size: given(&window.size),
        slide: given(&window.slide),
        offset: given(&window.offset),
        calendar: one_of(
            "calendar",
            &window.calendar,
            [("day", Period::Day), ("week", Period::Week), ("month", Period::Month)],
        )?,
        session: given(&window.session),
        lateness: given(&window.lateness),
        max_jump: given(&window.max_jump),
        half_life: given(&window.half_life),
    })
}

fn rules(options: &JobOptions) -> Result<Rules> {
    Ok(Rules {
        diff: given(&options.diff),
        trust_diffs: options.trust_diffs,
        no_diff: options.no_diff,
        upsert: columns("upsert", &options.upsert)?,
        has_events: options.input() == InputFormat::Debezium,
        table: given(&options.table),
        time_unit: match options.time_unit.try_into() {
            Ok(TimeUnit::Unspecified) => None,
            Ok(TimeUnit::Seconds) => Some(plan::TimeUnit::S),
            Ok(TimeUnit::Milliseconds) => Some(plan::TimeUnit::Ms),
            Ok(TimeUnit::Microseconds) => Some(plan::TimeUnit::Us),
            Ok(TimeUnit::Nanoseconds) => Some(plan::TimeUnit::Ns),
            _ => return Err(unknown("time_unit")),
        },
        timezone: given(&options.timezone),
        time_format: given(&options.time_format),
        decimal_comma: options.decimal_comma,
        decimal_point: options.decimal_point,
        null: options.null.clone(),
        ..Rules::default()
    })
}

fn read_options(options: &JobOptions) -> Result<ReadOptions> {
    let delimiter = given(&options.delimiter).map(|text| input::delimiter(&text)).transpose();
    Ok(ReadOptions {
        input: Some(match options.input.try_into().map_err(|_| unknown("input"))? {
            InputFormat::Unspecified | InputFormat::Csv => input::InputFormat::Csv,
            InputFormat::Jsonl => input::InputFormat::Jsonl,
            InputFormat::Json => input::InputFormat::Json,
            InputFormat::Debezium => input::InputFormat::Debezium,
        }),
        delimiter: delimiter.map_err(|why| Error::Usage(format!("delimiter: {why}")))?,
        quote: one_of("quote", &options.quote, [("none", Quote::None), ("double", Quote::Double)])?,
        footer: options.footer.map(|rows| rows as usize),
        ..ReadOptions::default()
    })
}

/// Protobuf has no difference between empty text and none.
fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn columns(field: &str, lists: &[String]) -> Result<Vec<String>> {
    lists
        .iter()
        .try_for_each(|one| list::not_empty(one).map(drop))
        .map_err(|why| Error::Usage(format!("{field}: {why}")))?;
    Ok(list::columns(lists))
}

fn one_of<T: Copy, const N: usize>(field: &str, text: &str, choices: [(&str, T); N]) -> Result<Option<T>> {
    match choices.iter().find(|(name, _)| *name == text) {
        None if !text.is_empty() => {
            Err(Error::Usage(format!("{field} is {text:.60?}, and not one of {:?}", choices.map(|it| it.0))))
        }
        found => Ok(found.map(|(_, value)| *value)),
    }
}

fn unknown(field: &str) -> Error {
    Error::Usage(format!("{field} has a value that this release does not know"))
}

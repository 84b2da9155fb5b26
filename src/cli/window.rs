//! `recant window`.

use recant::prelude::*;
use recant::{WindowSpec, Windows};

use super::aggregates::{AggregateArgs, Plan};
use super::args::{Emit, RunArgs};
pub use super::grid::Period;
use super::grid::{Grid, lateness, timed_length};
use super::intake::{Intake, Rows};
use super::job::{Aggregation, Report, ReportKind};
use super::journals::Expiry;
use crate::failure::Result;
use recant_formats::input::{Clock, Schema};
use recant_formats::row::{Cell, Record, Values};

pub const EXAMPLES: &str = "\
A duration is 500ms, 5m, 1h, 7d, or a bare number in the unit of the times.

Examples:
  recant window requests.csv --time time --key host --size 5m --agg count,p99:latency_ms --diff diff
  recant window requests.csv --time time --size 5m --slide 1m --agg mean:latency_ms --diff diff --plot mean.svg
  recant window requests.csv --time time --key user --session 2m --agg count,top1:host --diff diff
  tail -f -n +1 requests.csv | recant window --time time --size 1m --lateness 2m --agg count --emit closed";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kind").required(true).args(["size", "calendar", "session"]))]
pub struct WindowArgs {
    /// The column with the event time
    #[arg(long, value_name = "COL")]
    time: String,

    #[command(flatten)]
    pub aggregates: AggregateArgs,

    /// For ewma: the age at which a row counts half
    #[arg(long, value_name = "DURATION")]
    half_life: Option<String>,

    /// The length of each window. With no --slide or --offset, 1d and 1w are the days and weeks of --timezone
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    size: Option<String>,

    /// The step from one window's start to the next [default: the size]
    #[arg(long, value_name = "DURATION", conflicts_with_all = ["calendar", "session"], help_heading = "Windows")]
    slide: Option<String>,

    /// Start windows this much after the multiples of the slide, counted from 1970 in UTC [default: count from
    /// midnight in the standard time of --timezone, and whole weeks from Monday]
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true, help_heading = "Windows")]
    #[arg(conflicts_with_all = ["calendar", "session"])]
    pub offset: Option<String>,

    /// Instead of --size: days, weeks from Monday, or months, in --timezone
    #[arg(long, value_name = "PERIOD", help_heading = "Windows")]
    calendar: Option<Period>,

    /// Instead of --size: rows less than GAP apart share a window, which ends GAP after the last of them
    #[arg(long, value_name = "GAP", help_heading = "Windows")]
    session: Option<String>,

    /// Close and free each window once the latest event time is this far past its end. Rows that come later still are
    /// late for it [default: accept every row for ever]
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    lateness: Option<String>,

    /// Do not let a stray row more than this far ahead make the others late; `none` trusts every row [default: ten
    /// times the larger of --lateness and the window's size or gap]
    #[arg(long, value_name = "DURATION", requires = "lateness", help_heading = "Windows")]
    pub max_jump: Option<String>,

    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Clone)]
enum Spec {
    Fixed(Windows),
    Session(Session),
}

impl WindowArgs {
    pub fn aggregation(&self) -> Result<Aggregation> {
        let clock = self.run.input.clock()?;
        let (spec, length) = self.spec(&clock)?;
        let (times, overlap) = match &spec {
            Spec::Fixed(windows) => (windows.times(), windows.overlap()),
            Spec::Session(session) => (session.times(), 1),
        };
        let lateness = self.lateness.as_ref().map(|text| lateness(&self.run, text, self.max_jump.as_deref(), length));
        let lateness = lateness.transpose()?.map(|lateness| lateness.within(times.clone()));
        let half_life = self.half_life.as_ref().map(|text| clock.duration("--half-life", text)).transpose()?;
        let (schema, columns, plan) = self.aggregates.plan(&self.run, half_life)?;
        let (emit, has_lateness) = (self.run.emit, lateness.is_some());
        let kind = ReportKind::Windows { times, has_lateness, is_drift: false };
        let windows = if let Spec::Fixed(windows) = &spec { Some(windows.clone()) } else { None };
        let schema = Schema {
            time: Some(self.time.clone()),
            windows: windows.filter(|_| !plan.reads_time),
            timed_length: timed_length(&self.run, self.size.as_ref().or(self.session.as_ref()), length),
            ..schema
        };
        Ok(Aggregation {
            report: Report { kind, keys: schema.keys.clone(), columns },
            schema,
            times_matter: has_lateness || plan.append_only,
            lateness: lateness.clone(),
            overlap,
            error_bounds: plan.error_bounds.clone(),
            dataflow: Box::new(move |flow, intake| {
                if plan.append_only {
                    intake.append_only();
                }
                let following = lateness.clone().map(|lateness| intake.watermark(lateness));
                let mut rows = match &spec {
                    Spec::Fixed(windows) => intake.next_input_to(windows, following.as_ref()),
                    Spec::Session(_) => intake.next_input(following.as_ref()),
                };
                if plan.reads_time {
                    rows = rows.map_in_place(|(_, (time, values))| values.cells.push(Cell::Number((*time).into())));
                }
                let watermark = following.into_iter().fold(flow.end_of_input(), Watermark::max);
                let (standing, closed, earliest_open) = match spec.clone() {
                    Spec::Fixed(windows) => aggregate(rows, windows, plan.clone(), &watermark, emit, intake),
                    Spec::Session(session) => aggregate(rows, session, plan.clone(), &watermark, emit, intake),
                };
                let expiry = match spec {
                    Spec::Fixed(_) => Expiry::Before(earliest_open),
                    Spec::Session(_) => Expiry::Sessions(watermark, length),
                };
                intake.window_records(standing, closed, has_lateness.then_some(expiry))
            }),
        })
    }

    /// The windows, and their length or gap.
    fn spec(&self, clock: &Clock) -> Result<(Spec, i64)> {
        if let Some(gap) = &self.session {
            let gap = clock.duration("--session", gap)?;
            return Ok((Spec::Session(Session::new(gap)?), gap));
        }
        let (size, slide, offset) = (self.size.as_deref(), self.slide.as_deref(), self.offset.as_deref());
        let grid = match self.calendar {
            Some(period) => Grid::of_period(clock, period)?,
            None => Grid::of_size(clock, size.unwrap_or_default(), slide, offset)?,
        };
        Ok((Spec::Fixed(grid.windows), grid.length))
    }
}

/// The results as they stand if those are to be shown, the closed ones, and the start of the earliest open window.
fn aggregate<'s>(
    rows: Rows<'s>,
    spec: impl WindowSpec<Values>,
    plan: Plan,
    watermark: &Watermark<'s, u64>,
    emit: Emit,
    intake: &mut Intake<'s>,
) -> (Option<Rows<'s, Record>>, Rows<'s, Record>, Watermark<'s, u64>) {
    let (standing, closed, rejected, earliest_open) = if emit == Emit::Changes {
        let windowed = rows.window_with(spec, plan, watermark);
        (Some(windowed.results), windowed.closed, windowed.rejected, windowed.watermark)
    } else {
        let windowed = rows.window_final(spec, plan, watermark);
        (None, windowed.closed, windowed.rejected, windowed.watermark)
    };
    intake.reject(rejected);
    let record = |(key, (window, cells))| Record { key, window: Some(window), cells };
    (standing.map(|results| results.map(record)), closed.map(record), earliest_open)
}

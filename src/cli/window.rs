//! `recant window`.

use recant::prelude::*;
use recant::{WindowSpec, Windows};

use super::aggregates::{AggregateArgs, Plan};
use super::args::{Emit, RunArgs};
use super::intake::{Intake, Rows};
use super::job::{Aggregation, Report, ReportKind};
use super::journals::Expiry;
use crate::failure::Result;
use crate::input::{Clock, Schema};
use crate::row::{Cell, Record, Values};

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
    aggregates: AggregateArgs,

    /// For ewma: the age at which a row counts half
    #[arg(long, value_name = "DURATION")]
    half_life: Option<String>,

    /// The length of each window
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    size: Option<String>,

    /// The step from one window's start to the next [default: the size]
    #[arg(long, value_name = "DURATION", conflicts_with_all = ["calendar", "session"], help_heading = "Windows")]
    slide: Option<String>,

    /// Move every start by this much from the multiples of the slide
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true, help_heading = "Windows")]
    #[arg(conflicts_with_all = ["calendar", "session"])]
    offset: Option<String>,

    /// Instead of --size: days, weeks from Monday, or months, in --timezone
    #[arg(long, value_name = "PERIOD", help_heading = "Windows")]
    calendar: Option<Period>,

    /// Instead of --size: rows less than GAP apart share a window, which ends GAP after the last of them
    #[arg(long, value_name = "GAP", help_heading = "Windows")]
    session: Option<String>,

    /// Reject rows more than this far behind the latest event time, and close and free the windows behind that
    /// [default: accept every row for ever]
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    lateness: Option<String>,

    /// Do not let a stray row more than this far ahead make the others late
    #[arg(long, value_name = "DURATION", requires = "lateness", conflicts_with = "peers", help_heading = "Windows")]
    max_jump: Option<String>,

    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Period {
    Day,
    Week,
    Month,
}

impl Period {
    pub fn windows(self, clock: &Clock) -> Result<Windows> {
        let calendar = match self {
            Self::Day => Calendar::days,
            Self::Week => Calendar::weeks,
            Self::Month => Calendar::months,
        };
        Ok(calendar(clock.zone().clone()).unit(clock.unit())?.into())
    }
}

#[derive(Clone)]
enum Spec {
    Fixed(Windows),
    /// With its gap.
    Session(Session, i64),
}

impl WindowArgs {
    pub fn aggregation(&self) -> Result<Aggregation> {
        let clock = self.run.input.clock()?;
        let (spec, overlap) = self.spec(&clock)?;
        let times = match &spec {
            Spec::Fixed(windows) => windows.times(),
            Spec::Session(session, _) => session.times(),
        };
        let lateness = self.lateness(&clock)?.map(|lateness| lateness.within(times.clone()));
        let half_life = self.half_life.as_ref().map(|text| clock.duration("--half-life", text)).transpose()?;
        let (schema, columns, plan) = self.aggregates.plan(&self.run, half_life)?;
        let (emit, has_lateness) = (self.run.emit, lateness.is_some());
        let kind = ReportKind::Windows { times, has_lateness, is_drift: false };
        let schema = Schema { time: Some(self.time.clone()), ..schema };
        Ok(Aggregation {
            report: Report { kind, keys: schema.keys.clone(), columns },
            schema,
            times_matter: has_lateness || plan.append_only,
            overlap,
            error_bounds: plan.error_bounds.clone(),
            dataflow: Box::new(move |flow, intake| {
                if plan.append_only {
                    intake.append_only();
                }
                let following = lateness.clone().map(|lateness| intake.watermark(lateness));
                let mut rows = intake.next_input(following.as_ref());
                if plan.reads_time {
                    rows = rows.map_in_place(|(_, (time, values))| values.cells.push(Cell::Number((*time).into())));
                }
                let watermark = following.into_iter().fold(flow.end_of_input(), Watermark::max);
                let (standing, closed, earliest_open) = match spec.clone() {
                    Spec::Fixed(windows) => aggregate(rows, windows, plan.clone(), &watermark, emit, intake),
                    Spec::Session(session, _) => aggregate(rows, session, plan.clone(), &watermark, emit, intake),
                };
                let expiry = match spec {
                    Spec::Fixed(_) => Expiry::Before(earliest_open),
                    Spec::Session(_, gap) => Expiry::Sessions(watermark, gap),
                };
                intake.window_records(standing, closed, has_lateness.then_some(expiry))
            }),
        })
    }

    /// With the most windows that a row can be in.
    fn spec(&self, clock: &Clock) -> Result<(Spec, u64)> {
        if let Some(gap) = &self.session {
            let gap = clock.duration("--session", gap)?;
            return Ok((Spec::Session(Session::new(gap)?, gap), 1));
        }
        if let Some(period) = self.calendar {
            return Ok((Spec::Fixed(period.windows(clock)?), 1));
        }
        let duration =
            |flag, text: &Option<String>, default| text.as_ref().map_or(Ok(default), |d| clock.duration(flag, d));
        let size = duration("--size", &self.size, 0)?;
        let slide = duration("--slide", &self.slide, size)?;
        let sliding = Sliding::new(size, slide)?.offset(duration("--offset", &self.offset, 0)?);
        Ok((Spec::Fixed(sliding.into()), size.unsigned_abs().div_ceil(slide.unsigned_abs())))
    }

    fn lateness(&self, clock: &Clock) -> Result<Option<Lateness>> {
        let Some(allowed) = &self.lateness else { return Ok(None) };
        let lateness = self.run.lateness(clock, allowed)?;
        Ok(Some(match &self.max_jump {
            Some(jump) => lateness.max_jump(clock.duration("--max-jump", jump)?)?,
            None => lateness,
        }))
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

//! `recant window`.

use recant_plan::operators::{self, AggregateOptions, WindowOptions};
use recant_plan::{Plan, Result};

use super::aggregates::AggregateArgs;
use super::args::RunArgs;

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
    offset: Option<String>,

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

impl From<Period> for operators::Period {
    fn from(period: Period) -> Self {
        match period {
            Period::Day => Self::Day,
            Period::Week => Self::Week,
            Period::Month => Self::Month,
        }
    }
}

impl WindowArgs {
    pub fn run(&self) -> Result<()> {
        self.run.run(|is_old| {
            let windows = WindowOptions {
                time: self.time.clone(),
                size: self.size.clone(),
                slide: self.slide.clone(),
                offset: self.offset.clone(),
                calendar: self.calendar.map(Into::into),
                session: self.session.clone(),
                lateness: self.lateness.clone(),
                max_jump: self.max_jump.clone(),
                half_life: self.half_life.clone(),
            };
            let windows = Some(if is_old { windows.of_version_1() } else { windows });
            Plan::of_aggregate(&AggregateOptions { windows, ..self.aggregates.options(is_old) }, self.run.rules())
        })
    }
}

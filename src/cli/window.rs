//! `recant window`.

use recant::Windows;
use recant::prelude::*;

use super::aggregates::AggregateArgs;
use super::args::{Emit, RunArgs};
use super::job::Job;
use crate::failure::Result;
use crate::input::{Clock, Schema};
use crate::row::Record;

pub const EXAMPLES: &str = "\
A duration is 500ms, 5m, 1h, 7d, or a bare number in the unit of the times.

Examples:
  recant window requests.csv --time time --key host --size 5m --agg count,p99:latency_ms --diff diff
  recant window requests.csv --time time --size 5m --slide 1m --agg mean:latency_ms --diff diff --plot mean.svg
  tail -f -n +1 requests.csv | recant window --time time --size 1m --lateness 2m --agg count --emit closed";

#[derive(clap::Args)]
pub struct WindowArgs {
    /// The column with the event time
    #[arg(long, value_name = "COL")]
    time: String,

    #[command(flatten)]
    aggregates: AggregateArgs,

    /// The length of each window
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    size: String,

    /// The step from one window's start to the next [default: the size]
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    slide: Option<String>,

    /// Move every start by this much from the multiples of the slide
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true, help_heading = "Windows")]
    offset: Option<String>,

    /// Reject rows more than this far behind the latest event time, and close and free the windows behind that
    /// [default: accept every row for ever]
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    lateness: Option<String>,

    /// Do not let a stray row more than this far ahead make the others late
    #[arg(long, value_name = "DURATION", requires = "lateness", help_heading = "Windows")]
    max_jump: Option<String>,

    #[command(flatten)]
    pub run: RunArgs,
}

impl WindowArgs {
    pub fn job(&self) -> Result<Job> {
        let clock = self.run.input.clock()?;
        let windows = self.windows(&clock)?;
        let lateness = self.lateness(&clock)?.map(|lateness| lateness.within(windows.times()));
        let (schema, measures, plan) = self.aggregates.plan()?;
        let (emit, checks_diffs) = (self.run.emit, self.run.checks_diffs());
        Ok(Job {
            schema: Schema { time: Some(self.time.clone()), ..schema },
            measures,
            window_times: Some(windows.times()),
            has_lateness: lateness.is_some(),
            dataflow: Box::new(move |flow, rows, rejections| {
                let following = lateness.clone().map(|lateness| rows.watermark(lateness));
                let rows = match &following {
                    _ if !checks_diffs => rows,
                    Some(watermark) => rejections.passed(rows.checked_with(watermark)),
                    None => rejections.passed(rows.checked()),
                };
                let watermark = following.into_iter().fold(flow.end_of_input(), Watermark::max);
                let (results, rejected) = if emit == Emit::Changes {
                    let windowed = rows.window_with(windows.clone(), plan.clone(), &watermark);
                    (windowed.results, windowed.rejected)
                } else {
                    let windowed = rows.window_final(windows.clone(), plan.clone(), &watermark);
                    (windowed.closed, windowed.rejected)
                };
                rejections.add(rejected);
                results.map(|(key, (window, cells))| Record { key, window: Some(window), cells })
            }),
        })
    }

    fn windows(&self, clock: &Clock) -> Result<Windows> {
        let size = clock.duration("--size", &self.size)?;
        let slide = self.slide.as_ref().map_or(Ok(size), |slide| clock.duration("--slide", slide))?;
        let offset = self.offset.as_ref().map_or(Ok(0), |offset| clock.duration("--offset", offset))?;
        Ok(Sliding::new(size, slide)?.offset(offset).into())
    }

    fn lateness(&self, clock: &Clock) -> Result<Option<Lateness>> {
        let Some(allowed) = &self.lateness else { return Ok(None) };
        let lateness = Lateness::new(clock.duration("--lateness", allowed)?)?;
        Ok(Some(match &self.max_jump {
            Some(jump) => lateness.max_jump(clock.duration("--max-jump", jump)?)?,
            None => lateness,
        }))
    }
}

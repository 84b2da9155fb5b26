//! `recant group`.

use recant::prelude::*;

use super::aggregates::AggregateArgs;
use super::args::{Emit, RunArgs};
use super::job::Job;
use crate::failure::{Failure, Result};
use crate::row::Record;

pub const EXAMPLES: &str = "\
Examples:
  recant group requests.csv --key host --agg count,median:latency_ms,max:latency_ms --diff diff
  recant group requests.csv --key host --agg mean:latency_ms --diff diff --epoch epoch --emit changes";

#[derive(clap::Args)]
pub struct GroupArgs {
    #[command(flatten)]
    aggregates: AggregateArgs,

    #[command(flatten)]
    pub run: RunArgs,
}

impl GroupArgs {
    pub fn job(&self) -> Result<Job> {
        let (emit, checks_diffs) = (self.run.emit, self.run.checks_diffs());
        if emit == Emit::Closed {
            return Err(Failure::Usage("--emit closed is for windows; use result or changes".into()));
        }
        let (schema, measures, plan) = self.aggregates.plan()?;
        Ok(Job {
            schema,
            measures,
            window_times: None,
            has_lateness: false,
            dataflow: Box::new(move |flow, rows, rejections| {
                let rows = if checks_diffs { rejections.passed(rows.checked()) } else { rows };
                let rows = rows.map(|(key, (_, values))| (key, values));
                let results = match emit {
                    Emit::Changes => rows.group(plan.clone()).results,
                    _ => rows.group_final(plan.clone(), &flow.end_of_input()).closed,
                };
                results.map(|(key, cells)| Record { key, window: None, cells })
            }),
        })
    }
}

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
        let emit = self.run.emit;
        if emit == Emit::Closed {
            return Err(Failure::Usage("--emit closed is for windows; use result or changes".into()));
        }
        let (schema, measures, plan) = self.aggregates.plan(&self.run, None)?;
        let checks_diffs = self.run.checks_diffs() && !plan.append_only;
        Ok(Job {
            schema,
            measures,
            window_times: None,
            has_lateness: false,
            append_only: plan.append_only,
            dataflow: Box::new(move |flow, rows, rejections| {
                let rows = if checks_diffs { rejections.check(rows, None) } else { rows };
                let rows = rows.map(|(key, (_, values))| (key, values));
                let (results, rejected) = if emit == Emit::Changes {
                    let grouped = rows.group(plan.clone());
                    (grouped.results, grouped.rejected)
                } else {
                    let grouped = rows.group_final(plan.clone(), &flow.end_of_input());
                    (grouped.closed, grouped.rejected)
                };
                rejections.add(rejected.map(|((key, values), why)| ((key, (0, values)), why)));
                results.map(|(key, cells)| Record { key, window: None, cells })
            }),
        })
    }
}

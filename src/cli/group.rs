//! `recant group`.

use recant::aggregate::Context;
use recant::prelude::*;
use recant::timely::dataflow::operators::ToStream;
use recant_formats::row::{Key, Record};

use super::aggregates::{AggregateArgs, Plan};
use super::args::{Emit, RunArgs};
use super::intake::Rows;
use super::job::{Aggregation, Report, ReportKind};
use crate::failure::Result;

pub const EXAMPLES: &str = "\
Examples:
  recant group requests.csv --key host --agg count,median:latency_ms,max:latency_ms --diff diff
  recant group requests.csv --key host --agg mean:latency_ms --diff diff --epoch epoch --emit changes";

#[derive(clap::Args)]
pub struct GroupArgs {
    #[command(flatten)]
    pub aggregates: AggregateArgs,

    #[command(flatten)]
    pub run: RunArgs,
}

impl GroupArgs {
    pub fn aggregation(&self) -> Result<Aggregation> {
        let (schema, columns, plan) = self.aggregates.plan(&self.run, None)?;
        let (emit, has_keys) = (self.run.emit, !schema.keys.is_empty());
        Ok(Aggregation {
            report: Report { kind: ReportKind::Groups, keys: schema.keys.clone(), columns },
            schema,
            times_matter: plan.append_only,
            lateness: None,
            overlap: 1,
            error_bounds: plan.error_bounds.clone(),
            dataflow: Box::new(move |flow, intake| {
                if plan.append_only {
                    intake.append_only();
                }
                let rows = intake.next_input(None);
                let rows = rows.map(|(key, (_, values))| (key, values));
                let (results, rejected) = if emit == Emit::Changes {
                    let grouped = rows.group(plan.clone());
                    (grouped.results, grouped.rejected)
                } else {
                    let grouped = rows.group_final(plan.clone(), &flow.end_of_input());
                    (grouped.closed, grouped.rejected)
                };
                intake.reject(rejected.map(|((key, values), why)| ((key, (0, values)), why)));
                let records = results.map(|(key, cells)| Record { key, window: None, cells });
                if has_keys { records } else { or_empty(records, &plan) }
            }),
        })
    }
}

/// Without keys there is always one row, as in SQL: that of no input stands whenever `records` has none.
fn or_empty<'s>(records: Rows<'s, Record>, plan: &Plan) -> Rows<'s, Record> {
    let empty = Record { key: Key::default(), window: None, cells: plan.read(&plan.make(), &Context::default()) };
    let scope = records.scope();
    let once = (scope.index() == 0).then(|| empty.clone()).to_stream(scope).to_collection();
    records.clone().map(move |_| empty.clone()).negate().concat(once).concat(records)
}

//! From `--agg` to one aggregate that computes the whole list.

mod catalog;
mod measure;
mod part;
mod plan;

use super::args::RunArgs;
use crate::failure::{Failure, Result};
use catalog::Settings;
use measure::Measure;
pub use plan::Plan;
use recant_formats::input::Schema;
use recant_formats::list;
use recant_formats::output::Column;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct AggregateArgs {
    /// The columns to group by, separated by commas [default: one group]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    key: Vec<String>,

    #[arg(long, value_name = "LIST", required = true, help = catalog::HELP)]
    agg: Vec<String>,

    /// Estimate p99 and the like within this relative error, and distinct within about 1%, in bounded memory
    /// [default: exact]
    #[arg(long, value_name = "FRACTION")]
    pub accuracy: Option<f64>,

    /// Make every retraction a bad row, so that tdigest and heavy keep only their sketches. Their results then depend
    /// on how the rows are divided into logical times
    #[arg(long, conflicts_with = "upsert")]
    append_only: bool,
}

impl AggregateArgs {
    /// The columns to read, the columns to write, and what turns the first into the second.
    pub fn plan(&self, run: &RunArgs, half_life: Option<i64>) -> Result<(Schema, Vec<Column>, Plan)> {
        let (accuracy, append_only) = (self.accuracy, self.append_only);
        let settings = Settings { accuracy, half_life, append_only, retracts: run.may_retract() && !append_only };
        let mut schema = Schema { keys: list::columns(&self.key), ..Schema::default() };
        let (mut columns, mut plan) = (Vec::new(), Plan::new(append_only));
        for measure in list::items(&self.agg).map(Measure::parse) {
            let (kind, role) = catalog::kinds(&measure);
            let column = measure.column.clone().map(|name| (name, kind));
            let index = schema.values.iter().position(|known| Some(known) == column.as_ref());
            let index = index.unwrap_or(schema.values.len());
            let part = catalog::part(&measure, index, &settings)?;
            if measure.stem != "count" || column.is_some() {
                measure.require_column()?;
            }
            plan.push(part, column.is_some().then_some(index));
            plan.error_bounds.push(catalog::error_bound(&measure, &settings)?);
            plan.reads_time |= measure.stem == "ewma";
            if index == schema.values.len() {
                schema.values.extend(column);
            }
            columns.push(Column { name: measure.title(), role });
        }
        if columns.is_empty() {
            return Err(Failure::Usage("--agg is empty; try --agg count".into()));
        }
        Ok((schema, columns, plan))
    }
}

//! From `--agg` to one aggregate that computes the whole list.

mod measure;
mod plan;
mod state;

use super::list;
use crate::failure::{Failure, Result};
use crate::input::Schema;
use crate::output::{Column, Role};
use measure::Measure;
use plan::Plan;

const AGGREGATES: &str = "\
What to compute, separated by commas:
  count, count:COL        rows; values that are not null
  sum:COL, mean:COL       exact, rounded once
  var:COL, stddev:COL     of a sample, exact
  min:COL, max:COL, median:COL
  p99:COL, p99.9:COL      any percentile, within --accuracy
  exact-p99:COL           any percentile, exactly";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct AggregateArgs {
    /// The columns to group by, separated by commas [default: one group]
    #[arg(long, value_name = "COLS")]
    key: Vec<String>,

    #[arg(long, value_name = "LIST", required = true, help = AGGREGATES)]
    agg: Vec<String>,

    /// The relative error that percentiles may have
    #[arg(long, value_name = "FRACTION", default_value_t = 0.01)]
    accuracy: f64,
}

impl AggregateArgs {
    /// The columns to read, the columns to write, and what turns the first into the second.
    pub fn plan(&self) -> Result<(Schema, Vec<Column>, Plan)> {
        let measures: Vec<_> = list::items(&self.agg).map(Measure::parse).collect::<Result<_>>()?;
        if measures.is_empty() {
            return Err(Failure::Usage("--agg is empty; try --agg count".into()));
        }
        let (plan, values) = Plan::new(&measures, self)?;
        let columns = measures.into_iter().map(|measure| Column { name: measure.name, role: Role::Plain }).collect();
        Ok((Schema { keys: list::columns(&self.key), time: None, values }, columns, plan))
    }
}

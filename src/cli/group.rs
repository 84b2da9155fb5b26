//! `recant group`.

use recant_plan::{Plan, Result};

use super::aggregates::AggregateArgs;
use super::args::RunArgs;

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
    pub fn run(&self) -> Result<()> {
        self.run.run(|is_old| Plan::of_aggregate(&self.aggregates.options(is_old), self.run.rules()))
    }
}

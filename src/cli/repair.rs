//! `recant repair`.

use std::path::PathBuf;
use std::slice;

use recant_plan::operators::Repair;
use recant_plan::{Kind, Operator, Plan, Result, Source, list};

use super::args::RunArgs;
use super::order::OrderArgs;

pub const EXAMPLES: &str = "\
An empty value is a gap. Each row comes out as observed, repaired, completed or gap.

Examples:
  recant repair states.csv --value state --order time --key machine
  recant repair received.csv --value letter --train clean.csv --width 5";

#[derive(clap::Args)]
pub struct RepairArgs {
    /// The column with the symbols
    #[arg(long, value_name = "COL")]
    value: String,

    #[command(flatten)]
    order: OrderArgs,

    /// Learn the patterns from these rows, which have the same columns [default: from the input itself]
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,

    /// How many symbols a pattern has, from 2 to 16
    #[arg(long, value_name = "N", default_value_t = 4)]
    width: usize,

    /// How often a pattern must have been seen
    #[arg(long, value_name = "N", default_value_t = 3)]
    support: u64,

    /// The share of the evidence that a symbol needs, over 0.5 and up to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.9)]
    confidence: f64,

    /// Take a run of equal symbols as one
    #[arg(long)]
    on_change: bool,

    #[command(flatten)]
    pub run: RunArgs,
}

impl RepairArgs {
    pub fn run(&self) -> Result<()> {
        self.order.check(&self.run).and(self.run.check_paths(&self.train))?;
        let (&Self { width, support, confidence, on_change, .. }, ties) = (self, self.order.ties(&self.run, false));
        let read = |mut source: Source| {
            let (keys, position) = self.order.add_place(&mut source, Kind::Position);
            let value = source.add(&list::column(&self.value), Kind::Key);
            let (ranks, ties) = (self.order.add_ranks(&mut source, &ties), ties.clone());
            Ok((
                Repair { keys, position, value, ranks, ties, width, support, confidence, on_change },
                Plan::source(source)?,
            ))
        };
        let plan = |_| {
            let (repair, input) =
                read(if self.train.is_some() { self.run.side("input", 0) } else { self.run.source() })?;
            let training = self.train.iter().map(|_| read(self.run.side("training", 1)).map(|(_, plan)| plan));
            Plan::new(Operator::Repair(repair), [Ok(input)].into_iter().chain(training).collect::<Result<_>>()?)
        };
        let files =
            Vec::from_iter([&self.run.input.files[..]].into_iter().chain(self.train.as_ref().map(slice::from_ref)));
        self.run.report(self.run.open(&files, plan)?)
    }
}

//! `recant compare`.

mod settings;

use std::path::PathBuf;
use std::slice;

use recant_plan::operators::{Compare, CompareView, Detail, WindowOptions};
use recant_plan::{Barrier, Kind, Operator, Plan, Result, Timing, list};

use super::args::RunArgs;
use super::order::OrderArgs;
use settings::Settings;

pub const EXAMPLES: &str = "\
A relation is increasing, stable, decreasing, mixed, incomparable or unknown. docs/reference/compare.md describes --config.

Examples:
  recant compare prices.csv --value price --order day --key product --plot prices.svg
  recant compare prices.csv --value price --order day --key product --diff diff --trend
  recant compare prices.csv --value price --order day --pattern 'increasing{3} decreasing' --within 7d
  recant compare quakes.jsonl --value geometry.coordinates --mode euclidean --threshold 5
  recant compare bills.jsonl --value parts --referents parts.jsonl --config examples/config/cycles.toml";

#[derive(clap::Args)]
pub struct CompareArgs {
    /// The column to compare: a number or nested JSON
    #[arg(long, value_name = "COL")]
    value: String,

    #[command(flatten)]
    order: OrderArgs,

    /// Print each key's trend and its count of each relation, in place of the comparisons
    #[arg(long, conflicts_with = "plot")]
    trend: bool,

    /// Print where the relations match this regular expression, as in 'increasing{3} decreasing'
    #[arg(long, value_name = "REGEX", requires = "within", conflicts_with_all = ["plot", "trend"])]
    pattern: Option<String>,

    /// The most by which the positions of a match's first and last item may differ
    #[arg(long, value_name = "DURATION", requires = "pattern")]
    within: Option<String>,

    /// Turn a row away once the latest position is this far past its own, and free what is older [default: accept every
    /// row for ever]
    #[arg(long, value_name = "DURATION", requires = "order", conflicts_with = "referents")]
    lateness: Option<String>,

    /// Do not let a stray row more than this far ahead make the others late; `none` trusts every row [default: ten
    /// times the larger of --lateness and --within]
    #[arg(long, value_name = "DURATION", requires = "lateness")]
    max_jump: Option<String>,

    #[command(flatten)]
    settings: Settings,

    /// The values that {"$ref": ID} stands for. --diff, --epoch and --upsert apply to each input that has the columns
    #[arg(long, value_name = "FILE")]
    referents: Option<PathBuf>,

    /// The column of --referents with the id
    #[arg(long, value_name = "COL", default_value = "id", requires = "referents")]
    referent_id: String,

    /// The column of --referents with the value
    #[arg(long, value_name = "COL", default_value = "value", requires = "referents")]
    referent_value: String,

    #[command(flatten)]
    pub run: RunArgs,
}

impl CompareArgs {
    pub fn run(&self) -> Result<()> {
        self.order.check(&self.run)?;
        self.run.check_paths(self.referents.iter().chain(&self.settings.config))?;
        let (mode, evaluator, settings) = self.settings.read()?.evaluator()?;
        let clock = self.run.rules().clock()?;
        let within = self.within.as_ref().map(|span| clock.duration("--within", span)).transpose()?;
        let late =
            WindowOptions { lateness: self.lateness.clone(), max_jump: self.max_jump.clone(), ..Default::default() };
        let lateness = late.lateness_for(within.unwrap_or(1), &clock)?;
        let view = match self.pattern.clone().zip(within) {
            Some((pattern, span)) => CompareView::Matches(pattern, span),
            None if self.trend => CompareView::Trend,
            None => CompareView::Comparisons,
        };
        let plan = |is_old| {
            let mut items = if self.referents.is_some() { self.run.side("input", 0) } else { self.run.source() };
            let kind = if within.is_some() || lateness.is_some() { Kind::Time } else { Kind::Position };
            let (keys, position) = self.order.add_place(&mut items, kind);
            if let Some(lateness) = &lateness {
                let barrier = Some(Barrier { time: position, windows: Vec::new() });
                let length = Some((lateness.allowed() / 8).max(1));
                items.timing = Timing { lateness: Some(lateness.clone()), length, barrier, ..items.timing };
            }
            items.timing.timed_length = clock.longest_timed(self.within.iter().chain(&self.lateness));
            let (value, ties) =
                (items.add(&list::column(&self.value), Kind::Nested), self.order.ties(&self.run, is_old));
            let (ranks, evaluator, settings) =
                (self.order.add_ranks(&mut items, &ties), evaluator.clone(), settings.clone());
            let compare = Compare {
                keys,
                position,
                value,
                ranks,
                ties,
                evaluator,
                settings,
                detail: Detail::of(mode),
                view: view.clone(),
            };
            let referents = self.referents.as_ref().map(|_| {
                let [id, value] = [&self.referent_id, &self.referent_value].map(|name| list::column(name));
                self.run.side("referents", 1).column(&id, Kind::Key).column(&value, Kind::Nested)
            });
            Plan::new(
                Operator::Compare(compare.into()),
                [items].into_iter().chain(referents).map(Plan::source).collect::<Result<_>>()?,
            )
        };
        let files: Vec<_> =
            [&self.run.input.files[..]].into_iter().chain(self.referents.as_ref().map(slice::from_ref)).collect();
        self.run.report(self.run.open(&files, plan)?)
    }
}

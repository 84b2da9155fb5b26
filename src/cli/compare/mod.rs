//! `recant compare`.

mod config;
mod names;
mod settings;
mod vocabulary;

use std::path::PathBuf;
use std::slice;

use recant_plan::operators::{Compare, Detail, Ties};
use recant_plan::{Error, Kind, Operator, Plan, Result, list};

use super::args::RunArgs;
use super::ties::{TieArgs, add_ranks};
use settings::Settings;

pub const EXAMPLES: &str = "\
A relation is increasing, stable, decreasing, mixed, incomparable or unknown. docs/compare.md describes --config.

Examples:
  recant compare prices.csv --value price --order day --key product --plot prices.svg
  recant compare prices.csv --value price --order day --key product --diff diff --trend
  recant compare quakes.jsonl --value geometry.coordinates --mode euclidean --threshold 5
  recant compare bills.jsonl --value parts --referents parts.jsonl --config examples/config/cycles.toml";

#[derive(clap::Args)]
pub struct CompareArgs {
    /// The column to compare: a number or nested JSON
    #[arg(long, value_name = "COL")]
    value: String,

    /// The column with each row's position, a number or a time, and any further ones that order the rows at one
    /// position [default: the row number, from 0]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    order: Vec<String>,

    #[command(flatten)]
    ties: TieArgs,

    /// The columns that tell sequences apart, separated by commas [default: one sequence]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    key: Vec<String>,

    /// Print each key's trend and its count of each relation, in place of the comparisons
    #[arg(long, conflicts_with = "plot")]
    trend: bool,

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
        if self.order.is_empty() && self.run.retracts() {
            return Err(Error::Usage(
                "--diff and --upsert need --order, because a correction cannot name a row by its number".into(),
            ));
        }
        if self.order.is_empty() && self.run.has_peers() {
            return Err(Error::Usage("--peers needs --order, because each process numbers its own rows".into()));
        }
        self.run.check_paths(self.referents.iter().chain(&self.settings.config))?;
        let (mode, evaluator, settings) = self.settings.evaluator()?;
        let order = list::columns(&self.order);
        let plan = |is_old| {
            let mut items = if self.referents.is_some() { self.run.side("input", 0) } else { self.run.source() };
            let keys = items.add_keys(&list::columns(&self.key));
            let position = match order.first() {
                Some(column) => items.add(column, Kind::Position),
                None => items.add("line", Kind::RowNumber),
            };
            let value = items.add(&list::column(&self.value), Kind::Nested);
            let ties = match order[..] {
                [] => Ties::ByLine,
                _ => self.ties.rule(&self.run, is_old, &format!("--order {}", self.order.join(","))),
            };
            let (ranks, evaluator, settings) =
                (add_ranks(&mut items, &order, &ties), evaluator.clone(), settings.clone());
            let compare = Compare {
                keys,
                position,
                value,
                ranks,
                ties,
                evaluator,
                settings,
                detail: Detail::of(mode),
                is_trend: self.trend,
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

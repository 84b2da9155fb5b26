//! `recant compare`.

mod config;
mod records;
mod settings;
mod vocabulary;

use std::path::PathBuf;

use recant::compare::{Comparison, Relation, item_id};
use recant::prelude::*;

pub use records::chart;

use super::args::RunArgs;
use super::inputs::Inputs;
use super::job::{Job, Report, ReportKind};
use super::ties::{TieArgs, TieRule, Ties};
use crate::failure::{Failure, Result};
use recant_formats::input::{Kind, Order, Schema};
use recant_formats::list;
use recant_formats::row::{Cell, Key, Row};
use records::{Detail, Place};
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
    pub fn job(&self) -> Result<Job> {
        if self.order.is_empty() && self.run.retracts() {
            return Err(Failure::Usage(
                "--diff and --upsert need --order, because a correction cannot name a row by its number".into(),
            ));
        }
        if self.order.is_empty() && self.run.has_peers() {
            return Err(Failure::Usage("--peers needs --order, because each process numbers its own rows".into()));
        }
        self.run.check_paths(self.referents.iter().chain(&self.settings.config))?;
        let (mode, evaluator) = self.settings.evaluator()?;
        let (detail, trend, has_referents) = (Detail::of(mode), self.trend, self.referents.is_some());
        let (kind, columns) = match trend {
            true => (ReportKind::Rows, records::trend_columns()),
            false => (ReportKind::Comparisons, records::columns(detail)),
        };
        let rule = self.ties.rule(&self.run);
        let tie_flag =
            (rule == TieRule::Stop && !self.order.is_empty()).then(|| format!("--order {}", self.order.join(",")));
        Ok(Job {
            inputs: self.inputs(rule)?,
            report: Report { kind, keys: list::columns(&self.key), columns },
            dataflow: Box::new(move |_, intake| {
                let items = intake.next_input(None).flat_map(item);
                let referents = has_referents.then(|| intake.next_input(None).flat_map(referent));
                // How ties are broken must not change an item's seed.
                let compared =
                    items.compare_with_ids(evaluator.clone(), referents, |key, (position, _)| item_id(key, position));
                let (known, unknown) = (compared.comparisons, compared.unknown_searches);
                intake.ties = tie_flag.clone().map(|flag| Ties { places: known.clone().flat_map(tie), flag });
                if trend {
                    let relations = known.map(|comparison| (comparison.key, comparison.outcome.relation));
                    relations.concat(unknown.map(|(key, _)| (key, Relation::Unknown))).trend().map(records::trend)
                } else {
                    let unknown = unknown.map(move |(key, entry)| records::unknown_search(key, &entry, detail));
                    known.map(move |comparison| records::comparison(comparison, detail)).concat(unknown)
                }
            }),
        })
    }

    fn inputs(&self, rule: TieRule) -> Result<Inputs> {
        let schema = |keys, order, value: &str| Schema {
            keys,
            order,
            values: vec![(list::column(value), Kind::Nested)],
            ..Schema::default()
        };
        let order = list::columns(&self.order);
        let position = order.first().cloned().map_or(Order::RowNumber, Order::Column);
        let mut items = schema(list::columns(&self.key), Some(position), &self.value);
        items.values.extend(rule.ranks(&order));
        let Some(path) = &self.referents else { return Inputs::single(&self.run, items, false) };
        let referents = schema(vec![list::column(&self.referent_id)], None, &self.referent_value);
        let files = self.run.input.files.iter().map(PathBuf::as_path).collect();
        Inputs::several(&self.run, vec![(files, items), (vec![path], referents)])
    }
}

fn item((key, (_, values)): Row) -> Option<(Key, (Place, Value))> {
    let [Cell::Number(position), value, ranks @ ..] = &values.cells[..] else { return None };
    Some((key, ((*position, ranks.into()), value.into())))
}

fn tie(Comparison { key, previous, current, .. }: Comparison<Key, Place>) -> Option<(Key, Number)> {
    (previous.position == current.position && previous.value != current.value).then_some((key, current.position.0))
}

/// Nothing can refer to a row without an id.
fn referent((key, (_, values)): Row) -> Option<(String, Value)> {
    let Cell::Text(id) = key.cells().next()? else { return None };
    Some((id.into(), values.cells.first()?.into()))
}

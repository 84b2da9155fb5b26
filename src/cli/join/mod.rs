//! `recant join`.

mod asof;
mod held;
mod layout;

use recant::JoinKind;
use recant::prelude::*;
use recant_formats::input::{Order, Schema, same_name};
use recant_formats::list;
use recant_formats::row::{Cell, Key};

use super::args::RunArgs;
use super::inputs::Inputs;
use super::job::{Job, Report, ReportKind};
use super::ties::{TieArgs, Ties};
use crate::failure::{Failure, Result};
use asof::Asof;
use layout::Layout;

pub const EXAMPLES: &str = "\
The two files are LEFT and RIGHT. --diff, --epoch and --upsert apply to each that has the columns.

Examples:
  recant join requests.csv owners.csv --on host --kind left --diff diff
  recant join requests.csv deploys.csv --on host=server --kind asof --time time=deployed_at --diff diff";

#[derive(clap::Args)]
#[command(override_usage = "recant join [OPTIONS] --on <COLS> <LEFT> <RIGHT>")]
pub struct JoinArgs {
    /// The key columns, separated by commas, each as COL or as LEFT_COL=RIGHT_COL. Null keys never match
    #[arg(long, value_name = "COLS", value_parser = list::not_empty, required_unless_present = "time")]
    on: Vec<String>,

    /// Which rows come out
    #[arg(long, default_value = "inner")]
    kind: Kind,

    /// For asof: the column with a time or a number, as COL or as LEFT_COL=RIGHT_COL, and any further ones of RIGHT
    /// that order its rows at one time
    #[arg(long, value_name = "COLS", value_parser = list::not_empty, required_if_eq("kind", "asof"))]
    time: Vec<String>,

    #[command(flatten)]
    ties: TieArgs,

    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// Each pair with equal keys
    Inner,
    /// Those, and the left rows that have no match
    Left,
    /// Those, and the right rows that have no match
    Right,
    /// Those, and both
    Full,
    /// The left rows that have a match
    Semi,
    /// The left rows that have none
    Anti,
    /// Each left row, with the last matching right row at or before its --time
    Asof,
}

impl Kind {
    fn on_equal_keys(self) -> Option<JoinKind> {
        Some(match self {
            Self::Inner => JoinKind::Inner,
            Self::Left => JoinKind::Left,
            Self::Right => JoinKind::Right,
            Self::Full => JoinKind::Full,
            Self::Semi => JoinKind::Semi,
            Self::Anti => JoinKind::Anti,
            Self::Asof => return None,
        })
    }
}

impl JoinArgs {
    pub fn job(&self) -> Result<Job> {
        let [left, right] = &self.run.input.files[..] else {
            return Err(Failure::Usage("join takes two files, LEFT and RIGHT; one of them may be -".into()));
        };
        if (!self.time.is_empty() || self.ties.is_given()) && self.kind != Kind::Asof {
            return Err(Failure::Usage("--time and --ties are for --kind asof".into()));
        }
        let by_side = |flag| [0, 1].map(|side| list::items(flag).map(|item| name_on(side, item)).collect::<Vec<_>>());
        let (keys, times, rule) = (by_side(&self.on), by_side(&self.time), self.ties.rule(&self.run));
        let schema = |side: usize, order: fn(String) -> Order| Schema {
            keys: keys[side].clone(),
            order: times[side].first().cloned().map(order),
            keeps_all: true,
            ..Schema::default()
        };
        let ranks = rule.ranks(&times[1]);
        let asof = Asof { rule, ranks: ranks.len(), has_decimal_comma: self.run.input.decimal_comma };
        let sides = vec![
            (vec![&**left], schema(0, Order::ColumnOrNull)),
            (vec![right], Schema { values: ranks, ..schema(1, Order::Column) }),
        ];
        let inputs = Inputs::several(&self.run, sides)?;
        self.check_upsert(&inputs, &keys)?;
        let shows_right = !matches!(self.kind, Kind::Semi | Kind::Anti);
        let right_columns = if shows_right { inputs.kept_columns(1) } else { &[] };
        let (columns, layout) = Layout::new(inputs.kept_columns(0), right_columns, &keys);

        let (kind, flag) = (self.kind.on_equal_keys(), format!("--time {}", self.time.join(",")));
        let is_live = self.run.is_live();
        Ok(Job {
            inputs,
            report: Report { kind: ReportKind::Rows, keys: Vec::new(), columns },
            dataflow: Box::new(move |flow, intake| {
                let [left, right] = ["left", "right"].map(|side| {
                    intake
                        .next_input(None)
                        .map(move |(key, (_, values))| (apart_if_null(key, side), values.cells.into_vec()))
                });
                let joined = match kind {
                    Some(kind) => left.join_as(kind, right),
                    None => {
                        // A right row that is the latest so far matches all the left rows after it, and so does the next.
                        let left = if is_live { left } else { held::until(left, &flow.end_of_input()) };
                        let (joined, ties) = asof.join(left, right);
                        intake.ties = ties.map(|places| Ties { places, flag: flag.clone() });
                        joined
                    }
                };
                let layout = layout.clone();
                joined.map(move |(key, (left, right))| layout.record(&key, left, right))
            }),
        })
    }

    /// A key that both inputs have is most often the identity of only one, and would leave the other one row a key.
    fn check_upsert(&self, inputs: &Inputs, keys: &[Vec<String>; 2]) -> Result<()> {
        let is_keyed_by_join = |side: usize| {
            let is_key = |column: &String| keys[side].iter().any(|key| same_name(key, column));
            let identity = inputs.identity(side);
            !identity.is_empty() && identity.iter().all(is_key) && !self.run.input.has_own_upsert(side)
        };
        // A stored job has dropped those rows already, and its flags cannot change.
        if !(0..2).all(is_keyed_by_join) || self.run.began_in_version_1 {
            return Ok(());
        }
        let columns = inputs.identity(1).join(",");
        Err(Failure::Run(format!(
            "--upsert {columns} is the join's key, so both inputs would keep only one row for each; give each its own \
             columns, as in --upsert left:id --upsert right:{columns}"
        )))
    }
}

/// One side's name in `COL` or `LEFT=RIGHT`.
fn name_on(side: usize, item: &str) -> String {
    list::column(item.split_once('=').map_or(item, |(left, right)| [left, right][side]).trim())
}

/// Gives a key that has a null one more column, in which the sides differ.
fn apart_if_null(mut key: Key, side: &str) -> Key {
    if key.has_null() {
        key.push(Some(side));
    }
    key
}

type Cells = Vec<Cell>;

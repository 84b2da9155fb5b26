//! `recant join`.

use recant::JoinKind;
use recant::prelude::*;

use super::args::RunArgs;
use super::inputs::Inputs;
use super::intake::Rows;
use super::job::{Job, Report, ReportKind};
use crate::failure::{Failure, Result};
use crate::input::{Order, Schema, same_name};
use crate::list;
use crate::output::Column;
use crate::row::{Cell, Key, Record};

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

    /// For asof: the column with a time or a number, as COL or as LEFT_COL=RIGHT_COL
    #[arg(long, value_name = "COL", required_if_eq("kind", "asof"))]
    time: Option<String>,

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
        if self.time.is_some() && self.kind != Kind::Asof {
            return Err(Failure::Usage("--time is for --kind asof".into()));
        }
        let keys = [0, 1].map(|side| list::items(&self.on).map(|item| name_on(side, item)).collect::<Vec<_>>());
        let schema = |side: usize| Schema {
            keys: keys[side].clone(),
            order: self.time.as_deref().map(|item| Order::Column(name_on(side, item))),
            keeps_all: true,
            ..Schema::default()
        };
        let inputs = Inputs::several(&self.run, vec![(vec![left], schema(0)), (vec![right], schema(1))])?;
        let shows_right = !matches!(self.kind, Kind::Semi | Kind::Anti);
        let right_columns = if shows_right { inputs.kept_columns(1) } else { &[] };
        let (columns, layout) = Layout::new(inputs.kept_columns(0), right_columns, &keys);

        let kind = self.kind.on_equal_keys();
        Ok(Job {
            inputs,
            report: Report { kind: ReportKind::Rows, keys: Vec::new(), columns },
            dataflow: Box::new(move |_, intake| {
                let [left, right] = ["left", "right"].map(|side| {
                    intake
                        .next_input(None)
                        .map(move |(key, (_, values))| (apart_if_null(key, side), values.cells.into_vec()))
                });
                let joined = match kind {
                    Some(kind) => left.join_as(kind, right),
                    None => as_of(left, right),
                };
                let layout = layout.clone();
                joined.map(move |(key, (left, right))| layout.record(&key, left, right))
            }),
        })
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
type Pair = (Option<Cells>, Option<Cells>);

/// The first cell of each row is its position.
fn as_of<'s>(left: Rows<'s, (Key, Cells)>, right: Rows<'s, (Key, Cells)>) -> Rows<'s, (Key, Pair)> {
    let positioned = |(key, mut cells): (Key, Cells)| (key, (cells.remove(0), cells));
    let joined = left.map(positioned).asof_join(right.map(positioned));
    joined.map(|(key, (_, (left, right)))| (key, (Some(left), right.map(|(_, cells)| cells))))
}

/// Where each output cell comes from.
#[derive(Clone)]
struct Layout {
    /// For each of the left's columns that is a key: which key, and which of the right's columns has it, if one does.
    /// That fills it in where there is only a right row.
    left: Vec<Option<(usize, Option<usize>)>>,
    /// The keys that are not columns of their own, such as paths into a JSON object.
    nested_keys: Vec<usize>,
    right: Vec<usize>,
}

impl Layout {
    fn new(left: &[String], right: &[String], [left_keys, right_keys]: &[Vec<String>; 2]) -> (Vec<Column>, Self) {
        let find = |names: &[String], name: &str| names.iter().position(|known| same_name(known, name));
        let layout = Self {
            left: left
                .iter()
                .map(|name| find(left_keys, name).map(|key| (key, find(right, &right_keys[key]))))
                .collect(),
            nested_keys: (0..left_keys.len()).filter(|&key| find(left, &left_keys[key]).is_none()).collect(),
            right: (0..right.len()).filter(|&index| find(right_keys, &right[index]).is_none()).collect(),
        };
        let mut names: Vec<_> =
            left.iter().chain(layout.nested_keys.iter().map(|&key| &left_keys[key])).cloned().collect();
        for &index in &layout.right {
            let mut name = right[index].clone();
            let is_taken =
                |name: &String| find(&names, name).is_some() || (*name != right[index] && find(right, name).is_some());
            while is_taken(&name) {
                name.insert_str(0, "right_");
            }
            names.push(name);
        }
        (names.iter().map(|name| Column::plain(name)).collect(), layout)
    }

    fn record(&self, key: &Key, left: Option<Cells>, right: Option<Cells>) -> Record {
        let key_cell = |index| key.cells().nth(index).unwrap_or(Cell::Null);
        let fill = |source: &Option<(usize, Option<usize>)>| match (*source, &right) {
            (Some((_, Some(column))), Some(right)) => right[column].clone(),
            (source, _) => source.map_or(Cell::Null, |(key, _)| key_cell(key)),
        };
        let mut cells = left.unwrap_or_else(|| self.left.iter().map(fill).collect());
        cells.extend(self.nested_keys.iter().copied().map(key_cell));
        cells.extend(self.right.iter().map(|&index| right.as_ref().map_or(Cell::Null, |right| right[index].clone())));
        Record { key: Key::default(), window: None, cells }
    }
}

//! `recant join`.

use std::slice;

use recant_plan::names::same_name;
use recant_plan::operators::{Asof, Join, JoinKind, Matching};
use recant_plan::{Error, Operator, Plan, Result, Source, list};

use super::args::RunArgs;
use super::ties::{TieArgs, add_ranks};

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
    pub fn run(&self) -> Result<()> {
        let [left, right] = &self.run.input.files[..] else {
            return Err(Error::Usage("join takes two files, LEFT and RIGHT; one of them may be -".into()));
        };
        if (!self.time.is_empty() || self.ties.is_given()) && self.kind != Kind::Asof {
            return Err(Error::Usage("--time and --ties are for --kind asof".into()));
        }
        let job = self.run.open(&[left, right].map(slice::from_ref), |is_old| self.plan(is_old))?;
        // A stored job has dropped those rows already, and its flags cannot change.
        if !job.began_in_version_1() {
            self.check_upsert(&job.plan().sources())?;
        }
        self.run.report(job)
    }

    fn plan(&self, began_in_version_1: bool) -> Result<Plan> {
        let mut sources =
            [("left", 0), ("right", 1)].map(|(name, side)| Source { keeps_all: true, ..self.run.side(name, side) });
        let keys = [0, 1].map(|side| sources[side].add_keys(&names_on(side, &self.on)));
        let matching = self.kind.on_equal_keys().map(Matching::Equal).unwrap_or_else(|| {
            let (times, kinds) = (
                [0, 1].map(|side| names_on(side, &self.time)),
                [recant_plan::Kind::PositionOrNull, recant_plan::Kind::Position],
            );
            let positions = [0, 1].map(|side| sources[side].add(&times[side][0], kinds[side].clone()));
            let ties = self.ties.rule(&self.run, began_in_version_1, &format!("--time {}", self.time.join(",")));
            Matching::Asof(Asof { positions, ranks: add_ranks(&mut sources[1], &times[1], &ties), ties })
        });
        Plan::new(
            Operator::Join(Join::new(keys, matching)),
            sources.into_iter().map(Plan::source).collect::<Result<_>>()?,
        )
    }

    /// A key that both inputs have is most often the identity of only one, and would leave the other one row a key.
    fn check_upsert(&self, sources: &[&Source]) -> Result<()> {
        let is_keyed_by_join = |side: usize| {
            let (keys, identity) = (names_on(side, &self.on), sources[side].identity());
            let is_key = |column: &String| keys.iter().any(|key| same_name(key, column));
            !identity.is_empty() && identity.iter().all(is_key) && !self.run.input.has_own_upsert(side)
        };
        if !(0..2).all(is_keyed_by_join) {
            return Ok(());
        }
        let columns = sources[1].identity().join(",");
        Err(Error::Run(format!(
            "--upsert {columns} is the join's key, so both inputs would keep only one row for each; give each its own \
             columns, as in --upsert left:id --upsert right:{columns}"
        )))
    }
}

/// One side's names in a list of `COL` or `LEFT=RIGHT`.
fn names_on(side: usize, flag: &[String]) -> Vec<String> {
    let name = |item: &str| list::column(item.split_once('=').map_or(item, |(left, right)| [left, right][side]).trim());
    list::items(flag).map(name).collect()
}

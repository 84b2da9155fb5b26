//! The flags that put rows in sequences, for `compare` and `repair`.

use recant_plan::operators::Ties;
use recant_plan::{Error, Kind, Result, Source, list};

use super::args::RunArgs;
use super::ties::{TieArgs, add_ranks};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct OrderArgs {
    /// The column with each row's position, a number or a time, and any further ones that order the rows at one
    /// position [default: the row number, from 0]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    order: Vec<String>,

    #[command(flatten)]
    ties: TieArgs,

    /// The columns that tell sequences apart, separated by commas [default: one sequence]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    key: Vec<String>,
}

impl OrderArgs {
    pub fn check(&self, run: &RunArgs) -> Result<()> {
        match self.order[..] {
            [] if run.retracts() => Err(Error::usage(
                "--diff and --upsert need --order, because a correction cannot name a row by its number",
            )),
            _ => Ok(()),
        }
    }

    pub fn ties(&self, run: &RunArgs, began_in_version_1: bool) -> Ties {
        match self.order[..] {
            [] => Ties::ByLine,
            _ => self.ties.rule(run, began_in_version_1, &format!("--order {}", self.order.join(","))),
        }
    }

    /// Adds the keys, and the position as this `kind`.
    pub fn add_place(&self, source: &mut Source, kind: Kind) -> (Vec<usize>, usize) {
        let keys = source.add_keys(&list::columns(&self.key));
        match list::columns(&self.order).first() {
            Some(column) => (keys, source.add(column, kind)),
            None => (keys, source.add("line", Kind::RowNumber)),
        }
    }

    pub fn add_ranks(&self, source: &mut Source, ties: &Ties) -> Vec<usize> {
        add_ranks(source, &list::columns(&self.order), ties)
    }
}

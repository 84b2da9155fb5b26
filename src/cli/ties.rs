//! Different rows at one position, in `compare` and in an as-of join.

use recant_plan::operators::Ties;
use recant_plan::{Kind, Source};

use super::args::RunArgs;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct TieArgs {
    /// How to order different rows at one position [default: by line; where lines have no order, a tie stops the run]
    #[arg(long, value_name = "RULE")]
    ties: Option<Named>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Named {
    /// By their cells, with numbers as numbers
    Value,
}

impl TieArgs {
    pub fn is_given(&self) -> bool {
        self.ties.is_some()
    }

    /// `flag` is the one that names the positions, with its value.
    pub fn rule(&self, run: &RunArgs, began_in_version_1: bool, flag: &str) -> Ties {
        match self.ties {
            Some(Named::Value) => Ties::ByValue,
            // No column can be added to a stored job.
            None if began_in_version_1 => Ties::ByValue,
            // A correction cannot name a row by its line, and the lines of two processes have no order.
            None if run.retracts() || run.state.is_some() || run.has_peers() => {
                Ties::Stop(format!("add a column that orders them, as in {flag},seq, or pass --ties value"))
            }
            None => Ties::ByLine,
        }
    }
}

/// Adds the columns that rank the rows at one position. `order` is the column of the positions, and any further ones.
pub fn add_ranks(source: &mut Source, order: &[String], ties: &Ties) -> Vec<usize> {
    let Some((_, further)) = order.split_first() else { return Vec::new() };
    let line = (*ties == Ties::ByLine).then_some(("line", Kind::RowNumber));
    further
        .iter()
        .map(|name| (name.as_str(), Kind::Rank))
        .chain(line)
        .map(|(name, kind)| source.add(name, kind))
        .collect()
}

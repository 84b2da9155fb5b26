//! Different rows at one position, in `compare` and in an as-of join.

use recant_formats::input::Kind;
use recant_formats::row::Key;

use super::args::RunArgs;
use super::intake::Rows;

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TieRule {
    ByLine,
    ByValue,
    /// As `ByValue`, but a tie that shows in the output stops the run.
    Stop,
}

/// The ties that show in a job's records, as (key, position).
pub struct Ties<'s> {
    pub places: Rows<'s, (Key, recant::Number)>,
    /// The flag that names the positions, with its value.
    pub flag: String,
}

impl TieArgs {
    pub fn is_given(&self) -> bool {
        self.ties.is_some()
    }

    pub fn rule(&self, run: &RunArgs) -> TieRule {
        match self.ties {
            Some(Named::Value) => TieRule::ByValue,
            // No column can be added to a stored job.
            None if run.began_in_version_1 => TieRule::ByValue,
            // A correction cannot name a row by its line, and the lines of two processes have no order.
            None if run.retracts() || run.state.is_some() || run.has_peers() => TieRule::Stop,
            None => TieRule::ByLine,
        }
    }
}

impl TieRule {
    /// The cells that rank the rows at one position. `order` is the column of the positions, and any further ones.
    pub fn ranks(self, order: &[String]) -> Vec<(String, Kind)> {
        let Some((first, further)) = order.split_first() else { return Vec::new() };
        let line = (self == Self::ByLine).then(|| (first.clone(), Kind::RowNumber));
        further.iter().map(|name| (name.clone(), Kind::Rank)).chain(line).collect()
    }
}

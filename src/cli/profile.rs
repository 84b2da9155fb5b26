//! `recant profile`.

use recant_plan::operators::{FieldPairs, Motifs, Profile};
use recant_plan::{DocumentPart, Kind, Operator, Plan, Result, Source, list};

use super::args::RunArgs;

pub const EXAMPLES: &str = "\
A path is $.a.b[*].c, and a CSV column is $.name. A terminal gets a summary; --output csv or jsonl has every figure.

Examples:
  recant profile events.jsonl --plot profile.svg
  recant profile requests.csv --epoch epoch --diff diff --emit changes
  recant profile events.jsonl --pairs";

#[derive(clap::Args)]
pub struct ProfileArgs {
    /// How many of the most common values, or of the strongest associations, to list
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(..=1000))]
    top: u16,

    /// The percentiles of each path's numbers, separated by commas
    #[arg(long, value_name = "LIST", default_value = "1,25,75,99")]
    percentiles: Vec<String>,

    /// Keep sketches of about 1 MB at most for each path, and report how far off their figures can be
    #[arg(long)]
    approximate: bool,

    /// With --approximate, also list the most common values. They depend on how the rows are divided into logical times
    #[arg(long, requires = "approximate", conflicts_with_all = ["diff", "upsert"])]
    append_only: bool,

    /// Measure how much each field tells of each other one, in place of the figures of each path
    #[arg(long, conflicts_with_all = ["approximate", "percentiles"])]
    pairs: bool,

    /// With --pairs, how many of the most common fields to pair, from 2 to 256
    #[arg(long, value_name = "N", default_value_t = 32, requires = "pairs")]
    max_fields: usize,

    /// Find the arrays and objects that repeat, and the objects with nearly the same keys and types
    #[arg(long, conflicts_with_all = ["approximate", "percentiles", "top", "pairs", "plot"])]
    motifs: bool,

    /// With --motifs, the least share of their keys and types that such objects have in common, from 0.05 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.8, requires = "motifs", allow_negative_numbers = true)]
    threshold: f64,

    #[command(flatten)]
    pub run: RunArgs,
}

impl ProfileArgs {
    pub fn run(&self) -> Result<()> {
        let (document, top) = (0, self.top.into());
        let operator = if self.motifs {
            Operator::Motifs(Motifs { document, threshold: self.threshold })
        } else if self.pairs {
            Operator::FieldPairs(FieldPairs { document, top, max_fields: self.max_fields })
        } else {
            let percentiles = list::items(&self.percentiles).map(str::to_owned).collect();
            Operator::Profile(Profile { document, top, percentiles, is_approximate: self.approximate })
        };
        let source = Source { is_append_only: self.append_only, ..self.run.source() };
        let source = source.column("document", Kind::Document(DocumentPart::Whole));
        self.run.run(|_| Plan::source(source.clone())?.then(operator.clone()))
    }
}

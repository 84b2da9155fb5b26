//! `recant similar`.

use recant_plan::operators::{Features, Similar};
use recant_plan::{DocumentPart, Error, Kind, Operator, Plan, Result, list};

use super::args::RunArgs;

pub const EXAMPLES: &str = "\
The similarity of two documents is the share of their features that both have. A cluster is all that a chain of \
near-duplicates connects, and is named by its least id.

Examples:
  recant similar products.jsonl --id sku
  recant similar products.jsonl --id sku --value details --threshold 0.6 --pairs
  recant similar customers.csv --id id --upsert id --emit changes";

#[derive(clap::Args)]
pub struct SimilarArgs {
    /// The column that names each document, and is not compared [default: the row number, from 0]
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    /// Compare only this column, and leave out the rows where it is null [default: the whole row]
    #[arg(long, value_name = "COL")]
    value: Option<String>,

    /// The least similarity of near-duplicates, from 0.05 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.8, allow_negative_numbers = true)]
    threshold: f64,

    /// What is compared
    #[arg(long, value_name = "WHAT", default_value = "values")]
    features: FeatureKind,

    /// Print each pair of near-duplicates with its similarity, in place of the clusters
    #[arg(long)]
    pairs: bool,

    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FeatureKind {
    /// Each plain value with its path
    Values,
    /// The paths alone
    Paths,
}

impl SimilarArgs {
    pub fn run(&self) -> Result<()> {
        if self.id.is_none() && self.run.retracts() {
            return Err(Error::Usage(
                "--diff and --upsert need --id, because a correction cannot name a row by its number".into(),
            ));
        }
        self.run.run(|_| self.plan())
    }

    fn plan(&self) -> Result<Plan> {
        let [id, value] = [&self.id, &self.value].map(|name| name.as_deref().map(list::column));
        let part = value.clone().map(DocumentPart::Only).or(id.clone().map(DocumentPart::Without)).unwrap_or_default();
        let mut source = self.run.source();
        source.required.extend(value);
        let number = id.is_none().then(|| source.add("line", Kind::RowNumber));
        let document = source.add("document", Kind::Document(part));
        let id = id.map(|id| source.add(&id, Kind::Id)).or(number).expect("there is an id or a number");
        let features = match self.features {
            FeatureKind::Values => Features::Values,
            FeatureKind::Paths => Features::Paths,
        };
        let similar = Similar { document, id, threshold: self.threshold, features, lists_pairs: self.pairs };
        Plan::source(source)?.then(Operator::Similar(similar))
    }
}

//! `recant similar`.

use recant::Change;
use recant::document::{Document, JsonType};
use recant::prelude::*;
use recant::similar::{Features, Similarity};
use recant_formats::input::{Kind, Order, Schema, TimeStyle};
use recant_formats::list;
use recant_formats::output::Column;
use recant_formats::row::{Cell, Key, Record};

use super::args::RunArgs;
use super::documents::{Documents, split};
use super::drive::{Launch, Results, Sink};
use super::inputs::Inputs;
use super::intake::{Intake, Rows};
use super::job::{Job, Report, ReportKind};
use crate::failure::{Failure, Result};

pub const EXAMPLES: &str = "\
The similarity of two documents is the share of their features that both have. A cluster is all that a chain of \
near-duplicates connects, and is named by its least id.

Examples:
  recant similar products.jsonl --id sku
  recant similar products.jsonl --id sku --value details --threshold 0.6 --pairs
  recant similar customers.csv --id id --upsert id --emit changes";

/// About what 3,000 documents that are all alike have.
const MOST_PAIRS: u64 = 5_000_000;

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

impl FeatureKind {
    fn of(self, document: &Document) -> Features {
        match self {
            Self::Values => Features::values(document.root()),
            Self::Paths => Features::paths(document.root()),
        }
    }
}

impl SimilarArgs {
    pub fn run(mut self) -> Result<()> {
        let launch = Launch::new(&mut self.run)?;
        let open = |report: &_| Results::open(report, &self.run, self.run.purpose()).map(UntilOverflow);
        launch.run_into(self.job()?, &self.run, open)
    }

    fn job(&self) -> Result<Job> {
        if self.id.is_none() && self.run.retracts() {
            return Err(Failure::Usage(
                "--diff and --upsert need --id, because a correction cannot name a row by its number".into(),
            ));
        }
        if self.id.is_none() && self.run.has_peers() {
            return Err(Failure::Usage("--peers needs --id, because each process numbers its own rows".into()));
        }
        let (similarity, pairs) = (Similarity::new(self.threshold)?, self.pairs);
        let [id, value] = [&self.id, &self.value].map(|name| name.as_deref().map(list::column));
        let reading = Reading { whole: Documents::new(&self.run), id, value, features: self.features };
        let columns: &[_] = if pairs { &["a", "b", "similarity"] } else { &["id", "cluster"] };
        let columns = columns.iter().copied().map(Column::plain).collect();
        Ok(Job {
            inputs: Inputs::single(&self.run, reading.schema(), false)?,
            report: Report { kind: ReportKind::Rows, keys: Vec::new(), columns },
            dataflow: Box::new(move |_, intake| {
                let sets = reading.sets(intake);
                let rows = if pairs {
                    let found = sets.similar_pairs_up_to(similarity, MOST_PAIRS);
                    let overflows = found.overflows.map(|id| vec![id]);
                    found.pairs.map(|(a, b, similarity)| vec![a, b, Cell::Number(similarity)]).concat(overflows)
                } else {
                    sets.clusters(similarity).map(|(id, cluster)| vec![id, cluster])
                };
                rows.map(|cells| Record { key: Key::default(), window: None, cells })
            }),
        })
    }
}

/// How a record becomes an id and a set.
struct Reading {
    whole: Documents,
    id: Option<String>,
    value: Option<String>,
    features: FeatureKind,
}

impl Reading {
    /// The value is named only so that the reader can tell when no row has it.
    fn schema(&self) -> Schema {
        let id = self.id.iter().map(|id| (id.clone(), Kind::Id));
        let values = id.chain(self.value.iter().map(|value| (value.clone(), Kind::Key))).collect();
        Schema { order: self.id.is_none().then_some(Order::RowNumber), document: true, values, ..Schema::default() }
    }

    fn sets<'s>(&self, intake: &mut Intake<'s>) -> Rows<'s, (Cell, Features)> {
        match (&self.value, &self.id) {
            (Some(value), _) => self.whole.clone().only(value),
            (None, Some(id)) => self.whole.clone().without(id),
            (None, None) => self.whole.clone(),
        }
        .parse(intake);
        let (id, features) = (self.id.clone(), self.features);
        intake.refine(move |mut row| {
            // The id and the document stay, in either order.
            row.1.1.cells.truncate(2);
            match &id {
                Some(id) if row.1.1.cells.contains(&Cell::Null) => {
                    Err(format!("column {id:?} is empty, but every row needs an id; fill it in, or leave out --id"))
                }
                _ => Ok(row),
            }
        });
        intake.next_input(None).flat_map(move |row| {
            let (document, (_, (_, mut rest))) = split(row)?;
            let id = rest.cells.pop()?;
            (document.root().json_type() != JsonType::Null).then(|| (id, features.of(&document)))
        })
    }
}

/// A record of one cell says that there are too many pairs. Its id depends on the workers, so it is not shown.
struct UntilOverflow(Results);

impl Sink for UntilOverflow {
    fn take(&mut self, epoch: i64, changes: Vec<Change<Record>>, style: TimeStyle) -> Result<()> {
        if changes.iter().any(|change| change.payload.cells.len() == 1) {
            return Err(Failure::Run(format!(
                "one group of near-duplicates has over {MOST_PAIRS} pairs; leave out --pairs to list it as a cluster"
            )));
        }
        self.0.take(epoch, changes, style)
    }

    /// A logical time that overflows is never saved.
    fn recover(&mut self, rows: Vec<Change<Record>>) -> Result<()> {
        self.0.recover(rows)
    }

    fn finish(self, style: TimeStyle) -> Result<Vec<String>> {
        self.0.finish(style)
    }
}

//! `recant profile`.

mod cells;
mod chart;
mod motifs;
mod pairs;
mod paths;
mod view;

use recant::document::Document;
use recant::prelude::*;
use recant::similar::Similarity;
use recant::{Flow, Quantile};

pub use chart::draw;
pub use view::view;

use super::args::RunArgs;
use super::documents::Documents;
use super::inputs::Inputs;
use super::intake::Rows;
use super::job::{Job, Report, remark};
use crate::failure::{Failure, Result};
use recant_formats::input::Schema;
use recant_formats::list;
use recant_formats::row::{Key, Record};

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
    pub fn job(&self) -> Result<Job> {
        if self.motifs {
            let similarity = Similarity::new(self.threshold)?;
            return self.job_of(motifs::report(), move |_, documents| motifs::records(documents, similarity));
        }
        if self.pairs { self.of_pairs() } else { self.of_paths() }
    }

    fn of_paths(&self) -> Result<Job> {
        let percentiles: Vec<_> = list::items(&self.percentiles).collect();
        let quantiles = percentiles.iter().map(|text| quantile(text)).collect::<Result<Vec<_>>>()?;
        let profiler = match (self.approximate, self.append_only) {
            (false, _) => Profiler::exact(),
            (true, false) => Profiler::approximate(),
            (true, true) => Profiler::approximate_append_only(),
        };
        let (profiler, is_live) = (profiler.top(self.top.into())?.quantiles(quantiles), self.run.is_live());
        let report = paths::report(self.approximate, &percentiles);
        let width = report.columns.len();
        self.job_of(report, move |flow, documents| {
            let profiled = match is_live {
                true => documents.profile(profiler.clone()),
                false => documents.profile_final(profiler.clone(), &flow.end_of_input()),
            };
            profiled.results.map(move |(path, profile)| paths::record(&path, &profile, width))
        })
    }

    fn of_pairs(&self) -> Result<Job> {
        let (most, is_live) = (self.max_fields, self.run.is_live());
        let settings = FieldPairs::default().max_fields(most)?.top(self.top.into());
        self.job_of(pairs::report(), move |flow, documents| {
            let paired = match is_live {
                true => documents.field_pairs(settings.clone()),
                false => documents.field_pairs_final(settings.clone(), &flow.end_of_input()),
            };
            let remarks = paired.left_out.map(move |others| {
                let all = most + others;
                remark(
                    Key::default(),
                    &format!("paired the {most} most common of {all} fields; --max-fields sets that"),
                )
            });
            paired.results.map(pairs::record).concat(remarks)
        })
    }

    fn job_of(
        &self,
        report: Report,
        build: impl for<'s> Fn(&mut Flow<'s>, Rows<'s, Document>) -> Rows<'s, Record> + Send + Sync + 'static,
    ) -> Result<Job> {
        let (documents, append_only) = (Documents::new(&self.run), self.append_only);
        Ok(Job {
            report,
            inputs: Inputs::single(&self.run, Schema { document: true, ..Schema::default() }, append_only)?,
            dataflow: Box::new(move |flow, intake| {
                if append_only {
                    intake.append_only();
                }
                build(flow, documents.next_input(intake).map(|row| row.0))
            }),
        })
    }
}

/// Dividing by 100 would give another float than the decimal that was written.
fn quantile(percentile: &str) -> Result<Quantile> {
    let quantile = format!("{percentile}e-2").parse().ok().and_then(|fraction| Quantile::new(fraction).ok());
    quantile.ok_or_else(|| Failure::Usage(format!("--percentiles: {percentile:?} is not a number from 0 to 100")))
}

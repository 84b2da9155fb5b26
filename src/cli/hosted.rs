//! A job of `window` or `group` whose rows come from a caller, and whose results go back to it.

use std::sync::Arc;

use clap::{FromArgMatches, Subcommand};
use recant::differential_dataflow::collection::concatenate;
use recant::{Flow, Watermark};

use super::Command;
use super::args::OnError;
pub use super::args::idle_time;
use super::intake::{Admission, Intake};
pub use super::intake::{Finding, Rows, add_weight, fits};
use super::job::Aggregation;
pub use super::journals::Sources;
use super::journals::{Journals, StoredInput};
use crate::failure::{Failure, Result};
use recant_formats::input::{BatchReader, Clock, Outline, Upgrade};
use recant_formats::row::{Origin, Record};

pub struct Hosted {
    pub aggregation: Aggregation,
    pub reader: BatchReader,
    pub clock: Clock,
    pub skips_bad_rows: bool,
    admission: Admission,
    stored: StoredInput,
}

pub struct Outputs<'s> {
    pub results: Rows<'s, Record>,
    pub closed: Rows<'s, Record>,
    /// Each level that the watermark rises to, once for each worker.
    pub levels: Rows<'s, i64>,
    pub findings: Rows<'s, (Origin, Finding)>,
}

impl Hosted {
    /// `words` are a command line after the program's name, with no files.
    pub fn parse(words: impl IntoIterator<Item = String>) -> Result<Self> {
        let program = Command::augment_subcommands(clap::Command::new("recant").no_binary_name(true));
        let matches = program.try_get_matches_from(words.into_iter().chain(["--emit=changes".into()]));
        let (aggregation, run) = match matches.and_then(|matches| Command::from_arg_matches(&matches)) {
            Ok(Command::Window(args)) => (args.aggregation()?, args.run),
            Ok(Command::Group(args)) => (args.aggregation()?, args.run),
            Ok(_) => return Err(Failure::Usage("only window and group can be hosted".into())),
            Err(error) => return Err(Failure::Usage(without_usage(&error))),
        };
        aggregation.report.all_columns(true)?;
        let reader = BatchReader::new("rows", run.input.clone(), aggregation.schema.clone())?;
        let admission = Admission::new(&run, &Outline::of_flags(&run.input), reader.has_events());
        let stored =
            StoredInput { upgrade: Arc::new(Upgrade::new(&run.input, &aggregation.schema)?), is_snapshot: false };
        let skips_bad_rows = run.on_error == OnError::Skip;
        Ok(Self { aggregation, reader, clock: run.input.clock()?, skips_bad_rows, admission, stored })
    }

    /// The dataflow, with the journals of `--state`. They keep closed windows for `retention` behind the watermark.
    pub fn build<'s>(
        &self,
        flow: &mut Flow<'s>,
        rows: Rows<'s>,
        sources: Sources<'s>,
        retention: Option<i64>,
    ) -> Outputs<'s> {
        let journals = Journals::new(flow, std::slice::from_ref(&self.stored), 1);
        let mut intake = Intake::new(vec![(rows, self.admission)], Vec::new(), Some(journals));
        intake.follow(sources);
        let results = (self.aggregation.dataflow)(flow, &mut intake);
        if let (Some(journals), Some(watermark), Some(retention)) = (&intake.journals, &intake.following, retention) {
            journals.forget_closed(watermark, retention);
        }
        Outputs {
            results,
            closed: concatenate(flow.scope(), intake.closed.take()),
            levels: concatenate(flow.scope(), intake.following.as_ref().map(Watermark::levels)),
            findings: concatenate(flow.scope(), intake.into_findings()),
        }
    }
}

/// clap's first paragraph, on one line.
fn without_usage(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    lines.map(str::trim).collect::<Vec<_>>().join(" ")
}

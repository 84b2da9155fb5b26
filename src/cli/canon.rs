//! `recant canon`.

use std::io::Write;

use crate::canon::Arrays;
use recant_connectors::Sink;
use recant_formats::input::InputFormat;
use recant_formats::output::{Destination, Format, Purpose, visible};
use recant_plan::{Cell, Error, Kind, Plan, Result, RowList, TimeStyle};

use super::args::RunArgs;

pub const EXAMPLES: &str = "\
It prints one line for each document, in their order. Standard input is JSON Lines. With --diff, --upsert, --state, \
--peers or --emit changes it prints a sorted table, as other commands do.

Examples:
  recant canon order.json
  recant canon events.jsonl --nfc --arrays set --hash | sort | uniq -d";

#[derive(clap::Args)]
#[command(mut_arg("input", |input| input.help("The format of the input [default: by extension; jsonl for standard input]")))]
pub struct CanonArgs {
    /// Put keys and strings in Unicode's Normalization Form C first
    #[arg(long)]
    nfc: bool,

    /// What matters about an array's elements
    #[arg(long, value_name = "POLICY", default_value = "preserve")]
    arrays: ArrayPolicy,

    /// Print the BLAKE3 of the text, in place of the text
    #[arg(long)]
    hash: bool,

    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ArrayPolicy {
    /// Their order, as in RFC 8785
    Preserve,
    /// Only which occur: sort them, and drop repeats
    Set,
    /// How often each occurs: sort them
    Multiset,
}

impl CanonArgs {
    pub fn run(mut self) -> Result<()> {
        let (input, output) = (&mut self.run.input, &self.run.output);
        // Nothing is counted, so a retraction or a change event is a document like any other.
        input.no_diff = input.diff.is_none();
        if input.files.iter().all(|file| file == "-") {
            input.input.get_or_insert(InputFormat::Jsonl);
        }
        // Canonical text is JSON Lines as it is.
        let is_text = !matches!(output.options().choose_format(false), Format::Parquet | Format::Arrow);
        let is_bare = is_text
            && output.format.is_none_or(|format| format == Format::Jsonl && !self.hash)
            && output.plot.is_none();
        let has_one_order = !self.run.retracts() && !self.run.has_peers() && self.run.state.is_none();
        if !is_bare || !has_one_order || self.run.is_live() {
            return self.run.run(|_| self.plan(false));
        }
        let job = self.run.open(&[&self.run.input.files], |_| self.plan(true))?;
        job.run(|_, _| Ok(Lines(Destination::open(output.file.as_deref(), Purpose::Result)?)))
    }

    /// A row that `is_numbered` has its number before its line.
    fn plan(&self, is_numbered: bool) -> Result<Plan> {
        let arrays = match self.arrays {
            ArrayPolicy::Preserve => Arrays::Preserve,
            ArrayPolicy::Set => Arrays::Set,
            ArrayPolicy::Multiset => Arrays::Multiset,
        };
        let source = if is_numbered { self.run.source().column("line", Kind::RowNumber) } else { self.run.source() };
        let kind = Kind::Canonical { nfc: self.nfc, arrays, is_hashed: self.hash };
        Plan::source(source.column(if self.hash { "hash" } else { "document" }, kind))
    }
}

/// Writes each round's lines as they come, so that memory does not grow with the input. Their positions sort them.
struct Lines(Destination);

impl Sink for Lines {
    fn take(&mut self, _: i64, changes: RowList, _: TimeStyle) -> Result<()> {
        for cell in changes.iter().map(|(row, _)| row.cells().last()) {
            let line = match &cell {
                Some(Cell::Json(text)) if self.0.is_terminal() => visible(text),
                Some(Cell::Json(text)) => (&**text).into(),
                Some(Cell::Text(hash)) => hash.as_str().into(),
                _ => continue,
            };
            writeln!(self.0, "{line}").map_err(|error| Error::io(self.0.name(), error))?;
        }
        Ok(())
    }

    fn finish(self, _: TimeStyle) -> Result<Vec<String>> {
        self.0.finish()?;
        Ok(Vec::new())
    }
}

//! `recant canon`.

use std::io::Write;

use recant::Change;
use recant::canon::{Arrays, Canon};
use recant::document::Document;
use recant_formats::input::{InputFormat, Order, Schema, TimeStyle};
use recant_formats::output::{Column, Destination, Format, Purpose, visible};
use recant_formats::row::{Cell, Key, Record};

use super::args::RunArgs;
use super::documents::Documents;
use super::drive::{Launch, Sink};
use super::inputs::Inputs;
use super::job::{Job, Report, ReportKind};
use crate::failure::{Failure, Result};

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
        let launch = Launch::new(&mut self.run)?;
        let (input, output) = (&mut self.run.input, &self.run.output);
        // Nothing is counted, so a retraction or a change event is a document like any other.
        input.no_diff = true;
        if input.files.iter().all(|file| file == "-") {
            input.input.get_or_insert(InputFormat::Jsonl);
        }
        // Canonical text is JSON Lines as it is.
        let is_bare = output.format.is_none_or(|format| format == Format::Jsonl && !self.hash) && output.plot.is_none();
        let has_one_order = !self.run.retracts() && !self.run.has_peers() && self.run.state.is_none();
        if !is_bare || !has_one_order || self.run.is_live() {
            return launch.run(self.job(None)?, &self.run);
        }
        let job = self.job(Some(Order::RowNumber))?;
        launch.run_into(job, &self.run, |_| Ok(Lines(Destination::open(output.file.as_deref(), Purpose::Result)?)))
    }

    /// Its records have the position, if there is an `order`, and then the line.
    fn job(&self, order: Option<Order>) -> Result<Job> {
        let canon = Canon::default().nfc(self.nfc).arrays(match self.arrays {
            ArrayPolicy::Preserve => Arrays::Preserve,
            ArrayPolicy::Set => Arrays::Set,
            ArrayPolicy::Multiset => Arrays::Multiset,
        });
        let (documents, hash) = (Documents::new(&self.run), self.hash);
        let columns = vec![Column::plain(if hash { "hash" } else { "document" })];
        Ok(Job {
            inputs: Inputs::single(&self.run, Schema { order, document: true, ..Schema::default() }, false)?,
            report: Report { kind: ReportKind::Rows, keys: Vec::new(), columns },
            dataflow: Box::new(move |_, intake| {
                documents.parse(intake);
                intake.refine(move |mut row| {
                    if let Some(cell) = row.1.1.cells.last_mut()
                        && let Cell::Document(document) = cell
                    {
                        *cell = line(document, canon, hash).map_err(|error| error.to_string())?;
                    }
                    Ok(row)
                });
                let cells = intake.next_input(None).map(|(_, (_, values))| values.cells.into_vec());
                cells.map(|cells| Record { key: Key::default(), window: None, cells })
            }),
        })
    }
}

fn line(document: &Document, canon: Canon, hash: bool) -> recant::Result<Cell> {
    Ok(match hash {
        true => Cell::Text(canon.fingerprint(document.root())?.to_string().into()),
        false => Cell::Json(canon.text(document.root())?.into()),
    })
}

/// Writes each round's lines as they come, so that memory does not grow with the input. Their positions sort them.
struct Lines(Destination);

impl Sink for Lines {
    fn take(&mut self, _: i64, changes: Vec<Change<Record>>, _: TimeStyle) -> Result<()> {
        for change in &changes {
            let line = match change.payload.cells.last() {
                Some(Cell::Json(text)) if self.0.is_terminal() => visible(text),
                Some(Cell::Json(text)) => (&**text).into(),
                Some(Cell::Text(hash)) => hash.as_str().into(),
                _ => continue,
            };
            writeln!(self.0, "{line}").map_err(|error| Failure::io(self.0.name(), error))?;
        }
        Ok(())
    }

    fn finish(self, _: TimeStyle) -> Result<Vec<String>> {
        self.0.finish()?;
        Ok(Vec::new())
    }
}

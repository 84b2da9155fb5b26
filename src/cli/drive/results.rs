//! From a job's changes to what `--emit` and `--plot` ask for.

use recant::Change;
use recant::differential_dataflow::consolidation::consolidate;

use crate::cli::args::{Emit, RunArgs};
use crate::cli::job::Job;
use crate::failure::{Failure, Result};
use crate::input::{Clock, TimeStyle};
use crate::output::{Chart, Column, Destination, Purpose, Role, Writer};
use crate::row::{Cell, Record};

pub struct Results {
    emit: Emit,
    clock: Clock,
    writer: Writer,
    plot: Option<Plot>,
    /// The whole result, if it is to be printed or drawn. The first `consolidated` rows are sorted and distinct.
    kept: Vec<(Record, isize)>,
    consolidated: usize,
    cells: Vec<Cell>,
    /// The first key written that starts or ends with a space, which is seldom meant.
    padded_key: Option<String>,
}

struct Plot {
    destination: Destination,
    measures: Vec<String>,
    over_time: bool,
}

impl Results {
    pub fn open(job: &Job, args: &RunArgs, purpose: Purpose) -> Result<Self> {
        let plot =
            args.output.plot.as_deref().map(|path| Destination::open(Some(path), Purpose::Result)).transpose()?;
        let measures = job.measures.iter().map(|column| column.name.clone()).collect();
        Ok(Self {
            emit: args.emit,
            clock: args.input.clock()?,
            writer: Writer::open(&args.output, columns(job, args.emit)?, purpose)?,
            plot: plot.map(|destination| Plot { destination, measures, over_time: job.window_times.is_some() }),
            kept: Vec::new(),
            consolidated: 0,
            cells: Vec::new(),
            padded_key: None,
        })
    }

    /// Takes one logical time's changes.
    pub fn take(&mut self, epoch: i64, changes: Vec<Change<Record>>, style: TimeStyle) -> Result<()> {
        if self.emit != Emit::Result {
            for change in &changes {
                let lead = [epoch, change.diff as i64];
                self.write(if self.emit == Emit::Changes { &lead } else { &[] }, &change.payload, style)?;
            }
            self.writer.flush()?;
        }
        if self.emit == Emit::Result || self.plot.is_some() {
            self.kept.extend(changes.into_iter().map(|change| (change.payload, change.diff)));
            if self.kept.len() > 2 * self.consolidated {
                consolidate(&mut self.kept);
                self.consolidated = self.kept.len();
            }
        }
        Ok(())
    }

    /// Completes the output, and returns notes for standard error.
    pub fn finish(mut self, style: TimeStyle) -> Result<Vec<String>> {
        let mut records = std::mem::take(&mut self.kept);
        consolidate(&mut records);
        if let Some(plot) = self.plot.take() {
            plot.draw(&records, self.clock.clone(), style)?;
        }
        if self.emit == Emit::Result {
            records.iter().try_for_each(|(record, _)| self.write(&[], record, style))?;
        }
        let mut notes = self.writer.finish()?;
        notes.extend(
            self.padded_key.map(|key| format!("the key {key:?} has outer spaces, so it is a group of its own")),
        );
        Ok(notes)
    }

    fn write(&mut self, lead: &[i64], record: &Record, style: TimeStyle) -> Result<()> {
        let bounds = record.window.iter().flat_map(|window| [window.start, window.end]);
        self.cells.clear();
        self.cells.extend(lead.iter().map(|&number| Cell::Number(number.into())));
        self.cells.extend(record.key.cells());
        if self.padded_key.is_none() {
            self.padded_key = self.cells.iter().find_map(|cell| match cell {
                Cell::Text(text) if text.trim().len() < text.len() => Some(text.to_string()),
                _ => None,
            });
        }
        self.cells.extend(bounds.map(|time| self.clock.cell(time, style)));
        self.cells.extend_from_slice(&record.cells);
        self.writer.row(&self.cells)
    }
}

impl Plot {
    fn draw(self, records: &[(Record, isize)], clock: Clock, style: TimeStyle) -> Result<()> {
        let label = move |time| match clock.cell(time, style) {
            Cell::Text(text) => text.into(),
            _ => time.to_string(),
        };
        let mut chart = if self.over_time {
            Chart::over_time(self.measures, Box::new(label))
        } else {
            Chart::by_group(self.measures)
        };
        for (record, _) in records {
            let series: Vec<_> = record.key.cells().collect();
            chart.add(&series, record.window.map_or(0, |window| window.start), &record.cells);
        }
        chart.write(self.destination)
    }
}

fn columns(job: &Job, emit: Emit) -> Result<Vec<Column>> {
    let lead = ["epoch", "diff"].into_iter().filter(|_| emit == Emit::Changes);
    let bounds = ["window_start", "window_end"].into_iter().filter(|_| job.window_times.is_some());
    let names = lead.chain(job.schema.keys.iter().map(String::as_str)).chain(bounds);
    let plain = names.map(|name| Column { name: name.to_owned(), role: Role::Plain });
    let columns: Vec<_> = plain.chain(job.measures.iter().cloned()).collect();
    match columns.iter().enumerate().find(|&(index, column)| columns[..index].iter().any(|c| c.name == column.name)) {
        Some((_, twice)) => Err(Failure::Usage(format!("the output would have two columns named {:?}", twice.name))),
        None => Ok(columns),
    }
}

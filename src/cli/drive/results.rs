//! From a job's changes to what `--emit` and `--plot` ask for.

use recant::Change;
use recant::differential_dataflow::consolidation::consolidate;

use crate::cli::args::{Emit, RunArgs};
use crate::cli::job::Job;
use crate::failure::{Failure, Result};
use crate::input::{Clock, TimeStyle};
use crate::output::{Chart, Column, Destination, Entry, Exporter, Purpose, Role, Shape, Writer};
use crate::row::{Cell, Record};

pub struct Results {
    emit: Emit,
    clock: Clock,
    outlet: Outlet,
    plot: Option<Plot>,
    /// The whole result, if it is to be printed or drawn. The first `consolidated` rows are sorted and distinct.
    kept: Vec<(Record, isize)>,
    consolidated: usize,
    cells: Vec<Cell>,
    /// The first key written that starts or ends with a space, which is seldom meant.
    padded_key: Option<String>,
}

enum Outlet {
    Rows(Writer),
    Records(Exporter),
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
            outlet: Outlet::open(job, args, purpose)?,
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
                let lead = (self.emit == Emit::Changes).then_some([epoch, change.diff as i64]);
                self.write(lead, &change.payload, style)?;
            }
            self.outlet.flush()?;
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
            records.iter().try_for_each(|(record, _)| self.write(None, record, style))?;
        }
        let mut notes = self.outlet.finish()?;
        notes.extend(
            self.padded_key.map(|key| format!("the key {key:?} has outer spaces, so it is a group of its own")),
        );
        Ok(notes)
    }

    fn write(&mut self, change: Option<[i64; 2]>, record: &Record, style: TimeStyle) -> Result<()> {
        self.cells.clear();
        self.cells.extend(change.into_iter().flatten().map(|number| Cell::Number(number.into())));
        self.cells.extend(record.key.cells());
        if self.padded_key.is_none() {
            self.padded_key = self.cells.iter().find_map(|cell| match cell {
                Cell::Text(text) if text.trim().len() < text.len() => Some(text.to_string()),
                _ => None,
            });
        }
        match &mut self.outlet {
            Outlet::Rows(writer) => {
                let bounds = record.window.iter().flat_map(|window| [window.start, window.end]);
                self.cells.extend(bounds.map(|time| self.clock.cell(time, style)));
                self.cells.extend_from_slice(&record.cells);
                writer.row(&self.cells)
            }
            Outlet::Records(exporter) => exporter.write(Entry { record, change, style }),
        }
    }
}

impl Outlet {
    fn open(job: &Job, args: &RunArgs, purpose: Purpose) -> Result<Self> {
        let columns = columns(job, args.emit)?;
        let shape = Shape {
            keys: job.schema.keys.clone(),
            measures: job.measures.clone(),
            clock: args.input.clock()?,
            is_change_log: args.emit == Emit::Changes,
        };
        Ok(match Exporter::open(&args.output, shape, purpose)? {
            Some(exporter) => Self::Records(exporter),
            None => Self::Rows(Writer::open(&args.output, columns, purpose)?),
        })
    }

    fn flush(&mut self) -> Result<()> {
        match self {
            Self::Rows(writer) => writer.flush(),
            Self::Records(exporter) => exporter.flush(),
        }
    }

    fn finish(self) -> Result<Vec<String>> {
        match self {
            Self::Rows(writer) => writer.finish(),
            Self::Records(exporter) => exporter.finish(),
        }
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

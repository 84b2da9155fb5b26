//! From a job's changes to what `--emit` and `--plot` ask for.

use recant::Change;
use recant::differential_dataflow::consolidation::consolidate;
use recant_formats::input::{Clock, TimeStyle};
use recant_formats::output::{Entry, Exporter, Format, Purpose, Role, Shape, WriteOptions, Writer};
use recant_formats::row::{Cell, Record};

use super::Sink;
use super::plot::Plot;
use super::remarks::Remarks;
use crate::cli::args::{Emit, RunArgs};
use crate::cli::job::{Report, ReportKind};
use crate::cli::profile;
use crate::failure::{Failure, Result};

const MOST_REPEATS: i128 = 1_000_000;

pub struct Results {
    kind: ReportKind,
    emit: Emit,
    clock: Clock,
    outlet: Outlet,
    plot: Option<Plot>,
    remarks: Remarks,
    /// How many of a window's two ends are columns.
    bounds: usize,
    roles: Vec<Role>,
    /// The whole result, if it is to be printed or drawn. The first `consolidated` rows are sorted and distinct.
    kept: Vec<(Record, i128)>,
    consolidated: usize,
    cells: Vec<Cell>,
}

enum Outlet {
    Rows(Writer),
    Records(Exporter),
}

impl Results {
    pub fn open(report: &Report, args: &RunArgs, purpose: Purpose) -> Result<Self> {
        if args.emit == Emit::Closed && !matches!(report.kind, ReportKind::Windows { .. }) {
            return Err(Failure::Usage("--emit closed is for windows; use result or changes".into()));
        }
        Ok(Self {
            kind: report.kind.clone(),
            emit: args.emit,
            clock: args.input.clock()?,
            outlet: Outlet::open(report, args, purpose)?,
            plot: args.output.plot.as_deref().map(|path| Plot::open(path, report)).transpose()?,
            remarks: Remarks::of(report),
            bounds: report.kind.bounds().len(),
            roles: report.columns.iter().map(|column| column.role).collect(),
            kept: Vec::new(),
            consolidated: 0,
            cells: Vec::new(),
        })
    }

    /// Says whether the result had a view of its own, in place of the table.
    fn show_view(&mut self, records: &[(Record, i128)]) -> Result<bool> {
        let Outlet::Rows(writer) = &mut self.outlet else { return Ok(false) };
        Ok(writer.replace_table(|| profile::view(&self.kind, records.iter().map(|(record, _)| record)))?)
    }

    fn keep(&mut self, changes: Vec<Change<Record>>) {
        if self.emit == Emit::Result || self.plot.is_some() {
            self.kept.extend(changes.into_iter().map(|change| (change.payload, change.diff as i128)));
            if self.kept.len() > 2 * self.consolidated {
                consolidate(&mut self.kept);
                self.consolidated = self.kept.len();
            }
        }
    }

    fn write(&mut self, change: Option<[i64; 2]>, record: &Record, style: TimeStyle) -> Result<()> {
        self.cells.clear();
        self.cells.extend(change.into_iter().flatten().map(|number| Cell::Number(number.into())));
        self.cells.extend(record.key.cells());
        match &mut self.outlet {
            Outlet::Rows(writer) => {
                let bounds = record.window.iter().flat_map(|window| [window.start, window.end]);
                self.cells.extend(bounds.take(self.bounds).map(|time| self.clock.cell(time, style)));
                self.cells.extend(record.cells.iter().zip(&self.roles).map(|cell| match cell {
                    (&Cell::Number(position), Role::Position) => self.clock.position_cell(position, style),
                    (&Cell::Number(time), Role::Time) => self.clock.time_cell(time, style),
                    (cell, _) => cell.clone(),
                }));
                writer.row(&self.cells)?;
            }
            Outlet::Records(exporter) => exporter.write(Entry { record, change, style })?,
        }
        Ok(())
    }
}

impl Sink for Results {
    fn take(&mut self, epoch: i64, mut changes: Vec<Change<Record>>, style: TimeStyle) -> Result<()> {
        self.remarks.take_from(&mut changes);
        // A join gives the largest diff in place of any that is larger.
        if let Some(change) = changes.iter().find(|change| change.diff.unsigned_abs() >= isize::MAX as usize) {
            return Err(too_many(&change.payload, "has a count that passes 2^63; use smaller diffs"));
        }
        if self.emit != Emit::Result {
            for change in &changes {
                let lead = (self.emit == Emit::Changes).then_some([epoch, change.diff as i64]);
                self.write(lead, &change.payload, style)?;
            }
            self.outlet.flush()?;
        }
        self.keep(changes);
        Ok(())
    }

    fn recover(&mut self, mut rows: Vec<Change<Record>>) -> Result<()> {
        self.remarks.take_from(&mut rows);
        self.keep(rows);
        Ok(())
    }

    fn forgo_plot(&mut self) {
        self.plot = None;
    }

    fn finish(mut self, style: TimeStyle) -> Result<Vec<String>> {
        let mut records = std::mem::take(&mut self.kept);
        consolidate(&mut records);
        if let Some(plot) = self.plot.take() {
            plot.draw(records.iter().map(|(record, _)| record), self.clock.clone(), style)?;
        }
        if self.emit == Emit::Result && !self.show_view(&records)? {
            if let Some((record, count)) = records.iter().find(|(_, count)| *count > MOST_REPEATS) {
                return Err(too_many(
                    record,
                    &format!("would print {count} times, over a million; use --emit changes"),
                ));
            }
            for (record, count) in &records {
                (0..*count).try_for_each(|_| self.write(None, record, style))?;
            }
        }
        let mut notes = self.outlet.finish()?;
        notes.extend(self.remarks.notes());
        Ok(notes)
    }
}

impl Outlet {
    fn open(report: &Report, args: &RunArgs, purpose: Purpose) -> Result<Self> {
        let columns = report.all_columns(args.emit == Emit::Changes)?;
        let is_aggregated = matches!(report.kind, ReportKind::Groups | ReportKind::Windows { is_drift: false, .. });
        if let Some(format) = args.output.format
            && !(is_aggregated || matches!(format, Format::Table | Format::Csv | Format::Jsonl))
        {
            return Err(Failure::Usage(format!("--output {format} is for window and group; use table, csv or jsonl")));
        }
        let shape = Shape {
            keys: report.keys.clone(),
            measures: report.columns.clone(),
            clock: args.input.clock()?,
            is_change_log: args.emit == Emit::Changes,
        };
        Ok(match Exporter::open(&args.output.options(), shape, purpose)? {
            Some(exporter) => Self::Records(exporter),
            None => {
                // A change log is for programs, which must find each row again to retract it.
                let verbatim = args.output.verbatim || args.emit == Emit::Changes;
                Self::Rows(Writer::open(&WriteOptions { verbatim, ..args.output.options() }, columns, purpose)?)
            }
        })
    }

    fn flush(&mut self) -> recant_formats::Result<()> {
        match self {
            Self::Rows(writer) => writer.flush(),
            Self::Records(exporter) => exporter.flush(),
        }
    }

    fn finish(self) -> recant_formats::Result<Vec<String>> {
        match self {
            Self::Rows(writer) => writer.finish(),
            Self::Records(exporter) => exporter.finish(),
        }
    }
}

fn too_many(record: &Record, why: &str) -> Failure {
    let cells: Vec<_> =
        record.key.cells().chain(record.cells.iter().cloned()).map(|cell| cell.json().to_string()).collect();
    Failure::Run(format!("the row [{}] {why}", cells.join(",")))
}

//! From a job's changes to its output.

use std::iter;

use recant_engine::Emit;
use recant_formats::output::{Entry, Exporter, Shape, WriteOptions, Writer};
use recant_plan::{Cell, Clock, Error, Operator, Plan, Result, RowList, RowRef, TimeStyle};

use crate::options::RunOptions;

const MOST_REPEATS: isize = 1_000_000;

/// Where a job's rows go.
pub trait Sink {
    /// Takes one logical time's changes, which are sorted.
    fn take(&mut self, epoch: i64, changes: RowList, style: TimeStyle) -> Result<()>;

    /// Takes what earlier runs have made of the result. A sink that prints changes must not print these again.
    fn recover(&mut self, rows: RowList) -> Result<()> {
        self.take(0, rows, TimeStyle::default())
    }

    /// A signal has stopped the run, so only what is printed may come of the rows.
    fn interrupt(&mut self) {}

    /// Completes the output, and returns notes for standard error.
    fn finish(self, style: TimeStyle) -> Result<Vec<String>>;
}

/// Adds changes up.
#[derive(Default)]
pub struct Tally {
    /// Each is sorted, and less than half as long as the one before.
    runs: Vec<RowList>,
}

impl Tally {
    pub fn add(&mut self, mut changes: RowList) {
        while let Some(last) = self.runs.pop_if(|last| last.len() <= 2 * changes.len()) {
            changes = RowList::merged(vec![last, changes]);
        }
        self.runs.push(changes);
    }

    /// The sum so far, sorted.
    pub fn total(&mut self) -> &mut RowList {
        let total = RowList::merged(std::mem::take(&mut self.runs));
        self.runs.push_mut(total)
    }
}

/// Writes a result, a change log or closed windows, in any format.
pub struct Results {
    emit: Emit,
    workers: usize,
    clock: Clock,
    outlet: Outlet,
    /// The result, if it is to be printed.
    tally: Tally,
}

enum Outlet {
    Rows(Writer),
    Exports(Exporter),
}

impl Results {
    pub fn open(plan: &Plan, options: &RunOptions) -> Result<Self> {
        let is_change_log = options.emit == Emit::Changes;
        let fields = plan.schema().output_fields(is_change_log)?;
        let shape = Shape { schema: plan.schema().clone(), clock: plan.clock(), is_change_log };
        let exporter = match plan.operator() {
            Operator::Aggregate(_) => Exporter::open(&options.output, shape, options.purpose())?,
            _ => None,
        };
        // A change log is for programs, which must find each row again to retract it.
        let output = WriteOptions { verbatim: options.output.verbatim || is_change_log, ..options.output.clone() };
        let outlet = match exporter {
            Some(exporter) => Outlet::Exports(exporter),
            None => Outlet::Rows(Writer::open(&output, fields, options.purpose())?),
        };
        Ok(Self { emit: options.emit, workers: options.workers, clock: plan.clock(), outlet, tally: Tally::default() })
    }

    /// Prints the text that `view` makes of the result in place of a table, if the format is that and it makes any.
    pub fn replace_table(&mut self, view: impl FnOnce(&RowList) -> Option<String>) -> Result<()> {
        if let (Outlet::Rows(writer), Emit::Result) = (&mut self.outlet, self.emit)
            && writer.replace_table(|| view(self.tally.total()))?
        {
            self.tally = Tally::default();
        }
        Ok(())
    }

    fn write(&mut self, change: Option<[i64; 2]>, row: RowRef, style: TimeStyle) -> Result<()> {
        match &mut self.outlet {
            Outlet::Rows(writer) => writer.row(change.into_iter().flatten().map(Cell::from).chain(row.cells())),
            Outlet::Exports(exporter) => exporter.write(Entry { cells: &Vec::from_iter(row.cells()), change, style }),
        }
    }

    fn show_times(&mut self, style: TimeStyle) {
        if let Outlet::Rows(writer) = &mut self.outlet {
            writer.show_times(&self.clock, style);
        }
    }
}

impl Sink for Results {
    fn take(&mut self, epoch: i64, changes: RowList, style: TimeStyle) -> Result<()> {
        // A join gives the largest diff in place of any that is larger.
        if let Some((row, _)) = changes.iter().find(|(_, diff)| diff.unsigned_abs() >= isize::MAX as usize) {
            return Err(Error::Run(format!("the row [{row}] has a count that passes 2^63; use smaller diffs")));
        }
        if self.emit == Emit::Result {
            return self.recover(changes);
        }
        self.show_times(style);
        for (row, diff) in changes.retractions_first() {
            self.write((self.emit == Emit::Changes).then_some([epoch, diff as i64]), row, style)?;
        }
        match &mut self.outlet {
            Outlet::Rows(writer) => writer.flush(),
            Outlet::Exports(exporter) => exporter.flush(),
        }
    }

    fn recover(&mut self, rows: RowList) -> Result<()> {
        if self.emit == Emit::Result {
            self.tally.add(rows);
        }
        Ok(())
    }

    fn finish(mut self, style: TimeStyle) -> Result<Vec<String>> {
        let rows = std::mem::take(self.tally.total());
        if let Some((row, count)) = rows.iter().find(|(_, count)| *count > MOST_REPEATS) {
            return Err(Error::Run(format!(
                "the row [{row}] would print {count} times, over a million; use --emit changes"
            )));
        }
        self.show_times(style);
        match self.outlet {
            Outlet::Rows(mut writer) => {
                if !rows.is_empty() {
                    writer.table(rows, self.workers)?;
                }
                writer.finish()
            }
            Outlet::Exports(mut exporter) => {
                for row in rows.iter().flat_map(|(row, count)| iter::repeat_n(row, count.max(0).unsigned_abs())) {
                    exporter.write(Entry { cells: &Vec::from_iter(row.cells()), change: None, style })?;
                }
                exporter.finish()
            }
        }
    }
}

//! From a job's changes to its output.

mod deltas;
mod letters;

use std::iter;

use recant_engine::Emit;
use recant_formats::output::{Entry, Exporter, Shape, Times, WriteOptions, Writer};
use recant_plan::{Cell, Clock, Error, Operator, Plan, Result, RowList, Tally, TimeStyle};

use crate::options::RunOptions;
use deltas::Deltas;
pub use letters::Letter;
use letters::Letters;

const MOST_REPEATS: isize = 1_000_000;

/// Where a job's rows go.
pub trait Sink {
    /// Takes one logical time's changes, which are sorted.
    fn take(&mut self, epoch: i64, changes: RowList, style: TimeStyle) -> Result<()>;

    /// Takes what earlier runs have made of the result. A sink that prints changes must not print these again.
    fn recover(&mut self, rows: RowList) -> Result<()> {
        self.take(0, rows, TimeStyle::default())
    }

    /// Whether it has any use for that.
    fn needs_result(&self) -> bool {
        true
    }

    /// Hands over the messages that it has made of the changes so far, if it is for a topic.
    fn letters(&mut self) -> Vec<Letter> {
        Vec::new()
    }

    /// A signal has stopped the run, so only what is printed may come of the rows.
    fn interrupt(&mut self) {}

    /// Completes the output, and returns notes for standard error.
    fn finish(self, style: TimeStyle) -> Result<Vec<String>>;
}

/// Writes a result, a change log or closed windows, in any format.
pub struct Results {
    emit: Emit,
    workers: usize,
    clock: Clock,
    outlet: Outlet,
    deltas: Option<Deltas>,
    /// The result, if it is to be printed.
    tally: Tally,
}

enum Outlet {
    Rows(Writer),
    Exports(Exporter),
    Topic(Letters),
}

impl Results {
    pub fn open(plan: &Plan, options: &RunOptions) -> Result<Self> {
        let is_change_log = options.emit == Emit::Changes;
        let deltas = options.shows_deltas.then(|| Deltas::new(plan)).transpose()?;
        let fields =
            deltas.as_ref().map_or_else(|| plan.schema().output_fields(is_change_log), |it| Ok(it.fields.clone()))?;
        let shape = Shape { schema: plan.schema().clone(), clock: plan.clock(), is_change_log };
        let exporter = match plan.operator() {
            Operator::Aggregate(_) if deltas.is_none() => Exporter::open(&options.output, shape, options.purpose())?,
            _ => None,
        };
        // A change log is for programs, which must find each row again to retract it.
        let output = WriteOptions {
            verbatim: options.output.verbatim || (is_change_log && deltas.is_none()),
            ..options.output.clone()
        };
        let outlet = match (exporter, &output.topic) {
            (Some(exporter), _) => Outlet::Exports(exporter),
            (_, Some(topic)) => {
                // The epoch and the diff come first.
                let lead = fields.len() - plan.schema().fields.len();
                let key = plan.key().unwrap_or_else(|| (0..plan.schema().fields.len()).collect());
                let key =
                    key.iter().enumerate().map(|(at, column)| if deltas.is_some() { 1 + at } else { lead + column });
                Outlet::Topic(Letters::new(topic, fields.clone(), key.collect()))
            }
            (None, None) => Outlet::Rows(Writer::open(&output, fields, options.purpose())?),
        };
        let (emit, workers, clock) = (options.emit, options.workers, plan.clock());
        Ok(Self { emit, workers, clock, outlet, deltas, tally: Tally::default() })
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

    fn write(&mut self, change: Option<[i64; 2]>, cells: impl Iterator<Item = Cell>, style: TimeStyle) -> Result<()> {
        let lead = change.into_iter().flatten().map(Cell::from);
        match &mut self.outlet {
            Outlet::Rows(writer) => writer.row(lead.chain(cells)),
            Outlet::Exports(exporter) => exporter.write(Entry { cells: &Vec::from_iter(cells), change, style }),
            Outlet::Topic(topic) => topic.row(lead.chain(cells), &Times { clock: self.clock.clone(), style }),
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
        match self.deltas.as_ref().map(|deltas| deltas.rows(epoch, &changes)) {
            Some(rows) => rows.into_iter().try_for_each(|cells| self.write(None, cells.into_iter(), style))?,
            None => changes.retractions_first().try_for_each(|(row, diff)| {
                self.write((self.emit == Emit::Changes).then_some([epoch, diff as i64]), row.cells(), style)
            })?,
        }
        match &mut self.outlet {
            Outlet::Rows(writer) => writer.flush(),
            Outlet::Exports(exporter) => exporter.flush(),
            Outlet::Topic(_) => Ok(()),
        }
    }

    fn letters(&mut self) -> Vec<Letter> {
        if let Outlet::Topic(letters) = &mut self.outlet { std::mem::take(&mut letters.written) } else { Vec::new() }
    }

    fn needs_result(&self) -> bool {
        self.emit == Emit::Result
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
            Outlet::Topic(_) => Ok(Vec::new()),
        }
    }
}

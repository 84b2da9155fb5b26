//! Networks from rows, one for each black pixel.

use std::iter;

use recant::differential_dataflow::consolidation::consolidate;
use recant::trajectory::{Interval, Network, Trajectories, TrajectoryRows};
use recant::{Change, Numeric};
use recant_formats::input::{Kind, Schema, TimeStyle};
use recant_formats::row::{Cell, Key, Record};

use super::report::Printer;
use super::view::View;
use crate::cli::args::{Emit, RunArgs};
use crate::cli::drive::{Launch, Sink};
use crate::cli::inputs::Inputs;
use crate::cli::intake::Rows;
use crate::cli::job::{Job, Report, ReportKind};
use crate::failure::{Failure, Result};

pub fn run(args: &mut RunArgs, keys: Vec<String>, time: &str, position: &str, view: View) -> Result<()> {
    let is_live = args.emit != Emit::Result;
    if is_live && args.output.plot.is_some() {
        return Err(Failure::Usage("--plot draws the final network; leave out --emit".into()));
    }
    let values = vec![(position.to_owned(), Kind::Integer)];
    let schema = Schema { keys: keys.clone(), time: Some(time.to_owned()), values, ..Schema::default() };
    let launch = Launch::new(args)?;
    let job = Job {
        inputs: Inputs::single(args, schema, false)?,
        report: Report { kind: ReportKind::Rows, keys: keys.clone(), columns: view.columns() },
        dataflow: Box::new(move |_, intake| {
            let rows = intake.next_input(None);
            let pixels = rows.flat_map(|(key, (time, values))| Some((key, (time, integer(&values.cells[0])?))));
            let traced = pixels.trajectories();
            let rows = match view {
                _ if !is_live => intervals(traced),
                View::Text => texts(&traced),
                View::Events => events(&traced),
            };
            rows.map(|(key, cells)| Record { key, window: None, cells })
        }),
    };
    if is_live {
        return launch.run(job, args);
    }
    launch.run_into(job, args, |_| Ok(FinalInk { printer: Printer::open(args, &keys, view)?, intervals: Vec::new() }))
}

type Traced<'s> = Trajectories<'s, u64, Key>;
type Keyed<'s> = Rows<'s, (Key, Vec<Cell>)>;

/// A final result needs only the ink, which spares rebuilding a large component at every logical time.
fn intervals(traced: Traced<'_>) -> Keyed<'_> {
    let cells = |numbers: [i64; 3]| numbers.map(|number| Cell::Number(number.into())).to_vec();
    traced.intervals.map(move |(key, (time, interval))| (key, cells([time, interval.low(), interval.high()])))
}

/// A picture's text is that of its components, in order. It is null while one of them is too regular to have any.
fn texts<'s>(traced: &Traced<'s>) -> Keyed<'s> {
    let parts = traced.components().results.map(|(key, component)| (key, component.text().ok().map(str::to_owned)));
    parts.reduce(|_, parts, whole| {
        let parts = parts.iter().flat_map(|(text, count)| iter::repeat_n(text.as_deref(), count.unsigned_abs()));
        let text = parts.collect::<Option<Vec<_>>>().map(|parts| parts.join(" | "));
        whole.push((vec![text.map_or(Cell::Null, |text| Cell::Text(text.into()))], 1));
    })
}

fn events<'s>(traced: &Traced<'s>) -> Keyed<'s> {
    traced.components().results.flat_map(|(key, component)| {
        super::view::events(component.network()).into_iter().map(move |cells| (key.clone(), cells))
    })
}

/// Gathers the records of [`intervals`], and prints their networks at the end.
struct FinalInk {
    printer: Printer,
    intervals: Vec<(Record, isize)>,
}

impl Sink for FinalInk {
    fn take(&mut self, _: i64, changes: Vec<Change<Record>>, _: TimeStyle) -> Result<()> {
        if self.intervals.len() + changes.len() > self.intervals.capacity() {
            consolidate(&mut self.intervals);
            self.intervals.reserve(self.intervals.len());
        }
        self.intervals.extend(changes.into_iter().map(|change| (change.payload, change.diff)));
        Ok(())
    }

    fn forgo_plot(&mut self) {
        self.printer.plot = None;
    }

    fn finish(mut self, style: TimeStyle) -> Result<Vec<String>> {
        consolidate(&mut self.intervals);
        let networks = self.intervals.chunk_by(|a, b| a.0.key == b.0.key).map(|picture| {
            (picture[0].0.key.clone(), Network::from_slices(picture.iter().filter_map(|(record, _)| slice(record))))
        });
        let mut notes = self.printer.print(networks, style)?;
        notes.extend(self.intervals.is_empty().then(|| "no pixel is black, so there is no network".to_owned()));
        Ok(notes)
    }
}

fn slice(record: &Record) -> Option<(i64, [Interval; 1])> {
    let [time, low, high] = &record.cells[..] else { return None };
    Some((integer(time)?, [Interval::new(integer(low)?, integer(high)?).ok()?]))
}

fn integer(cell: &Cell) -> Option<i64> {
    cell.number()?.to_i64()
}

//! Networks from rows, one for each black pixel.

use crate::trajectory::{Interval, Network};
use recant_connectors::Sink;
use recant_plan::operators::{Trajectory, TrajectoryView};
use recant_plan::{Error, Kind, Operator, Plan, Result, RowList, RowRef, Tally, TimeStyle};

use super::report::Printer;
use crate::cli::args::RunArgs;

pub fn run(
    args: &RunArgs,
    keys: &[String],
    time: &str,
    position: &str,
    view: TrajectoryView,
    has_growth: bool,
) -> Result<()> {
    let plan = |view| {
        let mut source = args.source();
        let (keys, time, position) =
            (source.add_keys(keys), source.add(time, Kind::Time), source.add(position, Kind::Integer));
        Plan::source(source)?.then(Operator::Trajectory(Trajectory { keys, time, position, view, has_growth }))
    };
    match (args.is_live(), &args.output.plot) {
        (true, Some(_)) => Err(Error::usage("--plot draws the final network; leave out --emit")),
        (true, None) => args.run(|_| plan(view)),
        // A final result needs only the ink, which spares rebuilding a large component at every logical time.
        (false, _) => args.open(&[&args.input.files], |_| plan(TrajectoryView::Intervals))?.run(|plan, _| {
            let keys = plan.schema().key_fields();
            Ok(FinalInk {
                printer: Printer::open(args, keys, view, has_growth)?,
                keys: keys.len(),
                intervals: Tally::default(),
            })
        }),
    }
}

/// Gathers the intervals, and prints their networks at the end.
struct FinalInk {
    printer: Printer,
    keys: usize,
    intervals: Tally,
}

impl Sink for FinalInk {
    fn take(&mut self, _: i64, changes: RowList, _: TimeStyle) -> Result<()> {
        self.intervals.add(changes);
        Ok(())
    }

    fn interrupt(&mut self) {
        self.printer.plot = None;
    }

    fn finish(mut self, style: TimeStyle) -> Result<Vec<String>> {
        let intervals: Vec<_> = self.intervals.total().iter().map(|(row, _)| row.split_at(self.keys)).collect();
        let networks = intervals.chunk_by(|a, b| a.0 == b.0).map(|picture| {
            (picture[0].0.to_row(), Network::from_slices(picture.iter().filter_map(|&(_, interval)| slice(interval))))
        });
        let mut notes = self.printer.print(networks, style)?;
        notes.extend(intervals.is_empty().then(|| "no pixel is black, so there is no network".to_owned()));
        Ok(notes)
    }
}

fn slice(interval: RowRef) -> Option<(i64, [Interval; 1])> {
    let mut numbers = interval.cells().map_while(|cell| cell.integer());
    Some((numbers.next()?, [Interval::new(numbers.next()?, numbers.next()?).ok()?]))
}

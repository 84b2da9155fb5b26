//! A job's output, with the view and the chart that some results have.

mod compare;
mod plot;
mod profile;
mod query;

use std::path::Path;

use recant_connectors::{Letter, Results, RunOptions, Sink};
use recant_formats::output::Destination;
use recant_plan::{Cell, Plan, Result, RowList, Tally, TimeStyle};

pub struct Report {
    plan: Plan,
    results: Results,
    /// With the result so far.
    plot: Option<(Destination, Tally)>,
}

impl Report {
    pub fn open(plan: &Plan, options: &RunOptions, plot: Option<&Path>) -> Result<Self> {
        let (results, plot) = (Results::open(plan, options)?, plot.map(|path| plot::open(path, plan)).transpose()?);
        Ok(Self { plan: plan.clone(), results, plot: plot.map(|destination| (destination, Tally::default())) })
    }

    fn keep(&mut self, changes: &RowList) {
        self.plot.iter_mut().for_each(|(_, tally)| tally.add(changes.clone()));
    }
}

impl Sink for Report {
    fn take(&mut self, epoch: i64, changes: RowList, style: TimeStyle) -> Result<()> {
        self.keep(&changes);
        self.results.take(epoch, changes, style)
    }

    fn recover(&mut self, rows: RowList) -> Result<()> {
        self.keep(&rows);
        self.results.recover(rows)
    }

    fn needs_result(&self) -> bool {
        self.plot.is_some() || self.results.needs_result()
    }

    fn letters(&mut self) -> Vec<Letter> {
        self.results.letters()
    }

    fn interrupt(&mut self) {
        self.plot = None;
    }

    fn finish(mut self, style: TimeStyle) -> Result<Vec<String>> {
        if let Some((destination, mut tally)) = self.plot {
            plot::draw(&self.plan, &unpacked(tally.total()), style, destination)?;
        }
        self.results.replace_table(|rows| profile::view(&self.plan, || unpacked(rows)))?;
        self.results.finish(style)
    }
}

fn unpacked(rows: &RowList) -> Vec<Vec<Cell>> {
    rows.iter().map(|(row, _)| row.cells().collect()).collect()
}

//! A job's output, with the view and the chart that some results have.

mod cells;
mod compare;
mod drift;
mod plot;
mod profile;
mod query;
mod table;
mod words;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use recant_connectors::{Letter, Results, RunOptions, Sink};
use recant_formats::output::Destination;
use recant_plan::{Cell, Error, Operator, Plan, Result, RowList, Tally, TimeStyle};

pub struct Report {
    plan: Plan,
    results: Results,
    plot: Option<Destination>,
    /// The greatest jsd that passes, and where to say that a path has not.
    limit: Option<(f64, Arc<OnceLock<Error>>)>,
    /// The result so far, if one of those two needs it.
    kept: Tally,
}

impl Report {
    pub fn open(plan: &Plan, options: &RunOptions, plot: Option<&Path>) -> Result<Self> {
        let (results, plot) = (Results::open(plan, options)?, plot.map(|path| plot::open(path, plan)).transpose()?);
        Ok(Self { plan: plan.clone(), results, plot, limit: None, kept: Tally::default() })
    }

    /// For a drift. A `failure` is no error of the run's, whose output and state must be complete all the same.
    pub fn limited(self, limit: Option<f64>, failure: Arc<OnceLock<Error>>) -> Self {
        Self { limit: limit.map(|limit| (limit, failure)), ..self }
    }

    /// Returns those that are to be printed.
    fn keep(&mut self, changes: RowList) -> RowList {
        if self.plot.is_some() || self.limit.is_some() {
            self.kept.add(changes.clone());
        }
        match self.plan.operator() {
            Operator::Outliers(outliers) if outliers.alerts.as_ref().is_some_and(|alerts| alerts.lists_all) => {
                let mut alerts = RowList::default();
                let found = changes.iter().filter(|(row, _)| plot::is_alert(outliers, |column| row.cell(column)));
                found.for_each(|(row, diff)| alerts.push(row, diff));
                alerts
            }
            _ => changes,
        }
    }
}

impl Sink for Report {
    fn take(&mut self, epoch: i64, changes: RowList, style: TimeStyle) -> Result<()> {
        let changes = self.keep(changes);
        self.results.take(epoch, changes, style)
    }

    fn recover(&mut self, rows: RowList) -> Result<()> {
        let rows = self.keep(rows);
        self.results.recover(rows)
    }

    fn needs_result(&self) -> bool {
        self.plot.is_some() || self.limit.is_some() || self.results.needs_result()
    }

    fn letters(&mut self) -> Vec<Letter> {
        self.results.letters()
    }

    fn interrupt(&mut self) {
        self.plot = None;
    }

    fn finish(mut self, style: TimeStyle) -> Result<Vec<String>> {
        let (plan, kept, mut notes) = (&self.plan, unpacked(self.kept.total()), Vec::new());
        self.plot.map(|destination| plot::draw(plan, &kept, style, destination)).transpose()?;
        if let (Operator::Drift(own), Some((limit, failure))) = (plan.operator(), self.limit) {
            let (why, note) = drift::judge(own, plan.schema(), &kept, limit);
            why.into_iter().for_each(|why| drop(failure.set(why)));
            notes.extend(note);
        }
        self.results.replace_table(|rows| match plan.operator() {
            Operator::Drift(own) if own.windowing.is_none() => Some(drift::view(plan.schema(), &unpacked(rows))),
            _ => profile::view(plan, || unpacked(rows)),
        })?;
        Ok([self.results.finish(style)?, notes].concat())
    }
}

fn unpacked(rows: &RowList) -> Vec<Vec<Cell>> {
    rows.iter().map(|(row, _)| row.cells().collect()).collect()
}

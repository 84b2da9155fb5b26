//! From a job's final records to the chart of `--plot`.

use std::path::Path;

use recant::{Number, Numeric};
use recant_formats::input::{Clock, TimeStyle};
use recant_formats::output::{Destination, Purpose};
use recant_formats::row::{Cell, Record};

use crate::chart::Chart;
use crate::cli::job::{Report, ReportKind};
use crate::cli::{compare, profile};
use crate::failure::{Failure, Result};

pub struct Plot {
    destination: Destination,
    columns: Vec<String>,
    kind: ReportKind,
}

impl Plot {
    pub fn open(path: &Path, report: &Report) -> Result<Self> {
        if matches!(report.kind, ReportKind::Rows | ReportKind::Motifs) {
            return Err(Failure::Usage("this command has no chart; leave out --plot".into()));
        }
        let columns = report.columns.iter().map(|column| column.name.clone()).collect();
        Ok(Self { destination: Destination::open(Some(path), Purpose::Result)?, columns, kind: report.kind.clone() })
    }

    pub fn draw<'a>(self, records: impl Iterator<Item = &'a Record>, clock: Clock, style: TimeStyle) -> Result<()> {
        let drawn = self.drawn();
        let measures = drawn.iter().map(|&index| self.columns[index].clone()).collect();
        let label_time = |clock: Clock| Box::new(move |time| label(clock.cell(time, style)));
        let mut chart = match self.kind {
            ReportKind::Comparisons => {
                let label = |position: Number| label(clock.position_cell(position, style));
                return compare::chart(&self.columns, records).write(&label, self.destination);
            }
            // The jsd of an identifier is always the largest, and tells nothing.
            ReportKind::Windows { is_drift: true, .. } => Chart::swings(measures, label_time(clock)),
            ReportKind::Profile { .. } | ReportKind::FieldPairs => {
                return profile::draw(&self.kind, records, self.destination);
            }
            ReportKind::Windows { .. } => Chart::over_time(measures, label_time(clock)),
            ReportKind::Outliers { has_time: true } => Chart::scatter(measures, label_time(clock)),
            ReportKind::Outliers { has_time: false } => Chart::outliers(measures),
            ReportKind::Groups | ReportKind::Drift | ReportKind::Rows | ReportKind::Motifs => Chart::by_group(measures),
        };
        for record in records {
            let series: Vec<_> = record.key.cells().collect();
            let values: Vec<_> = drawn.iter().map(|&index| record.cells[index].clone()).collect();
            let time = match self.kind {
                ReportKind::Outliers { has_time: true } => record.cells[0].number().and_then(Number::to_i64),
                _ => record.window.map(|window| window.start),
            };
            chart.add(&series, time.unwrap_or(0), &values);
        }
        chart.write(self.destination)
    }

    /// The columns that the chart shows.
    fn drawn(&self) -> Vec<usize> {
        let names: &[&str] = match self.kind {
            ReportKind::Drift | ReportKind::Windows { is_drift: true, .. } => &["jsd", "wasserstein"],
            ReportKind::Outliers { has_time: true } => &["value", "z"],
            ReportKind::Outliers { has_time: false } => &["value", "median", "mad"],
            _ => return (0..self.columns.len()).collect(),
        };
        names.iter().filter_map(|name| self.columns.iter().position(|column| column == name)).collect()
    }
}

fn label(time: Cell) -> String {
    match time {
        Cell::Text(text) => text.into(),
        number => number.json().to_string(),
    }
}

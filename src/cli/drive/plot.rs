//! From a job's final records to the chart of `--plot`.

use std::path::Path;

use recant::Number;

use crate::cli::compare;
use crate::cli::job::{Report, ReportKind};
use crate::failure::{Failure, Result};
use crate::input::{Clock, TimeStyle};
use crate::output::{Chart, Destination, Purpose};
use crate::row::{Cell, Record};

pub struct Plot {
    destination: Destination,
    measures: Vec<String>,
    kind: ReportKind,
}

impl Plot {
    pub fn open(path: &Path, report: &Report) -> Result<Self> {
        if report.kind == ReportKind::Rows {
            return Err(Failure::Usage("this command has no chart; leave out --plot".into()));
        }
        let measures = report.columns.iter().map(|column| column.name.clone()).collect();
        Ok(Self { destination: Destination::open(Some(path), Purpose::Result)?, measures, kind: report.kind.clone() })
    }

    pub fn draw<'a>(self, records: impl Iterator<Item = &'a Record>, clock: Clock, style: TimeStyle) -> Result<()> {
        let mut chart = match self.kind {
            ReportKind::Comparisons => {
                let label = |position: Number| label(clock.position_cell(position, style));
                return compare::chart(&self.measures, records).write(&label, self.destination);
            }
            ReportKind::Windows { .. } => {
                Chart::over_time(self.measures, Box::new(move |time| label(clock.cell(time, style))))
            }
            ReportKind::Groups | ReportKind::Rows => Chart::by_group(self.measures),
        };
        for record in records {
            let series: Vec<_> = record.key.cells().collect();
            chart.add(&series, record.window.map_or(0, |window| window.start), &record.cells);
        }
        chart.write(self.destination)
    }
}

fn label(time: Cell) -> String {
    match time {
        Cell::Text(text) => text.into(),
        number => number.json().to_string(),
    }
}

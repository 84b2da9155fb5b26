//! From a job's final records to the chart of `--plot`.

use std::path::Path;

use crate::cli::job::{Report, ReportKind};
use crate::failure::{Failure, Result};
use crate::input::{Clock, TimeStyle};
use crate::output::{Chart, Destination, Purpose};
use crate::row::{Cell, Record};

pub struct Plot {
    destination: Destination,
    measures: Vec<String>,
    over_time: bool,
}

impl Plot {
    pub fn open(path: &Path, report: &Report) -> Result<Self> {
        let over_time = match report.kind {
            ReportKind::Groups => false,
            ReportKind::Windows { .. } => true,
            ReportKind::Rows => return Err(Failure::Usage("this command has no chart; leave out --plot".into())),
        };
        let measures = report.columns.iter().map(|column| column.name.clone()).collect();
        Ok(Self { destination: Destination::open(Some(path), Purpose::Result)?, measures, over_time })
    }

    pub fn draw<'a>(self, records: impl Iterator<Item = &'a Record>, clock: Clock, style: TimeStyle) -> Result<()> {
        let label = move |time| match clock.cell(time, style) {
            Cell::Text(text) => text.into(),
            _ => time.to_string(),
        };
        let mut chart = if self.over_time {
            Chart::over_time(self.measures, Box::new(label))
        } else {
            Chart::by_group(self.measures)
        };
        for record in records {
            let series: Vec<_> = record.key.cells().collect();
            chart.add(&series, record.window.map_or(0, |window| window.start), &record.cells);
        }
        chart.write(self.destination)
    }
}

//! `--plot`: a result as an SVG chart, with a panel for each measure.
//!
//! Plotters draws the shapes. The axes are our own, because they must hold for any finite float and any time.

mod axis;
mod bars;
mod canvas;
mod gallery;
mod lines;
mod matrix;
mod network;
mod relations;
mod strips;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::Write;

pub use axis::label;
pub use canvas::{shorten, shorten_to};
pub use gallery::{Bins, Figure, Gallery};
use lines::Style;
pub use matrix::draw_matrix;
pub use network::draw_network;
pub use relations::{Mark, RelationChart};

use recant_formats::output::Destination;
use recant_plan::Cell;
use recant_plan::{Error, Result};

/// A time and a finite value.
type Point = (i64, f64);
/// For each key, the points of each measure.
type Series = BTreeMap<Vec<Cell>, Vec<Vec<Point>>>;

pub struct Chart {
    kind: Kind,
    measures: Vec<String>,
    series: Series,
}

enum Kind {
    Lines { label_time: Box<dyn Fn(i64) -> String>, style: Style },
    Bars,
    Strips,
}

impl Chart {
    /// A line for each series.
    pub fn over_time(measures: Vec<String>, label_time: Box<dyn Fn(i64) -> String>) -> Self {
        Self { kind: Kind::Lines { label_time, style: Style::Lines }, measures, series: Series::new() }
    }

    /// The same, but of too many series it keeps those whose first measure varies most.
    pub fn swings(measures: Vec<String>, label_time: Box<dyn Fn(i64) -> String>) -> Self {
        Self { kind: Kind::Lines { label_time, style: Style::Swings }, measures, series: Series::new() }
    }

    /// A dot for each row.
    pub fn scatter(measures: Vec<String>, label_time: Box<dyn Fn(i64) -> String>) -> Self {
        Self { kind: Kind::Lines { label_time, style: Style::Dots }, measures, series: Series::new() }
    }

    /// A strip for each series. The measures are an outlying value, and the median and the MAD of its series.
    pub fn outliers(measures: Vec<String>) -> Self {
        Self { kind: Kind::Strips, measures, series: Series::new() }
    }

    /// A horizontal bar for each series.
    pub fn by_group(measures: Vec<String>) -> Self {
        Self { kind: Kind::Bars, measures, series: Series::new() }
    }

    /// Adds a row: its key cells, its time, and a value for each measure. Only finite numbers are drawn.
    pub fn add(&mut self, series: &[Cell], time: i64, values: &[Cell]) {
        let lines = match self.series.get_mut(series) {
            Some(lines) => lines,
            None => self.series.entry(series.to_vec()).or_insert(vec![Vec::new(); self.measures.len()]),
        };
        for (line, value) in lines.iter_mut().zip(values) {
            if let Cell::Number(number) = value
                && number.is_finite()
            {
                line.push((time, number.to_f64()));
            }
        }
    }

    pub fn write(self, destination: Destination) -> Result<()> {
        save(self.render(), destination)
    }

    fn render(mut self) -> canvas::Drawn<String> {
        self.series.values_mut().flatten().for_each(|line| line.sort_by_key(|&(time, _)| time));
        match &self.kind {
            Kind::Lines { label_time, style } => lines::render(&self.measures, &self.series, label_time, *style),
            Kind::Strips => strips::render(&self.series),
            Kind::Bars => bars::render(&self.measures, &self.series),
        }
    }
}

fn save(svg: canvas::Drawn<String>, mut destination: Destination) -> Result<()> {
    let svg = svg.map_err(|error| Error::Run(format!("{}: {error}", destination.name())))?;
    destination.write_all(svg.as_bytes()).map_err(|error| Error::io(destination.name(), error))?;
    destination.finish()
}

/// A key as a legend shows it.
fn series_name(key: &[Cell]) -> String {
    let part = |cell: &Cell| match cell {
        Cell::Null => "(null)".to_owned(),
        Cell::Number(number) => number.to_string(),
        Cell::Text(text) if text.is_empty() => "(empty)".to_owned(),
        Cell::Text(text) => text.to_string(),
        Cell::Json(json) => json.to_string(),
        Cell::Document(document) => document.to_string(),
    };
    if key.is_empty() { "all rows".to_owned() } else { key.iter().map(part).collect::<Vec<_>>().join(", ") }
}

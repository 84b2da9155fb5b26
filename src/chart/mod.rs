//! `--plot`: a result as an SVG chart, with a panel for each measure.
//!
//! Plotters draws the shapes. The axes are our own, because they must hold for any finite float and any time.

mod axis;
mod bands;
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

use std::collections::{BTreeMap, BTreeSet};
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
/// The keys that rank after all others.
type Last = BTreeSet<Vec<Cell>>;

pub struct Chart {
    kind: Kind,
    measures: Vec<String>,
    series: Series,
    last: Last,
}

enum Kind {
    Lines { label_time: Box<dyn Fn(i64) -> String>, style: Style },
    Bands(Box<dyn Fn(i64) -> String>),
    Bars,
    Strips,
}

impl Chart {
    fn new(kind: Kind, measures: Vec<String>) -> Self {
        Self { kind, measures, series: Series::new(), last: Last::new() }
    }

    /// A panel for each series. The measures are a value, the ends of its normal band, and the value if it is outside.
    pub fn bands(measures: Vec<String>, label_time: Box<dyn Fn(i64) -> String>) -> Self {
        Self::new(Kind::Bands(label_time), measures)
    }

    /// A line for each series.
    pub fn over_time(measures: Vec<String>, label_time: Box<dyn Fn(i64) -> String>) -> Self {
        Self::new(Kind::Lines { label_time, style: Style::Lines }, measures)
    }

    /// The same, but of too many series it keeps those whose first measure varies most.
    pub fn swings(measures: Vec<String>, label_time: Box<dyn Fn(i64) -> String>) -> Self {
        Self::new(Kind::Lines { label_time, style: Style::Swings }, measures)
    }

    /// A dot for each row.
    pub fn scatter(measures: Vec<String>, label_time: Box<dyn Fn(i64) -> String>) -> Self {
        Self::new(Kind::Lines { label_time, style: Style::Dots }, measures)
    }

    /// A strip for each series. The measures are an outlying value, and the median and the MAD of its series.
    pub fn outliers(measures: Vec<String>) -> Self {
        Self::new(Kind::Strips, measures)
    }

    /// A horizontal bar for each series.
    pub fn by_group(measures: Vec<String>) -> Self {
        Self::new(Kind::Bars, measures)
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

    /// Puts a series after the others, however large it is, so that it is the first to be left out.
    pub fn rank_last(&mut self, series: &[Cell]) {
        self.last.insert(series.to_vec());
    }

    pub fn write(self, destination: Destination) -> Result<()> {
        save(self.render(), destination)
    }

    fn render(mut self) -> canvas::Drawn<String> {
        self.series.values_mut().flatten().for_each(|line| line.sort_by_key(|&(time, _)| time));
        match &self.kind {
            Kind::Lines { label_time, style } => {
                lines::render(&self.measures, &self.series, &self.last, label_time, *style)
            }
            Kind::Bands(label_time) => bands::render(&self.series, label_time),
            Kind::Strips => strips::render(&self.series),
            Kind::Bars => bars::render(&self.measures, &self.series, &self.last),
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

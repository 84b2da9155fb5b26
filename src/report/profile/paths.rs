//! The row of a path, as the view and the chart read it.

use crate::{Number, Numeric};
use indexmap::IndexMap;
use recant_plan::{Cell, Schema};
use serde_json::value::RawValue;

use crate::chart::Bins;
use crate::report::cells::{float, parse};

/// It is read by the names of its columns.
pub struct PathRow<'a> {
    pub path: String,
    schema: &'a Schema,
    cells: &'a [Cell],
}

impl<'a> PathRow<'a> {
    pub fn all(schema: &'a Schema, rows: &'a [Vec<Cell>]) -> Vec<Self> {
        rows.iter().map(|cells| Self { path: cells[0].text().unwrap_or_default().to_owned(), schema, cells }).collect()
    }

    /// Only an approximate profile has the columns of the bounds.
    fn cell(&self, column: &str) -> &'a Cell {
        let index = self.schema.fields.iter().position(|field| field.name == column);
        &self.cells[index.expect("a column of a profile")]
    }

    pub fn number(&self, column: &str) -> Option<Number> {
        self.cell(column).number()
    }

    pub fn float(&self, column: &str) -> Option<f64> {
        float(self.cell(column))
    }

    pub fn count(&self, column: &str) -> i64 {
        self.number(column).and_then(Number::to_i64).unwrap_or(0)
    }

    pub fn types(&self) -> IndexMap<&'a str, i64> {
        parse(self.cell("types")).unwrap_or_default()
    }

    /// How many booleans, numbers and strings there are.
    pub fn scalars(&self) -> i64 {
        let types = self.types();
        ["boolean", "number", "string"]
            .iter()
            .filter_map(|name| types.get(name))
            .fold(0, |sum, &n| n.saturating_add(sum))
    }

    /// The most common values as JSON, each with its count and the most by which that is too high.
    pub fn top(&self) -> Vec<(&'a str, i64, i64)> {
        let count = |json: Option<&&RawValue>| json.and_then(|json| json.get().parse().ok()).unwrap_or(0);
        let entries: Vec<Vec<&RawValue>> = parse(self.cell("top")).unwrap_or_default();
        entries.iter().filter_map(|it| Some((it.first()?.get(), count(it.get(1)), count(it.get(2))))).collect()
    }

    pub fn time_range(&self) -> Option<String> {
        Some(format!("{} to {}", self.cell("earliest").text()?, self.cell("latest").text()?))
    }

    pub fn histogram(&self) -> Option<Bins> {
        parse(self.cell("histogram"))
    }

    /// The share of each leading digit.
    pub fn digits(&self) -> Option<[f64; 9]> {
        let counts: [f64; 9] = parse(self.cell("benford_digits"))?;
        Some(counts.map(|count| count / counts.iter().sum::<f64>()))
    }
}

//! The record of a path: how it is written, and how the view and the chart read it back.

use indexmap::IndexMap;
use recant::document::Path;
use recant::profile::{Histogram, PathProfile};
use recant::{Number, Numeric};
use recant_formats::output::Column;
use recant_formats::row::{Cell, Record};
use serde_json::value::RawValue;

use super::cells::{self, array, float, joined, number, parse};
use crate::chart::Bins;
use crate::cli::job::{Report, ReportKind};

const COLUMNS: [&str; 18] = [
    "count",
    "nulls",
    "absent",
    "types",
    "distinct",
    "entropy",
    "normalized_entropy",
    "min",
    "median",
    "max",
    "mad",
    "top",
    "benford_chi2",
    "benford_deviation",
    "benford_digits",
    "histogram",
    "documents",
    "empty",
];
const BOUNDS: [&str; 6] =
    ["distinct_low", "distinct_high", "entropy_low", "entropy_high", "relative_error", "mad_error"];

pub fn report(is_approximate: bool, percentiles: &[&str]) -> Report {
    let fixed = COLUMNS.into_iter().chain(BOUNDS.into_iter().filter(|_| is_approximate)).map(Column::plain);
    let columns = fixed.chain(percentiles.iter().map(|percentile| Column::plain(&format!("p{percentile}"))));
    Report { kind: ReportKind::Profile { is_approximate }, keys: vec!["path".into()], columns: columns.collect() }
}

/// A path that has numbers has all `width` cells. Others lack some at the end, which are null.
pub fn record(path: &Path, it: &PathProfile, width: usize) -> Record {
    let numbers = it.numbers.as_ref();
    let benford = numbers.and_then(|numbers| numbers.benford.as_ref());
    let types = it.types.iter().map(|(json_type, count)| format!("\"{json_type}\":{count}"));
    let errors = it.bounds.as_ref().map_or(&[][..], |bounds| &bounds.top);
    let top = it.top.iter().enumerate().map(|(index, (value, count))| match errors.get(index) {
        Some(error) => format!("[{value},{count},{error}]"),
        None => format!("[{value},{count}]"),
    });
    let fixed: [Cell; COLUMNS.len()] = [
        number(it.count),
        number(it.nulls),
        number(it.absent),
        Cell::Json(format!("{{{}}}", joined(types)).into()),
        number(it.distinct),
        it.entropy.into(),
        it.normalized_entropy.into(),
        numbers.map(|numbers| numbers.min).into(),
        numbers.map(|numbers| numbers.median).into(),
        numbers.map(|numbers| numbers.max).into(),
        numbers.map(|numbers| numbers.mad).into(),
        array(top),
        benford.map(|benford| benford.chi_squared).into(),
        benford.map(|benford| benford.deviation).into(),
        benford.map_or(Cell::Null, |benford| array(benford.digits)),
        numbers.and_then(|numbers| numbers.histogram.as_deref()).map_or(Cell::Null, histogram),
        number(it.documents),
        number(it.empty),
    ];
    let mut cells = Vec::with_capacity(width);
    cells.extend(fixed);
    if let Some(bounds) = &it.bounds {
        cells.extend(bounds.distinct.map(number).into_iter().chain(bounds.entropy.map(number)));
        cells.extend([numbers.map(|_| bounds.relative_error).into(), bounds.mad_error.into()]);
    }
    cells.extend(numbers.into_iter().flat_map(|numbers| &numbers.quantiles).copied().map(number));
    cells.resize(width, Cell::Null);
    Record { key: cells::key(&[path.as_str()]), window: None, cells }
}

fn histogram(Histogram { from, to, is_logarithmic, counts, .. }: &Histogram) -> Cell {
    let counts = joined(counts);
    Cell::Json(format!(r#"{{"from":{from},"to":{to},"is_logarithmic":{is_logarithmic},"counts":[{counts}]}}"#).into())
}

/// A path's record, read by the names of its columns.
pub struct PathRow<'a> {
    pub path: String,
    cells: &'a [Cell],
}

impl<'a> PathRow<'a> {
    pub fn new(record: &'a Record) -> Self {
        Self { path: cells::paths(&record.key).collect(), cells: &record.cells }
    }

    /// Only an approximate profile has the columns of the bounds.
    fn cell(&self, column: &str) -> &'a Cell {
        let index = COLUMNS.iter().chain(&BOUNDS).position(|name| *name == column);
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

    pub fn histogram(&self) -> Option<Bins> {
        parse(self.cell("histogram"))
    }

    /// The share of each leading digit.
    pub fn digits(&self) -> Option<[f64; 9]> {
        let counts: [f64; 9] = parse(self.cell("benford_digits"))?;
        Some(counts.map(|count| count / counts.iter().sum::<f64>()))
    }
}

//! The record of a pair of fields: how it is written, and how the view and the chart read it back.

use recant::document::Path;
use recant::profile::Dependence;
use recant_formats::output::Column;
use recant_formats::row::Record;
use serde_json::value::RawValue;

use super::cells::{self, array, float, number, parse};
use crate::cli::job::{Report, ReportKind};

/// With fewer documents for each of its values, a field shares much with any other by chance.
pub const FEWEST_FOR_A_VALUE: f64 = 5.0;

pub fn report() -> Report {
    let columns = ["conditional_entropy", "pmi", "entropy_y", "count", "distinct_x"].map(Column::plain).into();
    Report { kind: ReportKind::FieldPairs, keys: vec!["x".into(), "y".into()], columns }
}

pub fn record(((x, y), it): ((Path, Path), Dependence)) -> Record {
    let pmi = array(it.associations.iter().map(|it| format!("[{},{},{},{}]", it.x, it.y, it.pmi, it.count)));
    let cells =
        vec![number(it.conditional_entropy), pmi, number(it.entropy_y), number(it.count), number(it.distinct_x)];
    Record { key: cells::key(&[x.as_str(), y.as_str()]), window: None, cells }
}

pub struct PairRow<'a> {
    pub x: String,
    pub y: String,
    pub entropy_y: f64,
    pub conditional_entropy: f64,
    pub count: f64,
    distinct_x: f64,
    /// Two values as JSON, their PMI and their count.
    pub associations: Vec<(&'a RawValue, &'a RawValue, f64, i64)>,
}

impl<'a> PairRow<'a> {
    pub fn new(record: &'a Record) -> Option<Self> {
        let [conditional_entropy, pmi, entropy_y, count, distinct_x] = &record.cells[..] else { return None };
        let mut paths = cells::paths(&record.key);
        Some(Self {
            x: paths.next()?,
            y: paths.next()?,
            entropy_y: float(entropy_y)?,
            conditional_entropy: float(conditional_entropy)?,
            count: float(count)?,
            distinct_x: float(distinct_x)?,
            associations: parse(pmi)?,
        })
    }

    /// The share of y's entropy that x accounts for, unless that says nothing: either is constant or nearly unique.
    pub fn explained(&self) -> Option<f64> {
        let values = self.distinct_x.max(self.entropy_y.exp2().round());
        let is_telling = self.distinct_x > 1.0 && self.entropy_y > 0.0 && values * FEWEST_FOR_A_VALUE <= self.count;
        is_telling.then(|| 1.0 - self.conditional_entropy / self.entropy_y)
    }
}

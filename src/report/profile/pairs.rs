//! The row of a pair of fields, as the view and the chart read it.

use recant_plan::Cell;
use serde_json::value::RawValue;

use crate::report::cells::{float, parse};

/// With fewer documents for each of its values, a field shares much with any other by chance.
pub const FEWEST_FOR_A_VALUE: f64 = 5.0;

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
    pub fn new(cells: &'a [Cell]) -> Option<Self> {
        let [x, y, conditional_entropy, pmi, entropy_y, count, distinct_x] = cells else { return None };
        Some(Self {
            x: x.text()?.to_owned(),
            y: y.text()?.to_owned(),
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

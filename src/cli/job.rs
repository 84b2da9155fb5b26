//! What a command asks of the driver.

use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use recant::Flow;
use recant::differential_dataflow::VecCollection;
use recant::prelude::*;
use serde::{Deserialize, Serialize};

use crate::input::Schema;
use crate::output::Column;
use crate::row::{Origin, Record, Row, Values};

pub type Rows<'s, D = Row> = VecCollection<'s, u64, D>;

pub struct Job {
    pub schema: Schema,
    /// The columns after the keys and the window.
    pub measures: Vec<Column>,
    /// The event times that have windows, if the job has any. Other rows are bad.
    pub window_times: Option<RangeInclusive<i64>>,
    pub has_lateness: bool,
    /// Whether a summary takes its rows in the order of their logical times.
    pub append_only: bool,
    pub dataflow: Box<dyn for<'s> Fn(&mut Flow<'s>, Rows<'s>, &mut Rejections<'s>) -> Rows<'s, Record> + Send + Sync>,
}

/// Gathers the rows that a job's operators turn away.
#[derive(Default)]
pub struct Rejections<'s>(pub Vec<Rows<'s, (Origin, Rejection)>>);

impl<'s> Rejections<'s> {
    pub fn add(&mut self, rejected: Rows<'s, (Row, Rejection)>) {
        self.0.push(rejected.map(|((_, (_, values)), why)| (values.origin, why)));
    }

    /// The rows without the unmatched retractions, and under a watermark without the late changes.
    pub fn check(&mut self, rows: Rows<'s>, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let rows = rows.map(|(key, (time, values))| (key, (time, InOrder(values.origin, values))));
        let checked = match watermark {
            Some(watermark) => rows.checked_with(watermark),
            None => rows.checked(),
        };
        self.0.push(checked.rejected.map(|((_, (_, InOrder(origin, _))), why)| (origin, why)));
        checked.rows.map(|(key, (time, InOrder(_, values)))| (key, (time, values)))
    }
}

/// Matches as its values do, but sorts by origin, so that of two retractions of one row the later one is blamed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct InOrder(Origin, Values);

impl Hash for InOrder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.1.hash(state);
    }
}

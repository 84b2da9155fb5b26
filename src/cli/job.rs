//! What a command asks of the driver.

use std::ops::RangeInclusive;

use recant::differential_dataflow::VecCollection;
use recant::prelude::*;
use recant::{Checked, Flow};

use crate::input::Schema;
use crate::output::Column;
use crate::row::{Origin, Record, Row};

pub type Rows<'s, D = Row> = VecCollection<'s, u64, D>;

pub struct Job {
    pub schema: Schema,
    /// The columns after the keys and the window.
    pub measures: Vec<Column>,
    /// The event times that have windows, if the job has any. Other rows are bad.
    pub window_times: Option<RangeInclusive<i64>>,
    /// Whether rows can be late, which makes the division into logical times matter.
    pub has_lateness: bool,
    pub dataflow: Box<dyn for<'s> Fn(&mut Flow<'s>, Rows<'s>, &mut Rejections<'s>) -> Rows<'s, Record> + Send + Sync>,
}

/// Gathers the rows that a job's operators turn away.
#[derive(Default)]
pub struct Rejections<'s>(pub Vec<Rows<'s, (Origin, Rejection)>>);

impl<'s> Rejections<'s> {
    pub fn add(&mut self, rejected: Rows<'s, (Row, Rejection)>) {
        self.0.push(rejected.map(|((_, (_, values)), why)| (values.origin, why)));
    }

    /// The rows that passed the check.
    pub fn passed(&mut self, checked: Checked<'s, u64, Row>) -> Rows<'s> {
        self.add(checked.rejected);
        checked.rows
    }
}

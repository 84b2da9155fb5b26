//! Which column of a source the windows above it go by.

use std::collections::HashMap;

use super::{Operator, Plan};
use crate::operators::Lineage;

/// A column of times, and about how far apart the windows over it start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    pub time: usize,
    pub length: i64,
}

impl Plan {
    /// By the id of each source that has a column which reaches windows as it is, the longest stride over it.
    pub fn strides(&self) -> HashMap<usize, Stride> {
        let mut strides = HashMap::new();
        for (plan, windowing) in self.parts().filter_map(|plan| Some((plan, plan.windowing()?))) {
            let Some((source, time)) = plan.inputs()[0].origin(windowing.time) else { continue };
            let stride = Stride { time, length: windowing.length / windowing.overlap().cast_signed() };
            let longest: &mut Stride = strides.entry(source.id()).or_insert(stride);
            if stride.length > longest.length {
                *longest = stride;
            }
        }
        strides
    }

    /// The source, and its column of which this one is a copy.
    pub fn origin(&self, column: usize) -> Option<(&Self, usize)> {
        let below = match self.operator() {
            Operator::Project(columns) => columns[column],
            Operator::Calculate(calculate) if let Lineage::Copy(copied) = calculate.columns[column].1 => copied,
            _ => return self.as_source().map(|_| (self, column)),
        };
        self.inputs()[0].origin(below)
    }
}

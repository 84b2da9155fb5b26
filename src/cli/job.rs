//! What a command asks of the driver.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use recant::{Flow, Lateness};
use recant_formats::input::Schema;
use recant_formats::output::Column;
use recant_formats::row::{Cell, Key, Record};

use super::args::RunArgs;
use super::inputs::Inputs;
use super::intake::{Intake, Rows};
use crate::failure::{Failure, Result};

pub struct Job {
    pub inputs: Inputs,
    pub report: Report,
    pub dataflow: Box<Dataflow>,
}

/// A job of `window` or `group` that has no input yet.
#[cfg_attr(not(feature = "serve"), expect(dead_code))]
pub struct Aggregation {
    pub schema: Schema,
    /// Whether the result depends on where logical times end.
    pub times_matter: bool,
    pub lateness: Option<Lateness>,
    pub report: Report,
    pub dataflow: Box<Dataflow>,
    /// The most windows that a row can be in.
    pub overlap: u64,
    /// For each column, the relative error that it may have, if there is a bound.
    pub error_bounds: Vec<Option<f64>>,
}

impl Aggregation {
    /// The job over the files of the command line.
    pub fn reading(self, args: &RunArgs) -> Result<Job> {
        let inputs = Inputs::with_lateness(args, self.schema, self.times_matter, self.lateness.as_ref())?;
        Ok(Job { inputs, report: self.report, dataflow: self.dataflow })
    }
}

type Dataflow = dyn for<'s> Fn(&mut Flow<'s>, &mut Intake<'s>) -> Rows<'s, Record> + Send + Sync;

/// What a job's records are.
pub struct Report {
    pub kind: ReportKind,
    pub keys: Vec<String>,
    /// The columns after the keys and the window.
    pub columns: Vec<Column>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum ReportKind {
    Groups,
    Windows {
        /// The event times that have windows. Other rows are bad.
        times: RangeInclusive<i64>,
        has_lateness: bool,
        /// Whether the rows are those of `drift`, which show no window's end and are no metrics to export.
        is_drift: bool,
    },
    /// Plain rows, which may repeat.
    Rows,
    /// The rows of `compare`, which have a chart.
    Comparisons,
    /// The rows of `drift` between two inputs.
    Drift,
    /// The rows of `outliers`.
    Outliers {
        has_time: bool,
    },
    /// The paths of `profile`.
    Profile {
        is_approximate: bool,
    },
    /// The rows of `profile --pairs`.
    FieldPairs,
    /// The rows of `profile --motifs`.
    Motifs,
}

/// A record that is no row, but a note for standard error. It shows if its count is positive at the end of the run.
pub fn remark(key: Key, text: &str) -> Record {
    Record { key, window: None, cells: vec![Cell::Text(text.into())] }
}

impl Report {
    /// All the columns, which in a change log begin with `epoch` and `diff`.
    pub fn all_columns(&self, is_change_log: bool) -> Result<Vec<Column>> {
        let lead = ["epoch", "diff"].into_iter().filter(|_| is_change_log);
        let names = lead.chain(self.keys.iter().map(String::as_str)).chain(self.kind.bounds().iter().copied());
        let columns: Vec<_> = names.map(Column::plain).chain(self.columns.iter().cloned()).collect();
        let mut seen = HashSet::new();
        match columns.iter().find(|column| !seen.insert(column.name.clone())) {
            Some(twice) => Err(Failure::Usage(format!("the output would have two columns named {:?}", twice.name))),
            None => Ok(columns),
        }
    }
}

impl ReportKind {
    /// Whether a record of one cell is a [`remark`].
    pub fn has_remarks(&self) -> bool {
        matches!(self, Self::Outliers { .. } | Self::FieldPairs | Self::Drift | Self::Windows { is_drift: true, .. })
    }

    /// The event times that a row may have.
    pub fn times(&self) -> RangeInclusive<i64> {
        if let Self::Windows { times, .. } = self { times.clone() } else { i64::MIN..=i64::MAX }
    }

    /// The columns between the keys and the others.
    pub fn bounds(&self) -> &'static [&'static str] {
        match self {
            Self::Windows { is_drift: false, .. } => &["window_start", "window_end"],
            Self::Windows { is_drift: true, .. } => &["window_start"],
            _ => &[],
        }
    }
}

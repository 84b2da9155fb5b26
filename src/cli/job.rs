//! What a command asks of the driver.

use std::ops::RangeInclusive;

use recant::Flow;

use super::inputs::Inputs;
use super::intake::{Intake, Rows};
use crate::output::Column;
use crate::row::{Cell, Key, Record};

pub struct Job {
    pub inputs: Inputs,
    pub report: Report,
    pub dataflow: Box<Dataflow>,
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

impl ReportKind {
    /// Whether a record of one cell is a [`remark`].
    pub fn has_remarks(&self) -> bool {
        matches!(self, Self::Outliers { .. } | Self::FieldPairs | Self::Drift | Self::Windows { is_drift: true, .. })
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

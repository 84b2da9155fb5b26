//! The settings of each operator, and the schema that it gives its output.

mod aggregate;
mod calculate;
mod compare;
mod custom;
mod documents;
mod function;
mod join;
mod ordered;
mod outliers;
mod repair;
mod trajectory;
mod windows;

pub use aggregate::{Aggregate, AggregateOptions, Measure};
pub use calculate::{Calculate, Calculation, Lineage, Values};
pub use compare::{Compare, CompareSettings, CompareView, Detail, ModeName, OpName};
pub use custom::{Custom, CustomState};
pub use documents::{Drift, Features, FieldPairs, Motifs, Profile, Similar};
pub use function::{Function, HEAVY_CAPACITY};
pub use join::{Asof, Band, Join, JoinLayout, Matching};
pub use ordered::{Frame, Output, Over, OverFunction, Top};
pub use outliers::{Alerts, Outliers};
pub use recant_operators::JoinKind;
pub use repair::Repair;
pub use trajectory::{Trajectory, TrajectoryView};
pub use windows::{Period, WindowOptions, WindowShape, Windowing};

use crate::names::word;
use crate::schema::Schema;

/// What orders different rows that have one position and the same ranks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ties {
    /// There are none, because the ranks end with the row's number.
    ByLine,
    /// Their cells, with numbers as numbers.
    ByValue,
    /// Nothing does, so a tie that would show in the output stops the job. The message ends with this remedy.
    Stop(String),
}

/// The names of some columns, in a plan's text.
pub(crate) fn listed(schema: &Schema, columns: &[usize]) -> String {
    columns.iter().map(|&column| word(&schema.fields[column].name)).collect::<Vec<_>>().join(",")
}

/// As [`listed`] after `by`, or nothing if there are no keys.
fn by(schema: &Schema, keys: &[usize]) -> String {
    if keys.is_empty() { String::new() } else { format!(" by {}", listed(schema, keys)) }
}

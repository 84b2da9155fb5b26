//! What reading an item gives, and what relating two readings gives.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Event, Finding};
use crate::{Number, Value};

/// How an item stands to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Relation {
    /// It is greater.
    Increasing,
    /// It is equal, or within the threshold.
    Stable,
    /// It is less.
    Decreasing,
    /// It differs, in no one direction.
    Mixed,
    /// The mode defines no relation for the two.
    Incomparable,
    /// Too little was seen of one of them.
    Unknown,
}

impl Relation {
    /// Every relation, in order.
    pub const ALL: [Self; 6] =
        [Self::Increasing, Self::Stable, Self::Decreasing, Self::Mixed, Self::Incomparable, Self::Unknown];

    pub(super) fn between<T: Ord>(previous: T, current: T) -> Self {
        match current.cmp(&previous) {
            Ordering::Greater => Self::Increasing,
            Ordering::Equal => Self::Stable,
            Ordering::Less => Self::Decreasing,
        }
    }

    /// The relation of a whole, from those of two parts.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Stable, only) | (only, Self::Stable) => only,
            _ if self == other => self,
            _ => self.max(other).max(Self::Mixed),
        }
    }
}

/// The name in lower case.
impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["increasing", "stable", "decreasing", "mixed", "incomparable", "unknown"][*self as usize])
    }
}

/// How a result was obtained, from best to worst. A whole has the worst status of its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Status {
    /// From the data and the rules alone.
    Observed,
    /// An estimator or an approximate model stood in for some of the data.
    Estimated,
    /// Some of the data was not seen, and nothing stood in for it.
    Unknown,
}

/// The name in lower case.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["observed", "estimated", "unknown"][*self as usize])
    }
}

/// What an [`Evaluator`](super::Evaluator) made of one item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// What is compared, as the [`Mode`](super::Mode) describes. If there is none, the trace says why.
    pub value: Option<Value>,
    /// An unknown evaluation has no value.
    pub status: Status,
    /// From 0 to 1, and 0 if the status is unknown.
    pub confidence: Number,
    /// What happened on the way, in order, without repeats. It is empty for a plain reading.
    pub trace: Vec<Event>,
}

impl Evaluation {
    /// What the search found, if there was one. Only a match takes part in comparisons.
    pub fn finding(&self) -> Option<Finding> {
        if let Some(Event::Search(report)) = self.trace.first() { Some(report.finding) } else { None }
    }
}

/// The result of relating two evaluations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// How the second stands to the first.
    pub relation: Relation,
    /// The distance or similarity, or how many members two sets share.
    pub measure: Option<Number>,
    /// For [`Mode::Levels`](super::Mode::Levels), the relation at each level, from the top.
    pub levels: Vec<Relation>,
    /// Where two structures first differ, as `$.a[1]`: in shape for [`Mode::Structure`](super::Mode::Structure), and in
    /// shape or value for the element-wise and the lexicographic mode.
    pub differs_at: Option<String>,
    /// The second less the first, exactly, if both evaluated to numbers.
    pub difference: Option<Number>,
    /// The second over the first, unless that is 0.
    pub ratio: Option<Number>,
    /// The worse of the two.
    pub status: Status,
    /// The lower of the two.
    pub confidence: Number,
}

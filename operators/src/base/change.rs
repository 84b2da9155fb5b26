//! A change to a collection, and the reasons for which one is turned away.

use std::fmt;

use serde::{Deserialize, Serialize};

/// At logical time `time`, `payload` was inserted `diff` times, or retracted if `diff` is negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Change<D, T = u64> {
    /// The row.
    pub payload: D,
    /// When the dataflow learned of the change.
    pub time: T,
    /// How many copies came or went.
    pub diff: isize,
}

impl<D, T> From<(D, T, isize)> for Change<D, T> {
    fn from((payload, time, diff): (D, T, isize)) -> Self {
        Self { payload, time, diff }
    }
}

impl<D, T> From<Change<D, T>> for (D, T, isize) {
    fn from(change: Change<D, T>) -> Self {
        (change.payload, change.time, change.diff)
    }
}

/// Why a change went to an operator's `rejected` output, with its diff, and altered nothing else.
///
/// Rejected changes are passed on as they came, not consolidated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Rejection {
    /// Its event time is below the watermark.
    Late,
    /// It retracts a row that is not there.
    Unmatched,
    /// It is a retraction, and the operator takes none: the aggregate is append-only, or the changes are upserts.
    Retraction,
    /// One of its windows would start or end outside the range of an `i64`.
    Unrepresentable,
    /// The slide is longer than the size, and its event time falls between two windows.
    BetweenWindows,
    /// It is a part of a row, and there is no earlier row to take the rest from.
    Incomplete,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Late => "late",
            Self::Unmatched => "the retraction matches no live row",
            Self::Retraction => "a retraction, where none is taken",
            Self::Unrepresentable => "its window cannot be represented",
            Self::BetweenWindows => "between windows",
            Self::Incomplete => "a partial row, with no row to complete it from",
        })
    }
}

//! What a dataflow reports beside its result: about single rows, and about the result as a whole.

use recant_operators::{Number, Rejection};
use recant_plan::Row;
use serde::{Deserialize, Serialize};

/// What the positive and the negative diffs add up to.
pub type Weights = [u128; 2];

/// Something about the row with a certain origin. Its diff is that of the row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Finding {
    /// The row reaches no result, so its diff does not count towards the [`Weights`].
    Unweighed,
    /// Those of a whole block. Its origin comes after those of the block's rows.
    Weights(Weights),
    Bad(String),
    Rejected(Rejection),
    /// The row is admitted, but the one that it replaces is in a window that has closed.
    ReplacesLateRow,
}

/// It stands while its count is positive, and is retracted as a row is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Notice {
    /// The job cannot go on.
    Stop(String),
    /// Different rows of this key share a position, which shows in the result. The text is the remedy.
    Tie(Row, Number, String),
    /// A row that an operator cannot take, such as one that divides by zero, and why.
    Failure(String),
    /// Something that the user should know of the result for this key.
    Note(Row, String),
}

pub fn weigh(diffs: &[isize]) -> Weights {
    if diffs.iter().fold(0, |bits, diff| bits | (diff ^ 1)) == 0 {
        return [diffs.len() as u128, 0];
    }
    diffs.iter().fold([0; 2], |[inserts, retractions], &diff| {
        [inserts + diff.max(0) as u128, retractions + diff.min(0).unsigned_abs() as u128]
    })
}

/// While all the positive and all the negative diffs each add up to an `i64`, no count can overflow.
pub fn fits(weights: Weights) -> bool {
    weights.iter().all(|&weight| weight <= i64::MAX as u128)
}

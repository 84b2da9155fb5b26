//! Runs of black within a slice, and the links between slices.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Relation;
use crate::Result;
use crate::base::error::require;

/// The positions from `low` to `high`, both included. It prints as `(low,high)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Interval {
    pub(super) low: i64,
    pub(super) high: i64,
}

impl Interval {
    /// Refuses a `high` below `low`.
    pub fn new(low: i64, high: i64) -> Result<Self> {
        require(low <= high, "the top of the interval", high, "at or above its bottom")?;
        Ok(Self { low, high })
    }

    /// The lowest position.
    pub fn low(self) -> i64 {
        self.low
    }

    /// The highest position.
    pub fn high(self) -> i64 {
        self.high
    }

    /// How many pixels it covers.
    pub fn length(self) -> u128 {
        u128::from(self.high.abs_diff(self.low)) + 1
    }

    /// Whether the two share a position or have adjacent ones. In neighbouring slices, that links them.
    pub fn touches(self, other: Self) -> bool {
        self.low <= other.high.saturating_add(1) && other.low <= self.high.saturating_add(1)
    }

    /// Allen's relation to `other`. A pixel is one unit high, so (0,1) meets (2,3) and overlaps (1,3).
    pub fn relation(self, other: Self) -> Relation {
        Relation::between(self.extent(), other.extent())
    }

    pub(super) fn extent(self) -> Range<i128> {
        self.low.into()..i128::from(self.high) + 1
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{})", self.low, self.high)
    }
}

/// Two intervals of neighbouring slices that touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// The time of the later slice.
    pub time: i64,
    /// The interval at `time - 1`.
    pub from: Interval,
    /// The interval at `time`.
    pub to: Interval,
}

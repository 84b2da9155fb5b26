//! Allen's thirteen relations.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How one stretch of positions or of times lies against another. Exactly one relation holds for any two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Relation {
    /// It ends, and the other starts after a gap.
    Before,
    /// The other starts where it ends.
    Meets,
    /// It starts first, and ends inside the other.
    Overlaps,
    /// They start together, and it ends first.
    Starts,
    /// It starts later and ends earlier.
    During,
    /// It starts later, and they end together.
    Finishes,
    /// They start together and end together.
    Equals,
    /// The inverse of `Finishes`.
    FinishedBy,
    /// The inverse of `During`.
    Contains,
    /// The inverse of `Starts`.
    StartedBy,
    /// The inverse of `Overlaps`.
    OverlappedBy,
    /// The inverse of `Meets`.
    MetBy,
    /// The inverse of `Before`.
    After,
}

impl Relation {
    /// Neither range is empty.
    pub(super) fn between(a: Range<i128>, b: Range<i128>) -> Self {
        match (a.end.cmp(&b.start), a.start.cmp(&b.end)) {
            (Less, _) => Self::Before,
            (Equal, _) => Self::Meets,
            (_, Equal) => Self::MetBy,
            (_, Greater) => Self::After,
            (Greater, Less) => match (a.start.cmp(&b.start), a.end.cmp(&b.end)) {
                (Less, Less) => Self::Overlaps,
                (Less, Equal) => Self::FinishedBy,
                (Less, Greater) => Self::Contains,
                (Equal, Less) => Self::Starts,
                (Equal, Equal) => Self::Equals,
                (Equal, Greater) => Self::StartedBy,
                (Greater, Less) => Self::During,
                (Greater, Equal) => Self::Finishes,
                (Greater, Greater) => Self::OverlappedBy,
            },
        }
    }

    /// The relation with the two sides exchanged.
    pub fn inverse(self) -> Self {
        match self {
            Self::Before => Self::After,
            Self::Meets => Self::MetBy,
            Self::Overlaps => Self::OverlappedBy,
            Self::Starts => Self::StartedBy,
            Self::During => Self::Contains,
            Self::Finishes => Self::FinishedBy,
            Self::Equals => Self::Equals,
            Self::FinishedBy => Self::Finishes,
            Self::Contains => Self::During,
            Self::StartedBy => Self::Starts,
            Self::OverlappedBy => Self::Overlaps,
            Self::MetBy => Self::Meets,
            Self::After => Self::Before,
        }
    }
}

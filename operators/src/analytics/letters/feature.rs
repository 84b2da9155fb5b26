//! What the reader can notice about a letter.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// That a scan of a letter finds at least so much of something in one of 5 x 5 zones.
///
/// It prints as `columns:split@b4>=2`: the scan, what it finds, the zone as on a chessboard (`a1` is bottom left and
/// `e5` top right), and how much, from 1 to 3. In a scan by rows, "lower" is left and "rises" is to the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Feature {
    pub(super) scan: Scan,
    pub(super) mark: Mark,
    pub(super) across: u8,
    pub(super) up: u8,
    pub(super) level: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Scan {
    Columns,
    Rows,
}

/// What a network has at some place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Mark {
    Appear,
    Disappear,
    Split,
    Merge,
    /// An interval, by its length in thirds of the letter.
    Short,
    Medium,
    Long,
    /// The white between two intervals of one slice.
    Gap,
    /// The move of an interval's lower or upper end along an edge.
    LowerFlat,
    LowerRises,
    LowerFalls,
    UpperFlat,
    UpperRises,
    UpperFalls,
}

impl Mark {
    /// With their names, in the order of their discriminants.
    pub(super) const ALL: [(Self, &str); 14] = [
        (Self::Appear, "appear"),
        (Self::Disappear, "disappear"),
        (Self::Split, "split"),
        (Self::Merge, "merge"),
        (Self::Short, "short"),
        (Self::Medium, "medium"),
        (Self::Long, "long"),
        (Self::Gap, "gap"),
        (Self::LowerFlat, "lower-flat"),
        (Self::LowerRises, "lower-rises"),
        (Self::LowerFalls, "lower-falls"),
        (Self::UpperFlat, "upper-flat"),
        (Self::UpperRises, "upper-rises"),
        (Self::UpperFalls, "upper-falls"),
    ];
}

impl Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scan = match self.scan {
            Scan::Columns => "columns",
            Scan::Rows => "rows",
        };
        let (_, mark) = Mark::ALL[self.mark as usize];
        let (file, rank) = (char::from(b'a'.wrapping_add(self.across)), u32::from(self.up) + 1);
        write!(formatter, "{scan}:{mark}@{file}{rank}>={}", self.level)
    }
}

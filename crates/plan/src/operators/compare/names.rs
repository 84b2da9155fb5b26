//! The words for modes and operations, which flags, SQL and the config file share.

use recant_operators::compare::{Metric, Mode, Op, Unequal};
use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModeName {
    #[default]
    Aggregate,
    Structure,
    Depth,
    Elementwise,
    Lexicographic,
    Levels,
    Set,
    Euclidean,
    Cosine,
    Jaccard,
}

impl ModeName {
    /// Each with its word, and how it compares.
    pub const ALL: [(Self, &str, &str); 10] = [
        (Self::Aggregate, "aggregate", "By --op of all the numbers"),
        (Self::Structure, "structure", "Stable if the shapes are the same; the measure is their distance"),
        (Self::Depth, "depth", "By the depth of nesting"),
        (Self::Elementwise, "elementwise", "By all the scalars in corresponding places"),
        (Self::Lexicographic, "lexicographic", "By the first scalars that differ"),
        (Self::Levels, "levels", "By --op of each part, level by level"),
        (Self::Set, "set", "A superset is increasing, and a subset decreasing"),
        (Self::Euclidean, "euclidean", "The straight-line distance"),
        (Self::Cosine, "cosine", "The cosine of the angle"),
        (Self::Jaccard, "jaccard", "The share of members that both have"),
    ];

    pub fn word(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn with(self, op: Op, unequal: Unequal) -> Mode {
        match self {
            Self::Aggregate => Mode::Aggregate(op),
            Self::Structure => Mode::Structure,
            Self::Depth => Mode::Depth,
            Self::Elementwise => Mode::Elementwise(unequal),
            Self::Lexicographic => Mode::Lexicographic,
            Self::Levels => Mode::Levels(op),
            Self::Set => Mode::Set,
            Self::Euclidean => Mode::Measure(Metric::Euclidean),
            Self::Cosine => Mode::Measure(Metric::Cosine),
            Self::Jaccard => Mode::Measure(Metric::Jaccard),
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OpName {
    #[default]
    Sum,
    Product,
    Min,
    Max,
    Mean,
}

impl OpName {
    pub const ALL: [(Self, &str); 5] =
        [(Self::Sum, "sum"), (Self::Product, "product"), (Self::Min, "min"), (Self::Max, "max"), (Self::Mean, "mean")];

    pub fn word(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

impl From<OpName> for Op {
    fn from(name: OpName) -> Self {
        match name {
            OpName::Sum => Self::Sum,
            OpName::Product => Self::Product,
            OpName::Min => Self::Min,
            OpName::Max => Self::Max,
            OpName::Mean => Self::Mean,
        }
    }
}

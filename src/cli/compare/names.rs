//! The words for modes and operations, which flags and `--config` share.

use crate::compare::{Metric, Mode, Op, Unequal};
use serde::Deserialize;

#[derive(Clone, Copy, Default, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModeName {
    /// By --op of all the numbers
    #[default]
    Aggregate,
    /// Stable if the shapes are the same; the measure is their distance
    Structure,
    /// By the depth of nesting
    Depth,
    /// By all the scalars in corresponding places
    Elementwise,
    /// By the first scalars that differ
    Lexicographic,
    /// By --op of each part, level by level
    Levels,
    /// A superset is increasing, and a subset decreasing
    Set,
    /// The straight-line distance
    Euclidean,
    /// The cosine of the angle
    Cosine,
    /// The share of members that both have
    Jaccard,
}

impl ModeName {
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

#[derive(Clone, Copy, Default, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OpName {
    #[default]
    Sum,
    Product,
    Min,
    Max,
    Mean,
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

//! Where intervals appear, disappear, split and merge.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Interval;

/// What happens at a node. It prints as its letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum NodeKind {
    /// `A`: no interval becomes one.
    Appear,
    /// `D`: one becomes none.
    Disappear,
    /// `S`: one becomes several.
    Split,
    /// `M`: several become one.
    Merge,
    /// `X`: several become several, by splitting and merging at once.
    Cross,
}

impl NodeKind {
    /// Its letter in the canonical text.
    pub fn letter(self) -> char {
        match self {
            Self::Appear => 'A',
            Self::Disappear => 'D',
            Self::Split => 'S',
            Self::Merge => 'M',
            Self::Cross => 'X',
        }
    }
}

impl fmt::Display for NodeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.letter().fmt(f)
    }
}

/// Intervals on the two sides of a boundary between slices that are linked together, other than one to one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node {
    time: i128,
    /// The inputs, and then the outputs. There is at least one.
    ports: Box<[Interval]>,
    inputs: usize,
}

impl Node {
    pub(super) fn new(time: i128, inputs: &[Interval], outputs: &[Interval]) -> Self {
        Self { time, ports: [inputs, outputs].concat().into(), inputs: inputs.len() }
    }

    /// What happens here.
    pub fn kind(&self) -> NodeKind {
        match (self.inputs().len(), self.outputs().len()) {
            (0, _) => NodeKind::Appear,
            (_, 0) => NodeKind::Disappear,
            (1, _) => NodeKind::Split,
            (_, 1) => NodeKind::Merge,
            _ => NodeKind::Cross,
        }
    }

    /// The time of the first slice after the boundary. For a `D`, that can be one past `i64::MAX`.
    pub fn time(&self) -> i128 {
        self.time
    }

    /// The in-ports, from the bottom up: the last intervals of the edges that end here.
    pub fn inputs(&self) -> &[Interval] {
        &self.ports[..self.inputs]
    }

    /// The out-ports, from the bottom up: the first intervals of the edges that start here.
    pub fn outputs(&self) -> &[Interval] {
        &self.ports[self.inputs..]
    }

    /// The least interval that covers every port.
    pub fn extent(&self) -> Interval {
        let cover = |a: Interval, b: &Interval| Interval { low: a.low.min(b.low), high: a.high.max(b.high) };
        self.ports.iter().fold(self.ports[0], cover)
    }
}

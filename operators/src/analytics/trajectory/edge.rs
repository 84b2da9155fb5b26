//! One interval followed from slice to slice.

use std::cmp::Ordering;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Interval, Relation};

/// Which way an interval moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Direction {
    /// `r`: one end rises, and neither falls.
    Rise,
    /// `f`: one end falls, and neither rises.
    Fall,
}

impl Direction {
    /// Its letter in the canonical text.
    pub fn letter(self) -> char {
        match self {
            Self::Rise => 'r',
            Self::Fall => 'f',
        }
    }
}

/// How an interval's length changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Growth {
    /// It gets longer.
    Expand,
    /// It gets shorter.
    Contract,
}

/// The move between two neighbouring slices of one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// The time of the later slice.
    pub time: i64,
    /// The interval in the later slice.
    pub to: Interval,
    /// `None` when the ends stay, or move opposite ways.
    pub direction: Option<Direction>,
    /// `None` when the length stays.
    pub growth: Option<Growth>,
}

/// A change of direction inside an edge: `C` in the canonical text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// The slice at which the last step in the old direction ends.
    pub first: i64,
    /// The slice at which the first step in the new direction starts.
    pub last: i64,
    /// The interval in slice `first`.
    pub interval: Interval,
    /// The old direction: `Rise` for a peak, `Fall` for a trough.
    pub from: Direction,
}

/// A stretch of an edge in one direction. The segments on both sides of a [`Turn`] include its slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Segment {
    /// Its first slice.
    pub first: i64,
    /// Its last slice.
    pub last: i64,
    /// The direction of all its steps that have one.
    pub direction: Direction,
}

/// The intervals between two nodes: one in each of one or more consecutive slices.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edge {
    pub(super) first: i64,
    pub(super) intervals: Vec<Interval>,
}

impl Edge {
    /// The time of its first slice.
    pub fn first(&self) -> i64 {
        self.first
    }

    /// The time of its last slice.
    pub fn last(&self) -> i64 {
        self.first + (self.intervals.len() - 1) as i64
    }

    /// From its source node's time up to its target node's.
    pub fn span(&self) -> Range<i128> {
        self.first.into()..i128::from(self.last()) + 1
    }

    /// Its interval in each slice, from the first.
    pub fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    /// Its intervals with their slice times.
    pub fn slices(&self) -> impl Iterator<Item = (i64, Interval)> + '_ {
        (self.first..=self.last()).zip(self.intervals.iter().copied())
    }

    /// Allen's relation of its [`span`](Self::span) to the other's.
    pub fn relation(&self, other: &Self) -> Relation {
        Relation::between(self.span(), other.span())
    }

    /// One step fewer than it has slices: a move into or out of a node is no step.
    pub fn steps(&self) -> impl Iterator<Item = Step> + '_ {
        self.slices().skip(1).zip(&self.intervals).map(|((time, to), from)| {
            let drift = to.low.cmp(&from.low) as i8 + to.high.cmp(&from.high) as i8;
            let direction = by_sign(drift.cmp(&0), Direction::Rise, Direction::Fall);
            let growth = by_sign(to.length().cmp(&from.length()), Growth::Expand, Growth::Contract);
            Step { time, to, direction, growth }
        })
    }

    /// Its changes of direction, in order.
    pub fn turns(&self) -> impl Iterator<Item = Turn> + '_ {
        let mut previous = None;
        self.steps().filter_map(move |step| {
            let direction = step.direction?;
            let (first, interval, from) = previous.replace((step.time, step.to, direction))?;
            (from != direction).then_some(Turn { first, last: step.time - 1, interval, from })
        })
    }

    /// Its rising and falling stretches, in order. A flat edge has none.
    pub fn segments(&self) -> Vec<Segment> {
        let (mut segments, mut first) = (Vec::new(), self.first);
        for turn in self.turns() {
            segments.push(Segment { first, last: turn.last, direction: turn.from });
            first = turn.first;
        }
        let closing = self.steps().filter_map(|step| step.direction).last();
        segments.extend(closing.map(|direction| Segment { first, last: self.last(), direction }));
        segments
    }

    /// Its segments' letters with `C` between them, such as `rCf`. It is empty for a flat edge.
    pub fn label(&self) -> String {
        self.segments().iter().flat_map(|segment| ['C', segment.direction.letter()]).skip(1).collect()
    }

    /// Its [`label`](Self::label), and then in parentheses an `e` for each stretch in which it expands and a `c` for each
    /// in which it contracts, such as `rCf(ec)`. It has no parentheses if its length never changes.
    pub fn label_with_growth(&self) -> String {
        let mut stretches = Vec::from_iter(self.steps().filter_map(|step| step.growth));
        stretches.dedup();
        let letters =
            String::from_iter(stretches.iter().map(|growth| if *growth == Growth::Expand { 'e' } else { 'c' }));
        if letters.is_empty() { self.label() } else { format!("{}({letters})", self.label()) }
    }
}

fn by_sign<T>(sign: Ordering, positive: T, negative: T) -> Option<T> {
    sign.is_ne().then_some(if sign.is_gt() { positive } else { negative })
}

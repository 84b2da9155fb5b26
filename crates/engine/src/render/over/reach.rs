//! How far frames reach from a row, in one direction.

use recant_plan::Row;
use recant_plan::operators::Frame;

/// A distinct row of a partition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// One column, which sorts it.
    pub order: Row,
    /// Its first sort key, if that is an integer. It is negated if the order is descending.
    pub position: Option<i128>,
    pub row: Row,
}

/// Enough for several frames, which may count rows or go by the sort key.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach {
    pub is_endless: bool,
    rows: u64,
    /// With 0, the rows that tie.
    span: Option<u64>,
}

impl Reach {
    /// `distance` says how far a frame reaches in this direction, unless it has no bound there.
    pub fn of(frames: impl Iterator<Item = Frame>, distance: impl Fn(Frame) -> Option<i128>) -> Self {
        frames.fold(Self::default(), |reach, frame| match distance(frame).map(|far| far.max(0) as u64) {
            None => Self { is_endless: true, ..reach },
            Some(span) if frame.is_range => Self { span: reach.span.max(Some(span)), ..reach },
            Some(rows) => Self { rows: reach.rows.max(rows), ..reach },
        })
    }

    /// Whether it takes in the `next` entry, which has so many rows `between` it and the `anchor`.
    pub fn takes(self, anchor: &Entry, between: u64, next: &Entry) -> bool {
        let is_within = |span: u64| match anchor.position.zip(next.position) {
            Some((a, b)) if span > 0 => a.abs_diff(b) <= span.into(),
            _ => anchor.order == next.order,
        };
        self.is_endless || between < self.rows || self.span.is_some_and(is_within)
    }
}

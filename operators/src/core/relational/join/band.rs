//! Which rows of one key match, and how long each is needed.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::RangeInclusive;

use super::kind::{JoinKind, Singles};
use crate::base::event_time::END;
use crate::core::relational::sides::Either;

/// A row's matches are neighbours on the other side, and move on as the row rises.
pub(crate) trait Band<V, W>: Debug + 'static {
    /// Whether a change on the right is late when left rows of its key have been freed.
    const REPORTS_RIGHT: bool = false;

    /// `Less` if the left row is too early to match the right, and `Greater` if it is too late.
    #[inline]
    fn place(&self, _left: &V, _right: &W) -> Ordering {
        Ordering::Equal
    }

    /// The event time of a row on a side that has a watermark.
    #[inline]
    fn time(&self, _row: &Either<V, W>) -> Option<i64> {
        None
    }

    /// The event time that the watermark must pass before a left row can go.
    fn left_due(&self, _left: &V) -> i64 {
        END
    }

    fn right_due(&self, _right: &W) -> i64 {
        END
    }
}

/// All rows match, and all are kept.
#[derive(Debug)]
pub(super) struct Whole;

impl<V, W> Band<V, W> for Whole {}

/// All rows match, and the right ones are kept.
#[derive(Debug)]
pub(crate) struct Table;

impl<V, W> Band<(i64, V), W> for Table {
    const REPORTS_RIGHT: bool = true;

    fn time(&self, row: &Either<(i64, V), W>) -> Option<i64> {
        if let Either::Left((time, _)) = row { Some(*time) } else { None }
    }

    fn left_due(&self, (time, _): &(i64, V)) -> i64 {
        *time
    }
}

/// Rows match if the right's event time, less the left's, is from `least` to `most`. If `least` is the greater, none do.
#[derive(Debug)]
pub(crate) struct Interval {
    least: i64,
    most: i64,
    /// How far below the watermark each side's rows are needed.
    kept: [u64; 2],
    /// How far below the watermark an output can change.
    pub(crate) delay: u64,
}

impl Interval {
    pub(crate) fn new(kind: JoinKind, range: RangeInclusive<i64>) -> Self {
        let bounds = if range.is_empty() { [1, 0] } else { [*range.start(), *range.end()] };
        let [least, most] = bounds.map(i128::from);
        let [left, right] = kind.singles().map(|singles| i128::from(singles != Singles::None));
        let span = |span: i128| if range.is_empty() { 0 } else { span.clamp(0, u64::MAX.into()) as u64 };
        // To tell whether a row that a change reaches has another match takes the rows that it reaches in turn.
        let kept = [most.max(right * (most - least)), (-least).max(left * (most - least))].map(span);
        Self { least: bounds[0], most: bounds[1], kept, delay: span(most.max(right * -least)) }
    }
}

impl<V, W> Band<(i64, V), (i64, W)> for Interval {
    #[inline]
    fn place(&self, left: &(i64, V), right: &(i64, W)) -> Ordering {
        match right.0.checked_sub(left.0) {
            None => left.0.cmp(&right.0),
            Some(apart) if apart > self.most => Ordering::Less,
            Some(apart) if apart < self.least => Ordering::Greater,
            _ => Ordering::Equal,
        }
    }

    #[inline]
    fn time(&self, (Either::Left((time, _)) | Either::Right((time, _))): &Either<(i64, V), (i64, W)>) -> Option<i64> {
        Some(*time)
    }

    fn left_due(&self, (time, _): &(i64, V)) -> i64 {
        time.saturating_add_unsigned(self.kept[0])
    }

    fn right_due(&self, (time, _): &(i64, W)) -> i64 {
        time.saturating_add_unsigned(self.kept[1])
    }
}

//! Windows whose bounds do not depend on the rows, behind one type.

use std::ops::{Range, RangeInclusive};

use super::{Sliding, Tumbling};
use crate::event_time::END;
use crate::{Rejection, Window};

/// Any of the fixed kinds of window, for programs that choose one at run time.
///
/// It divides event time into panes: the longest stretches whose times are all in the same windows.
#[derive(Clone, Debug)]
pub struct Windows {
    kind: Sliding,
    times: RangeInclusive<i64>,
}

impl From<Sliding> for Windows {
    fn from(kind: Sliding) -> Self {
        Self { times: kind.times(), kind }
    }
}

impl From<Tumbling> for Windows {
    fn from(tumbling: Tumbling) -> Self {
        tumbling.0.into()
    }
}

impl Windows {
    /// The event times all of whose windows can be represented. Rows at other times are rejected.
    pub fn times(&self) -> RangeInclusive<i64> {
        self.times.clone()
    }

    #[inline]
    pub(super) fn pane(&self, time: i64) -> Result<Range<i64>, Rejection> {
        if !self.times.contains(&time) {
            return Err(Rejection::Unrepresentable);
        }
        self.kind.pane(time).ok_or(Rejection::BetweenWindows)
    }

    /// The starts of the first and the last window that hold `time`, which must have a pane.
    #[inline]
    pub(super) fn starts(&self, time: i64) -> RangeInclusive<i64> {
        self.kind.starts(time)
    }

    #[inline]
    pub(super) fn next_start(&self, start: i64) -> i64 {
        self.kind.next_start(start)
    }

    #[inline]
    pub(super) fn starting_at(&self, start: i64) -> Window {
        Window { start, end: self.kind.end(start) }
    }

    /// The start of the earliest window that `watermark` leaves open.
    pub(super) fn first_open_start(&self, watermark: i64) -> i64 {
        if watermark == END { END } else { self.kind.first_open_start(watermark).min(END - 1) }
    }
}

//! Windows whose bounds do not depend on the rows, behind one type.

use std::ops::{Range, RangeInclusive};

use super::{Calendar, Sliding, Tumbling};
use crate::event_time::END;
use crate::{Rejection, Window};

/// Any of the fixed kinds of window, for programs that choose one at run time.
///
/// It divides event time into panes: the longest stretches whose times are all in the same windows.
#[derive(Clone, Debug)]
pub struct Windows {
    kind: Kind,
    times: RangeInclusive<i64>,
}

#[derive(Clone, Debug)]
enum Kind {
    Sliding(Sliding),
    Calendar(Calendar),
}

impl From<Sliding> for Windows {
    fn from(sliding: Sliding) -> Self {
        Self { times: sliding.times(), kind: Kind::Sliding(sliding) }
    }
}

impl From<Calendar> for Windows {
    fn from(calendar: Calendar) -> Self {
        Self { times: calendar.times(), kind: Kind::Calendar(calendar) }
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
        match &self.kind {
            Kind::Sliding(sliding) => sliding.pane(time).ok_or(Rejection::BetweenWindows),
            Kind::Calendar(calendar) => {
                let Window { start, end } = calendar.window(time);
                Ok(start..end)
            }
        }
    }

    /// The starts of the first and the last window that hold `time`, which must have a pane.
    #[inline]
    pub(super) fn starts(&self, time: i64) -> RangeInclusive<i64> {
        match &self.kind {
            Kind::Sliding(sliding) => sliding.starts(time),
            Kind::Calendar(calendar) => {
                let start = calendar.window(time).start;
                start..=start
            }
        }
    }

    #[inline]
    pub(super) fn next_start(&self, start: i64) -> i64 {
        match &self.kind {
            Kind::Sliding(sliding) => sliding.next_start(start),
            Kind::Calendar(calendar) => calendar.window(start).end,
        }
    }

    #[inline]
    pub(super) fn starting_at(&self, start: i64) -> Window {
        match &self.kind {
            Kind::Sliding(sliding) => Window { start, end: sliding.end(start) },
            Kind::Calendar(calendar) => calendar.window(start),
        }
    }

    /// The start of the earliest window that `watermark` leaves open.
    pub(super) fn first_open_start(&self, watermark: i64) -> i64 {
        match &self.kind {
            _ if watermark == END => END,
            Kind::Sliding(sliding) => sliding.first_open_start(watermark).min(END - 1),
            Kind::Calendar(calendar) if self.times.contains(&watermark) => calendar.window(watermark).start,
            Kind::Calendar(_) => watermark,
        }
    }
}

//! Event time: an `i64` in the row, in any unit, that says when something happened.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The watermark before any is known. No event time is below it.
pub(crate) const BEGINNING: i64 = i64::MIN;
/// The watermark once the input has finished. Every window ends at or before it.
pub(crate) const END: i64 = i64::MAX;

/// Whether a change at event time `time` comes too late for `watermark`. After the end, every change does.
#[inline]
pub(crate) fn is_late(time: i64, watermark: i64) -> bool {
    time < watermark || watermark == END
}

/// The event times from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Window {
    /// The first event time in the window.
    pub start: i64,
    /// The first event time after it.
    pub end: i64,
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {})", self.start, self.end)
    }
}

/// A watermark's `level`, moved back by `span`. The end of the input stays the end.
#[inline]
pub(crate) fn earlier(level: i64, span: u64) -> i64 {
    if level == END { END } else { level.saturating_sub_unsigned(span) }
}

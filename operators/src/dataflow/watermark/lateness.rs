//! How far the watermark trails the rows, and which rows it believes.

use std::ops::RangeInclusive;

use super::stretches::within_reach;
use crate::base::error::{Result, require};

/// Leaves room for any window shorter than 2^60. In nanoseconds since 1970, it is in the year 2225.
const LATEST_BELIEVED: i64 = 7 << 60;

/// How a [`Watermark`](crate::Watermark) follows the event times of rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lateness {
    pub(super) allowed: i64,
    pub(super) max_jump: Option<u64>,
    pub(super) starts_by_majority: bool,
    pub(super) times: RangeInclusive<i64>,
}

impl Lateness {
    /// The watermark trails the largest event time by `allowed`, which must not be negative.
    pub fn new(allowed: i64) -> Result<Self> {
        require(allowed >= 0, "the lateness", allowed, "zero or more")?;
        Ok(Self { allowed, max_jump: None, starts_by_majority: false, times: i64::MIN..=LATEST_BELIEVED })
    }

    /// Guards against a wrong clock: a row more than `jump` past the largest trusted time is admitted, but does not
    /// move the watermark. Within a logical time, trust passes from row to row in order of event time.
    ///
    /// When such rows are more than half of the inserts in two logical times in a row (those without inserts aside),
    /// the gap is real, and the least of them is trusted. The start of the stream is such a gap, so the watermark first
    /// moves at the second logical time.
    pub fn max_jump(self, jump: i64) -> Result<Self> {
        require(jump >= 0, "the maximum jump", jump, "zero or more")?;
        Ok(Self { max_jump: Some(jump.unsigned_abs()), ..self })
    }

    /// Under a [maximum jump](Self::max_jump), lets the watermark move at the first logical time already, if two or more
    /// of its inserts, and more than half, are within reach of each other.
    pub fn start_by_majority(self) -> Self {
        Self { starts_by_majority: true, ..self }
    }

    /// Whether `time` is no more than the maximum jump past `trusted`. Without a maximum jump, every time is.
    pub fn reaches(&self, trusted: i64, time: i64) -> bool {
        within_reach(trusted, self.max_jump, time)
    }

    /// How far the watermark trails the largest event time.
    pub fn allowed(&self) -> i64 {
        self.allowed
    }

    /// The [maximum jump](Self::max_jump), if there is one.
    pub fn jump(&self) -> Option<u64> {
        self.max_jump
    }

    /// Ignores rows outside `times`, so that one whose window cannot be represented does not move the watermark.
    ///
    /// The default is to ignore times above 7 * 2<sup>60</sup>, which serves any window shorter than 2<sup>60</sup>.
    /// [`Windows::times`](crate::Windows::times) gives the exact range.
    pub fn within(self, times: RangeInclusive<i64>) -> Self {
        Self { times, ..self }
    }
}

//! Windows of one size that start at regular steps.

use std::ops::{Range, RangeInclusive};

use crate::base::error::{Result, require};

/// The most windows that may hold one row.
const MOST_OVERLAP: i64 = 100_000;

/// Windows of length `size` that start at every multiple of `slide`, negative ones too.
///
/// The size need not be a multiple of the slide. If it is shorter, rows between two windows are rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sliding {
    size: i64,
    slide: i64,
    /// From 0 to below the slide.
    offset: i64,
}

/// Windows that follow each other with neither gap nor overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tumbling(pub(super) Sliding);

impl Tumbling {
    /// Windows of length `size`, which must be positive, that start at its multiples.
    pub fn new(size: i64) -> Result<Self> {
        Sliding::new(size, size).map(Self)
    }

    /// Moves every start by `offset`.
    pub fn offset(self, offset: i64) -> Self {
        Self(self.0.offset(offset))
    }
}

impl Sliding {
    /// Both must be positive, and at most 100,000 windows may hold one row.
    pub fn new(size: i64, slide: i64) -> Result<Self> {
        require(size > 0, "the window size", size, "positive")?;
        require(slide > 0, "the slide", slide, "positive")?;
        let sliding = Self { size, slide, offset: 0 };
        let overlap = sliding.overlap();
        require(overlap <= MOST_OVERLAP, "the number of windows for a row", overlap, "at most 100,000")?;
        Ok(sliding)
    }

    /// Moves every start by `offset`.
    pub fn offset(self, offset: i64) -> Self {
        Self { offset: offset.rem_euclid(self.slide), ..self }
    }

    pub(super) fn overlap(&self) -> i64 {
        (self.size - 1) / self.slide + 1
    }

    /// How far `time` is past the latest start.
    #[inline]
    fn phase(&self, time: i64) -> i64 {
        let phase = time.rem_euclid(self.slide) - self.offset;
        if phase < 0 { phase + self.slide } else { phase }
    }

    pub(super) fn times(&self) -> RangeInclusive<i64> {
        let least_start = i64::MIN + (self.slide - self.phase(i64::MIN)) % self.slide;
        let greatest_start = (i64::MAX - self.size) - self.phase(i64::MAX - self.size);
        least_start.saturating_add(self.size - self.slide)..=greatest_start.saturating_add(self.slide - 1)
    }

    /// Starts and ends cut each slide into two panes at most, however size and slide divide.
    #[inline]
    pub(super) fn pane(&self, time: i64) -> Option<Range<i64>> {
        let (phase, cut) = (self.phase(time), self.size % self.slide);
        let start = (phase < self.size).then(|| time - phase)?;
        Some(if phase < cut { start..start + cut } else { start + cut..start + self.slide })
    }

    #[inline]
    pub(super) fn starts(&self, time: i64) -> RangeInclusive<i64> {
        let phase = self.phase(time);
        let last = time - phase;
        last - (self.size - 1 - phase) / self.slide * self.slide..=last
    }

    #[inline]
    pub(super) fn next_start(&self, start: i64) -> i64 {
        start.saturating_add(self.slide)
    }

    #[inline]
    pub(super) fn end(&self, start: i64) -> i64 {
        start + self.size
    }

    pub(super) fn last_end(&self, watermark: i64) -> i64 {
        watermark
            .checked_sub(self.size)
            .map_or(i64::MIN, |last_closed| watermark.saturating_sub(self.phase(last_closed)))
    }

    pub(super) fn first_open_start(&self, watermark: i64) -> i64 {
        let Some(last_closed) = watermark.checked_sub(self.size) else { return i64::MIN };
        last_closed.saturating_add(self.slide - self.phase(last_closed))
    }
}

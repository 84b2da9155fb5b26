//! From changes in the counts of pixels to the runs that go and come.

use std::collections::BTreeMap;

use super::runs::{Run, Runs};
use crate::trajectory::Interval;

/// The counts, by (slice time, position), that are neither 0 nor 1. The runs tell the rest.
pub(super) type OddCounts = BTreeMap<(i64, i64), isize>;

/// Both lists are sorted, and no run is in both.
#[derive(Default)]
pub(super) struct Repaint {
    pub(super) gone: Vec<Run>,
    pub(super) come: Vec<Run>,
}

impl Repaint {
    /// What sorted `changes` would do to `runs`. It brings `odd` up to date.
    pub(super) fn new<V: Copy>(
        runs: &Runs<V>,
        odd: &mut OddCounts,
        changes: impl Iterator<Item = ((i64, i64), isize)>,
    ) -> Self {
        let mut repaint = Self::default();
        // Where the colour changes, going up a slice. Flipping a pixel toggles the borders below and above it.
        let mut borders = Vec::new();
        let mut toggle = |time: i64, interval: Interval| {
            let extent = interval.extent();
            if borders.pop_if(|last| *last == (time, extent.start)).is_none() {
                borders.push((time, extent.start));
            }
            borders.push((time, extent.end));
        };
        let mut changes = changes.peekable();
        while let Some((pixel @ (time, position), mut diff)) = changes.next() {
            while let Some((_, more)) = changes.next_if(|next| next.0 == pixel) {
                diff = diff.wrapping_add(more);
            }
            let dot = Interval { low: position, high: position };
            let mut near = runs.touching(time.into(), dot).map(|(interval, _)| interval);
            let (upper, lower) = (near.next(), near.next());
            let black = upper.is_some_and(|run| (run.low..=run.high).contains(&position));
            let count = odd.remove(&pixel).unwrap_or(black.into()).wrapping_add(diff);
            if !matches!(count, 0 | 1) {
                odd.insert(pixel, count);
            }
            if black != (count > 0) {
                toggle(time, dot);
                for interval in lower.into_iter().chain(upper) {
                    if repaint.gone.last() != Some(&(time, interval)) {
                        repaint.gone.push((time, interval));
                        toggle(time, interval);
                    }
                }
            }
        }
        borders.sort_unstable();
        let mut left = borders.chunk_by(|a, b| a == b).filter(|same| same.len() % 2 == 1).map(|same| same[0]);
        while let (Some((time, start)), Some((_, end))) = (left.next(), left.next()) {
            repaint.come.push((time, Interval { low: start as i64, high: (end - 1) as i64 }));
        }
        repaint
    }
}

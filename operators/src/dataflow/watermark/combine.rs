//! Kernels that make one watermark's levels from others'. Every worker runs them on the same input.

use crate::NetCounts;
use crate::base::event_time::BEGINNING;
use crate::dataflow::shell::{Kernel, Sink};

/// The watermark, as far as a second level lets it rise.
pub(super) struct Capped {
    cap: Cap,
    level: i64,
}

pub(super) enum Cap {
    /// The greatest of the changes, which are another watermark's levels.
    Greatest(i64),
    /// The least of the live rows, if there are any.
    Least(NetCounts<i64>),
}

impl Capped {
    pub(super) fn new(cap: Cap) -> Self {
        Self { cap, level: BEGINNING }
    }
}

impl Kernel for Capped {
    type In = i64;
    type Out = i64;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (i64, isize)>) {
        match &mut self.cap {
            Cap::Greatest(greatest) => *greatest = changes.fold(*greatest, |greatest, (level, _)| greatest.max(level)),
            Cap::Least(times) => times.extend(changes),
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<i64>, _: &mut impl Sink<()>) {
        let level = watermark.min(match &self.cap {
            Cap::Greatest(greatest) => *greatest,
            Cap::Least(times) => times.live().next().map_or(watermark, |(time, _)| *time),
        });
        if level > self.level {
            self.level = level;
            out.emit(level, 1);
        }
    }
}

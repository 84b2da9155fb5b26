//! The watermark of the sessions' output: the input's, held back to the start of the earliest open session.
//!
//! A later change alters an open session or starts one at or above the input's watermark, so it is never below this.

use std::collections::BTreeMap;

use differential_dataflow::VecCollection;

use crate::event_time::BEGINNING;
use crate::shell::{Kernel, Shell, Sink};
use crate::{LogicalTime, Watermark};

/// `starts` holds each worker's earliest start. It is empty if there is no watermark.
pub(super) fn behind<'s, T: LogicalTime>(
    starts: VecCollection<'s, T, i64>,
    watermark: Option<&Watermark<'s, T>>,
) -> Watermark<'s, T> {
    let Some(watermark) = watermark else { return Watermark::from_levels(starts) };
    let shell = Shell::new("SessionWatermark", starts).watermark(Some(watermark.levels()));
    let hold = Hold { starts: Starts::default(), level: BEGINNING };
    // Only the worker that gets the starts knows the level; the others would pass the input's on as it is.
    let levels = shell.routed(|_| 0, hold).0;
    let speaks = levels.inner.scope().index() == 0;
    Watermark::from_levels(levels.filter(move |_| speaks))
}

/// A multiset of event times.
#[derive(Default)]
pub(super) struct Starts(BTreeMap<i64, isize>);

impl Starts {
    pub(super) fn update(&mut self, start: i64, diff: isize) {
        let count = self.0.entry(start).or_default();
        *count += diff;
        if *count == 0 {
            self.0.remove(&start);
        }
    }

    pub(super) fn earliest(&self) -> Option<i64> {
        self.0.keys().next().copied()
    }
}

struct Hold {
    starts: Starts,
    level: i64,
}

impl Kernel for Hold {
    type In = i64;
    type Out = i64;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (i64, isize)>) {
        changes.for_each(|(start, diff)| self.starts.update(start, diff));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<i64>, _: &mut impl Sink<()>) {
        let level = self.starts.earliest().map_or(watermark, |start| start.min(watermark));
        if level > self.level {
            self.level = level;
            out.emit(level, 1);
        }
    }
}

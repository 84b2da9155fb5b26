//! Progress in event time: what is late, and which state can be freed.

mod lateness;
mod stretches;
mod tracker;

use std::hash::Hash;

use differential_dataflow::{AsCollection, Hashable, VecCollection};
use timely::dataflow::operators::generic::operator::empty;
use timely::dataflow::operators::vec::{Broadcast, Filter};

pub use lateness::Lateness;
pub use tracker::WatermarkState;

use tracker::{News, Tracker};

use crate::LogicalTime;
use crate::sealed::Sealed;
use crate::shell::Shell;

/// A level of event time that never falls and that every worker sees. Make it once, and hand it to each operator.
///
/// A change at logical time t is late when its event time is below the watermark as it stood before t. A window closes
/// at t when its end is at or below the watermark after t. `i64::MAX` stands for the end of the input: every window
/// closes, and every later change is late.
///
/// It comes from the rows, by [`WatermarkRows::watermark`], or from the caller, by [`Watermark::from_levels`].
#[derive(Clone)]
pub struct Watermark<'s, T: LogicalTime> {
    /// Broadcast already. The watermark is the greatest so far.
    levels: VecCollection<'s, T, i64>,
}

impl<'s, T: LogicalTime> Watermark<'s, T> {
    /// The greatest level inserted so far, on any worker. A retraction does not lower it, even in the same logical time.
    pub fn from_levels(levels: VecCollection<'s, T, i64>) -> Self {
        Self { levels: levels.inner.filter(|update| update.2 > 0).broadcast().as_collection() }
    }

    /// At each logical time, the greater of the two.
    pub fn max(self, other: Self) -> Self {
        Self { levels: self.levels.concat(other.levels) }
    }

    /// The levels that it is raised to. Every worker sees all of them, and the watermark is the greatest so far.
    pub fn levels(&self) -> VecCollection<'s, T, i64> {
        self.levels.clone()
    }

    /// The watermark of an operator's output. `hold_back` must not fall as its argument rises.
    pub(crate) fn held_back(&self, hold_back: impl FnMut(i64) -> i64 + 'static) -> Self {
        Self { levels: self.levels().map(hold_back) }
    }
}

/// Derives a [`Watermark`] from rows of the form (key, (event time, value)).
pub trait WatermarkRows<'s, T: LogicalTime>: Sealed {
    /// The largest event time inserted so far, less the [`Lateness`].
    ///
    /// It does not fall when that row is retracted, but a row that comes and goes within one logical time never counts.
    /// Rows are told apart by their event time and a 64-bit hash. No state is kept from one logical time to the next,
    /// other than the times that are waiting under [`Lateness::max_jump`]. A change costs O(1), or O(log n) with a
    /// maximum jump.
    fn watermark(&self, lateness: Lateness) -> Watermark<'s, T>;

    /// As [`watermark`](Self::watermark), for a run that goes on from another.
    ///
    /// It also returns the watermark's state, as a collection of at most one row. Put that row into `earlier`, at a
    /// logical time before any of the rows, and the watermark behaves as if it had never stopped.
    fn watermark_from(
        &self,
        lateness: Lateness,
        earlier: VecCollection<'s, T, WatermarkState>,
    ) -> (Watermark<'s, T>, VecCollection<'s, T, WatermarkState>);
}

impl<'s, T, K, V> WatermarkRows<'s, T> for VecCollection<'s, T, (K, (i64, V))>
where
    T: LogicalTime,
    K: Clone + Hash + 'static,
    V: Clone + Hash + 'static,
{
    fn watermark(&self, lateness: Lateness) -> Watermark<'s, T> {
        self.watermark_from(lateness, empty(self.inner.scope()).as_collection()).0
    }

    fn watermark_from(
        &self,
        lateness: Lateness,
        earlier: VecCollection<'s, T, WatermarkState>,
    ) -> (Watermark<'s, T>, VecCollection<'s, T, WatermarkState>) {
        let is_first_worker = self.inner.scope().index() == 0;
        let marks = self.clone().map(|(key, (time, value))| (time, (key, time, value).hashed()));
        let (stretches, _) =
            Shell::new("WatermarkStretches", marks).routed(|mark| mark.1, stretches::Find::new(&lateness));
        let everywhere = stretches.map(News::Inserts).concat(earlier.map(News::Earlier)).inner.broadcast();
        let (levels, state) = Shell::new("Watermark", everywhere.as_collection()).in_place(Tracker::new(&lateness));
        (Watermark { levels }, state.filter(move |_| is_first_worker))
    }
}

//! Progress in event time: what is late, and which state can be freed.

mod combine;
mod lateness;
mod marks;
mod news;
mod sources;
mod stretches;
mod tracker;

use std::hash::Hash;

use differential_dataflow::{AsCollection, VecCollection};
use timely::dataflow::Scope;
use timely::dataflow::operators::generic::operator::empty;
use timely::dataflow::operators::vec::{Broadcast, Filter};

pub use lateness::Lateness;
pub use news::WatermarkNews;
pub use sources::SourcesState;
pub use tracker::WatermarkState;

use combine::{Cap, Capped};
use tracker::Tracker;

use crate::base::event_time::{BEGINNING, END, earlier};
use crate::dataflow::shell::Shell;
use crate::sealed::Sealed;
use crate::{LogicalTime, NetCounts};

/// A level of event time that never falls and that every worker sees. It belongs to one collection: an operator's
/// output may be older than its input, and so has a watermark of its own. [`Timed`](crate::Timed) keeps the two together.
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

    /// As [`from_levels`](Self::from_levels), where every worker has all the `levels` already, and none is retracted.
    pub fn from_levels_on_each_worker(levels: VecCollection<'s, T, i64>) -> Self {
        Self { levels }
    }

    /// As [`WatermarkRows::watermark_from`], for an operator that picks a few rows to stand for all of its own. Every
    /// worker weighs each of those, which saves a round among them. It does not rise to the end when the `news` ends.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::kernel::WatermarkNews;
    /// use recant_operators::prelude::*;
    ///
    /// let lateness = Lateness::new(5)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let workers = scope.peers();
    ///     let news = scope.new_collection_from([20, 30]).1.flat_map(move |time| WatermarkNews::of_row(time, 0, workers));
    ///     Watermark::from_news(news, &lateness).0.levels().assert_eq(scope.new_collection_from([25]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    pub fn from_news(
        news: VecCollection<'s, T, WatermarkNews>,
        lateness: &Lateness,
    ) -> (Self, VecCollection<'s, T, WatermarkState>) {
        let tracker = Tracker::new(lateness, news.scope().peers(), news.scope().index() == 0);
        let (levels, state) = Shell::new("Watermark", news).parameters(lateness).routed(|news| news.worker, tracker);
        (Self { levels }, state)
    }

    /// At each logical time, the greater of the two.
    pub fn max(self, other: Self) -> Self {
        Self { levels: self.levels.concat(other.levels) }
    }

    /// At each logical time, the lesser of the two: the watermark of two collections together.
    pub fn min(self, other: Self) -> Self {
        if self.levels.inner.name() == other.levels.inner.name() {
            return self;
        }
        self.capped("LesserWatermark", other.levels, Cap::Greatest(BEGINNING))
    }

    /// This watermark, less `span`: that of rows whose event times have been moved back by at most so much.
    pub fn earlier_by(&self, span: u64) -> Self {
        if span == 0 { self.clone() } else { self.held_back(move |level| earlier(level, span)) }
    }

    /// Holds this watermark back to the slowest of several sources, so that a fast one makes no row of another late.
    ///
    /// `open` lists the sources, as (source, event time). A logical time that inserts any replaces the whole list, so a
    /// source that has ended is left out from then on. Each has reached the time that it is listed with, or the largest
    /// of its `times` that `lateness` trusts, if that is later; one that is listed with `i64::MAX` holds nothing. The
    /// result rises no higher than the least of these, less the lateness, and never falls. Retractions are ignored.
    ///
    /// It also returns its state, which `earlier` takes as in [`WatermarkRows::watermark_from`]. That has one entry for
    /// each listed source, and a logical time costs O(1) for each of them and O(log n) for each of its `times`.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let lateness = Lateness::new(5)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let rows = scope.new_collection_from([(1, (90, ())), (2, (30, ()))]).1;
    ///     let open = scope.new_collection_from([(1, i64::MIN), (2, i64::MIN)]).1;
    ///     let times = rows.clone().map(|(source, (time, ()))| (source, time));
    ///     let earlier = scope.new_collection_from([]).1;
    ///     let (held, _) = Watermark::from_levels(scope.new_collection_from([85]).1).held_by_slowest(&lateness, open, times, earlier);
    ///     held.levels().assert_eq(scope.new_collection_from([25]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    pub fn held_by_slowest(
        self,
        lateness: &Lateness,
        open: VecCollection<'s, T, (u64, i64)>,
        times: VecCollection<'s, T, (u64, i64)>,
        earlier: VecCollection<'s, T, SourcesState>,
    ) -> (Self, VecCollection<'s, T, SourcesState>) {
        let is_first_worker = open.inner.scope().index() == 0;
        let (inserts, _) = Shell::new("SourceStretches", times).in_place(sources::Gather::new(lateness));
        let listed = open.map(|(source, time)| sources::News::Listed(source, time));
        let everywhere = inserts.concat(listed).concat(earlier.map(sources::News::Earlier)).inner.broadcast();
        let shell = Shell::new("SlowestSource", everywhere.as_collection()).watermark(&self);
        let (levels, state) = shell.in_place(sources::Slowest::new(lateness));
        (Self { levels }, state.filter(move |_| is_first_worker))
    }

    /// Each level that it rises to, inserted once at that logical time.
    pub fn levels(&self) -> VecCollection<'s, T, i64> {
        let (scope, never) = (self.levels.scope(), Self::never(self.levels.scope()));
        let is_first_worker = scope.index() == 0;
        self.capped("Levels", never.levels, Cap::Greatest(END)).levels.filter(move |_| is_first_worker)
    }

    /// For an operator that runs on every worker: each sees all the levels, and the watermark is the greatest so far.
    /// Their counts mean nothing.
    pub fn levels_on_each_worker(&self) -> VecCollection<'s, T, i64> {
        self.levels.clone()
    }

    /// One that stays at the beginning.
    pub(crate) fn never(scope: Scope<'s, T>) -> Self {
        Self { levels: empty(scope).as_collection() }
    }

    /// This watermark, but no higher than the least of `times`, which may be on any worker.
    pub(crate) fn held_at(&self, times: VecCollection<'s, T, i64>) -> Self {
        self.capped("HeldWatermark", times.inner.broadcast().as_collection(), Cap::Least(NetCounts::default()))
    }

    fn capped(&self, name: &'static str, changes: VecCollection<'s, T, i64>, cap: Cap) -> Self {
        Self { levels: Shell::new(name, changes).watermark(self).in_place(Capped::new(cap)).0 }
    }

    /// The watermark of an operator's output. `hold_back` must not fall as its argument rises.
    pub(crate) fn held_back(&self, hold_back: impl FnMut(i64) -> i64 + 'static) -> Self {
        Self { levels: self.levels.clone().map(hold_back) }
    }
}

/// Derives a [`Watermark`] from rows of the form (key, (event time, value)).
pub trait WatermarkRows<'s, T: LogicalTime>: Sealed {
    /// The largest event time inserted so far, less the [`Lateness`]. When the rows' inputs have all been dropped, it
    /// rises to the end.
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
        let (_, watermark, state) = follow(self.clone(), lateness, earlier);
        (watermark, state)
    }
}

type Rows<'s, T, K, V> = VecCollection<'s, T, (K, (i64, V))>;

/// Hands the rows on, which saves a copy of each, with their watermark and its state.
pub(crate) fn follow<'s, T: LogicalTime, K: Hash + 'static, V: Hash + 'static>(
    rows: Rows<'s, T, K, V>,
    lateness: Lateness,
    earlier: VecCollection<'s, T, WatermarkState>,
) -> (Rows<'s, T, K, V>, Watermark<'s, T>, VecCollection<'s, T, WatermarkState>) {
    let workers = rows.scope().peers();
    let (rows, marks, ends) = marks::marked(rows);
    let tell = marks::Tell { find: stretches::Find::new(&lateness), workers };
    let (inserts, _) = Shell::new("WatermarkStretches", marks).routed(|mark| mark.1, tell);
    let earlier = earlier.flat_map(move |state| WatermarkNews::of_earlier(state, workers));
    let (watermark, state) = Watermark::from_news(inserts.concatenate([earlier, ends]), &lateness);
    (rows, watermark, state)
}

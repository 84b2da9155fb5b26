//! Rows together with their watermark, so that operators chain.

mod admission;
mod joins;
mod rejected;
mod sequences;
mod windows;

use std::cell::RefCell;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::rc::Rc;

use differential_dataflow::{AsCollection, VecCollection};
use timely::dataflow::operators::generic::operator::empty;

pub use rejected::Rejected;

use crate::dataflow::stateless::{filtered, flat_mapped, mapped};
use crate::dataflow::watermark::follow;
use crate::sealed::Sealed;
use crate::{Lateness, LogicalTime, Rejection, Watermark, Windows};

type Rows<'s, T, K, V> = VecCollection<'s, T, (K, (i64, V))>;

/// Rows of the form (key, (event time, value)), with the watermark that belongs to them.
///
/// Each operator frees its state as the watermark passes, and returns its output with the watermark of that output. So in
/// any chain, only the first operator that keeps state can find a row late. [`rows`](Self::rows) gives the result as
/// differential's collection, and [`rejected`](Self::rejected) all that was turned away.
///
/// A window's result has the last event time in its window. So after a window, "each key and event time" means each key
/// and window.
///
/// ```
/// use std::cmp::Reverse;
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::prelude::*;
///
/// let (minutes, lateness) = (Tumbling::new(60)?, Lateness::new(5)?);
/// recant_operators::timely::example(move |scope| {
///     let clicks = [('a', 3), ('b', 10), ('b', 20), ('a', 70)].map(|(page, time)| (page, (time, ())));
///     let counts = scope.new_collection_from(clicks).1.timed(lateness).window_final(minutes, Count);
///     let busiest = counts.map(|page, (_, count)| ((), (page, count))).top_by(1, |&(_, count)| Reverse(count));
///     busiest.rows().assert_eq(scope.new_collection_from([((), (59, ('b', 2))), ((), (119, ('a', 1)))]).1);
/// });
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[must_use]
pub struct Timed<'s, T: LogicalTime, K: 'static, V: 'static> {
    rows: Rows<'s, T, K, V>,
    watermark: Watermark<'s, T>,
    /// Whether no change is late for the watermark.
    is_admitted: bool,
    /// The windows that these rows go to next. They are all known by the time that the dataflow runs.
    windows_ahead: Rc<RefCell<Vec<Windows>>>,
    rejections: Vec<rejected::Source<'s, T>>,
}

/// Pairs rows of the form (key, (event time, value)) with a watermark.
pub trait TimedRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// These rows, with the [watermark](crate::WatermarkRows::watermark) that follows them.
    fn timed(self, lateness: Lateness) -> Timed<'s, T, K, V>;
}

impl<'s, T: LogicalTime, K: Clone + Hash + 'static, V: Clone + Hash + 'static> TimedRows<'s, T, K, V>
    for Rows<'s, T, K, V>
{
    fn timed(self, lateness: Lateness) -> Timed<'s, T, K, V> {
        let earlier = empty(self.scope()).as_collection();
        let (rows, watermark, _) = follow(self, lateness, earlier);
        Timed::new(rows, watermark)
    }
}

impl<'s, T: LogicalTime, V: Clone + Hash + 'static> Timed<'s, T, (), V> {
    /// Events that have no key yet, each at the event time that `time` finds in it, with the watermark that follows them.
    pub fn of_events(events: VecCollection<'s, T, V>, lateness: Lateness, time: impl Fn(&V) -> i64 + 'static) -> Self {
        mapped(events, move |event| ((), (time(&event), event))).timed(lateness)
    }
}

impl<'s, T: LogicalTime, K: Clone + 'static, V: Clone + 'static> Timed<'s, T, K, V> {
    /// Any rows with any watermark. Those that come below it are late.
    pub fn new(rows: Rows<'s, T, K, V>, watermark: Watermark<'s, T>) -> Self {
        Self { rows, watermark, is_admitted: false, windows_ahead: Rc::default(), rejections: Vec::new() }
    }

    /// The rows. What an operator has freed is not retracted, so they hold every result so far.
    pub fn rows(&self) -> Rows<'s, T, K, V> {
        self.rows.clone()
    }

    /// What `shape` makes of each row's key, event time and value. It is faster than a `map` on [`rows`](Self::rows).
    pub fn rows_as<D: 'static>(&self, shape: impl Fn(K, i64, V) -> D + 'static) -> VecCollection<'s, T, D> {
        mapped(self.rows(), move |(key, (time, value))| shape(key, time, value))
    }

    /// Their watermark.
    pub fn watermark(&self) -> &Watermark<'s, T> {
        &self.watermark
    }

    /// Every change that an operator up to here has rejected. Unless this is called, a runner stops at the first.
    pub fn rejected(&self) -> VecCollection<'s, T, Rejected> {
        empty(self.rows.scope()).as_collection().concatenate(self.rejections.iter().map(|source| source()))
    }

    /// Lets the watermark also rise with `other`, such as a runner's end of input.
    pub fn ended_by(self, other: Watermark<'s, T>) -> Self {
        Self { watermark: self.watermark.max(other), is_admitted: false, ..self }
    }

    /// Gives each row another key and value, at the same event time.
    pub fn map<L: Clone + 'static, W: Clone + 'static>(
        self,
        function: impl Fn(K, V) -> (L, W) + 'static,
    ) -> Timed<'s, T, L, W> {
        let keep_time = move |(key, (time, value))| {
            let (key, value) = function(key, value);
            (key, (time, value))
        };
        self.reshape(|rows| mapped(rows, keep_time))
    }

    /// Makes any number of rows of each, at the same event time.
    pub fn flat_map<L: Clone + 'static, W: Clone + 'static, I: IntoIterator<Item = (L, W)>>(
        self,
        function: impl Fn(K, V) -> I + 'static,
    ) -> Timed<'s, T, L, W> {
        self.reshape(|rows| {
            flat_mapped(rows, move |(key, (time, value))| {
                function(key, value).into_iter().map(move |(key, value)| (key, (time, value)))
            })
        })
    }

    /// The rows that `keeps` holds for.
    pub fn filter(self, keeps: impl Fn(&K, &V) -> bool + 'static) -> Self {
        self.reshape(|rows| filtered(rows, move |(key, (_, value))| keeps(key, value)))
    }

    /// Copies each row's event time into its value, for the functions that follow.
    pub fn with_time(self) -> Timed<'s, T, K, (i64, V)> {
        self.reshape(|rows| mapped(rows, |(key, (time, value))| (key, (time, (time, value)))))
    }

    /// Gives each row the event time that `time` makes of its old one and its value.
    ///
    /// That may be any later time, or up to `most_earlier` before. The watermark falls back by as much, and a row that is
    /// moved further may be late.
    pub fn retime(self, most_earlier: u64, time: impl Fn(i64, &V) -> i64 + 'static) -> Self {
        let rows = mapped(self.rows(), move |(key, (old, value))| (key, (time(old, &value), value)));
        Self { is_admitted: false, ..self.output(rows, self.watermark.earlier_by(most_earlier)) }
    }

    /// The rows of both, with the lesser of the two watermarks.
    pub fn concat(self, other: Self) -> Self {
        let both = self.output(self.rows().concat(other.rows()), self.watermark.clone().min(other.watermark.clone()));
        Self { is_admitted: self.is_admitted && other.is_admitted, ..both.beside(&other) }
    }

    /// For a step that keeps no state and moves no row in time.
    fn reshape<L, W>(self, step: impl FnOnce(Rows<'s, T, K, V>) -> Rows<'s, T, L, W>) -> Timed<'s, T, L, W> {
        let Self { rows, watermark, is_admitted, windows_ahead, rejections } = self;
        Timed { rows: step(rows), watermark, is_admitted, windows_ahead, rejections }
    }

    /// An operator's output, of which no change is late for `watermark`.
    pub(crate) fn output<L, W>(&self, rows: Rows<'s, T, L, W>, watermark: Watermark<'s, T>) -> Timed<'s, T, L, W> {
        Timed { rows, watermark, is_admitted: true, windows_ahead: Rc::default(), rejections: self.rejections.clone() }
    }

    pub(crate) fn rejecting<R: Clone + Debug + 'static>(
        self,
        operator: &'static str,
        rejected: VecCollection<'s, T, (R, Rejection)>,
    ) -> Self {
        self.rejecting_as(operator, rejected, |row| row)
    }

    /// `shown` gives a rejected row the form in which it came.
    fn rejecting_as<R: Clone + 'static, S: Debug + 'static>(
        mut self,
        operator: &'static str,
        rejected: VecCollection<'s, T, (R, Rejection)>,
        shown: fn(R) -> S,
    ) -> Self {
        self.rejections.push(rejected::source(operator, rejected, shown));
        self
    }

    /// With the rejections of an operator's second input.
    fn beside<L, W>(self, other: &Timed<'s, T, L, W>) -> Self {
        Self { rejections: rejected::merged(&self.rejections, &other.rejections), ..self }
    }
}

impl<T: LogicalTime, K: Clone, V: Clone> Clone for Timed<'_, T, K, V> {
    fn clone(&self) -> Self {
        Self {
            is_admitted: self.is_admitted,
            windows_ahead: self.windows_ahead.clone(),
            ..self.output(self.rows(), self.watermark.clone())
        }
    }
}

impl<T: LogicalTime, K, V> Debug for Timed<'_, T, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timed").finish_non_exhaustive()
    }
}

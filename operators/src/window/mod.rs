//! An aggregate for each key and window of event time.

#[cfg(feature = "bare-kernels")]
pub(crate) mod bare;
mod grid;
mod kernel;
mod sliding;

use std::hash::Hash;

use differential_dataflow::{AsCollection, ExchangeData, Hashable, VecCollection};
use timely::dataflow::operators::generic::operator::empty;

pub use grid::Windows;
pub use sliding::{Sliding, Tumbling};

use crate::aggregate::Aggregate;
use crate::event_time::is_late;
use crate::fold::Combine;
use crate::sealed::Sealed;
use crate::shell::Shell;
use crate::{LogicalTime, Rejection, Watermark, Window};
use kernel::{Emit, Panes};

/// Aggregates rows of the form (key, (event time, value)) in windows.
pub trait WindowRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// One row (key, (window, result)) for each window that has more inserts than retractions.
    ///
    /// A change that alters a result retracts the old one and inserts the new; one that does not emits nothing. A diff
    /// of 2 is two rows. Nulls and NaN are up to the aggregate. With no watermark, no row is late, no window closes,
    /// and one state is kept for each key and window until it is zero. A change costs one update of the aggregate;
    /// each pane that a logical time touches costs one merge for each of its windows, and each such window one read.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let spec = Tumbling::new(10)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let readings = scope.new_collection_from([('a', (1, 20)), ('a', (4, 999)), ('a', (7, 30))]).1;
    ///     let wrong = scope.new_collection_from([('a', (4, 999))]).1;
    ///     let means = readings.concat(wrong.negate()).window(spec, Mean).results;
    ///     means.assert_eq(scope.new_collection_from([('a', (Window { start: 0, end: 10 }, Some(25.into())))]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    fn window<A: Aggregate<V>>(self, spec: impl Into<Windows>, aggregate: A) -> Windowed<'s, T, K, V, A::Output>;

    /// As [`window`](Self::window), but late changes are rejected, and windows close and are freed as `watermark`
    /// passes their ends. A closed window's result is not retracted.
    fn window_with<A: Aggregate<V>>(
        self,
        spec: impl Into<Windows>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, A::Output>;

    /// As [`window_with`](Self::window_with), but each result is read and emitted only once, when its window closes.
    fn window_final<A: Aggregate<V>>(
        self,
        spec: impl Into<Windows>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, A::Output>;
}

type Rejected<'s, T, K, V> = VecCollection<'s, T, ((K, (i64, V)), Rejection)>;

/// The outputs of [`WindowRows::window`] and [`WindowRows::window_with`].
#[non_exhaustive]
pub struct Windowed<'s, T: LogicalTime, K: 'static, V: 'static, O: 'static> {
    /// Every window's result as it stands.
    pub results: VecCollection<'s, T, (K, (Window, O))>,
    /// Each window's final result, inserted when it closes.
    pub closed: VecCollection<'s, T, (K, (Window, O))>,
    /// The changes that are in no window, and why.
    pub rejected: Rejected<'s, T, K, V>,
    /// The start of the earliest window still open. No change to `results` or `closed` is late for it, whichever time
    /// in its window stands for the row, so the next window can take it.
    pub watermark: Watermark<'s, T>,
}

/// The outputs of [`WindowRows::window_final`], which mean what they do in [`Windowed`].
#[non_exhaustive]
pub struct FinalWindows<'s, T: LogicalTime, K: 'static, V: 'static, O: 'static> {
    /// Each window's final result, inserted when it closes.
    pub closed: VecCollection<'s, T, (K, (Window, O))>,
    /// The changes that are in no window, and why.
    pub rejected: Rejected<'s, T, K, V>,
    /// The start of the earliest window still open.
    pub watermark: Watermark<'s, T>,
}

impl<'s, T, K, V> WindowRows<'s, T, K, V> for VecCollection<'s, T, (K, (i64, V))>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    V: 'static,
{
    fn window<A: Aggregate<V>>(self, spec: impl Into<Windows>, aggregate: A) -> Windowed<'s, T, K, V, A::Output> {
        build(self, spec.into(), aggregate, None, Emit::Results)
    }

    fn window_with<A: Aggregate<V>>(
        self,
        spec: impl Into<Windows>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, A::Output> {
        build(self, spec.into(), aggregate, Some(watermark), Emit::ResultsAndClosed)
    }

    fn window_final<A: Aggregate<V>>(
        self,
        spec: impl Into<Windows>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, A::Output> {
        let Windowed { closed, rejected, watermark, .. } =
            build(self, spec.into(), aggregate, Some(watermark), Emit::Closed);
        FinalWindows { closed, rejected, watermark }
    }
}

fn build<'s, T: LogicalTime, K: ExchangeData + Hash, V: 'static, A: Aggregate<V>>(
    rows: VecCollection<'s, T, (K, (i64, V))>,
    windows: Windows,
    aggregate: A,
    watermark: Option<&Watermark<'s, T>>,
    emit: Emit,
) -> Windowed<'s, T, K, V, A::Output> {
    let (scope, levels) = (rows.inner.scope(), || watermark.map(Watermark::levels));
    let combine = Combine::new(aggregate.clone(), into_panes(windows.clone()));
    let (partials, rejected) = Shell::new("WindowCombine", rows).watermark(levels()).in_place(combine);
    let kernel = Panes::new(windows.clone(), aggregate, emit);
    let (results, closed) =
        Shell::new("Window", partials).watermark(levels()).routed(|((key, _), _)| key.hashed(), kernel);
    let watermark = match watermark {
        Some(watermark) => watermark.held_back(move |level| windows.first_open_start(level)),
        None => Watermark::from_levels(empty(scope).as_collection()),
    };
    Windowed { results, closed, rejected, watermark }
}

type Placed<K, V> = Result<((K, i64), V), ((K, (i64, V)), Rejection)>;

/// Groups rows by key and the start of their pane.
fn into_panes<K, V>(windows: Windows) -> impl FnMut((K, (i64, V)), i64) -> Placed<K, V> {
    // Most rows are in the pane of the row before, which saves the divisions.
    let mut pane = 0..0;
    move |(key, (time, value)), watermark| {
        let placed = match pane.contains(&time) {
            true => Ok(()),
            false => windows.pane(time).map(|found| pane = found),
        };
        match placed {
            Err(why @ Rejection::Unrepresentable) => Err(((key, (time, value)), why)),
            _ if is_late(time, watermark) => Err(((key, (time, value)), Rejection::Late)),
            Err(why) => Err(((key, (time, value)), why)),
            Ok(()) => Ok(((key, pane.start), value)),
        }
    }
}

//! An aggregate for each key and window of event time.

mod apply;
mod assign;
#[cfg(feature = "bare-kernels")]
pub(crate) mod bare;
mod calendar;
mod fill;
mod fixed;
mod grid;
mod kernel;
mod session;
mod sliding;
mod spec;
mod sweep;

use std::hash::Hash;

use differential_dataflow::{Data, ExchangeData, VecCollection};

pub(crate) use assign::Assign;
pub use calendar::Calendar;
pub(crate) use fill::Fill;
pub use fixed::merge_panes;
pub use grid::Windows;
pub use session::Session;
pub use sliding::{Sliding, Tumbling};
pub(crate) use spec::Build;
pub use spec::WindowSpec;

use crate::aggregate::Aggregate;
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark, Window};
use spec::Reads;

/// Aggregates rows of the form (key, (event time, value)) in windows.
///
/// The event time is an `i64`: on rows of any other form, the compiler finds none of these methods. The value may be an
/// `f64`, but a [`Number`](crate::Number) lets the rejected rows be sorted, as an output or a join needs.
pub trait WindowRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// One row (key, (window, result)) for each window that has more inserts than retractions.
    ///
    /// A change that alters a result retracts the old one and inserts the new; one that does not emits nothing. A diff
    /// of 2 is two rows. Nulls and NaN are up to the aggregate. With no watermark, no row is late, no window closes,
    /// and one state is kept for each key and window until it is zero. A change costs one update of the aggregate;
    /// each pane that a logical time touches costs one merge for each of its windows, and each such window one read.
    /// [`Session`] states how sessions differ.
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
    fn window<A: Aggregate<V>>(self, spec: impl WindowSpec<V>, aggregate: A) -> Windowed<'s, T, K, V, A::Output>;

    /// As [`window`](Self::window), but windows close and are freed as `watermark` passes their ends. A closed
    /// window's result is not retracted.
    ///
    /// A change goes to each of its windows that is still open, and is reported as [`Rejection::Late`] if any of them
    /// has closed. For sessions, a change below the watermark is late and changes nothing.
    fn window_with<A: Aggregate<V>>(
        self,
        spec: impl WindowSpec<V>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, A::Output>;

    /// As [`window_with`](Self::window_with), but each result is read and emitted only once, when its window closes.
    ///
    /// Where windows overlap, one state is kept for each pane, so memory does not grow with the overlap. Each window
    /// that closes costs one [`unmerge`](Aggregate::unmerge). An aggregate for which
    /// [order matters](Aggregate::order_matters) still has a state for each window.
    fn window_final<A: Aggregate<V>>(
        self,
        spec: impl WindowSpec<V>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, A::Output>;

    /// One row (key, (window, item)) for each item that `function` makes of a window's rows.
    ///
    /// The function gets the key, the window, and the distinct rows as (event time, value, count) in sorted order.
    /// Rows whose count is negative are left out. It is called once for each logical time that touches a window which
    /// has a result under [`window`](Self::window), and only the items that differ from the last call's are emitted.
    /// Each window keeps its rows and its items, so a change costs O(n) and the function, for n rows in each window
    /// that it touches. Prefer an [`Aggregate`] where one will do.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let spec = Tumbling::new(10)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let pages = scope.new_collection_from([(7, (4, 'c')), (7, (1, 'a')), (7, (2, 'b'))]).1;
    ///     let wrong = scope.new_collection_from([(7, (2, 'b'))]).1;
    ///     let paths = pages.concat(wrong.negate()).window_apply(spec, |_, _, rows| {
    ///         [rows.iter().map(|&(_, page, _)| page).collect::<String>()]
    ///     });
    ///     let expected = (7, (Window { start: 0, end: 10 }, "ac".to_string()));
    ///     paths.results.assert_eq(scope.new_collection_from([expected]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    fn window_apply<I: IntoIterator<Item: Data>>(
        self,
        spec: impl WindowSpec<V>,
        function: impl Fn(&K, Window, &[(i64, &V, isize)]) -> I + 'static,
    ) -> Windowed<'s, T, K, V, I::Item>
    where
        V: ExchangeData;

    /// As [`window_apply`](Self::window_apply), with a watermark as in [`window_with`](Self::window_with).
    fn window_apply_with<I: IntoIterator<Item: Data>>(
        self,
        spec: impl WindowSpec<V>,
        function: impl Fn(&K, Window, &[(i64, &V, isize)]) -> I + 'static,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, I::Item>
    where
        V: ExchangeData;

    /// As [`window_apply_with`](Self::window_apply_with), but the function is called only once for each window, when
    /// it closes. Until then a change costs O(log n).
    fn window_apply_final<I: IntoIterator<Item: Data>>(
        self,
        spec: impl WindowSpec<V>,
        function: impl Fn(&K, Window, &[(i64, &V, isize)]) -> I + 'static,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, I::Item>
    where
        V: ExchangeData;
}

type Rejected<'s, T, K, V> = VecCollection<'s, T, ((K, (i64, V)), Rejection)>;

/// The outputs of [`WindowRows::window`] and [`WindowRows::window_with`].
#[non_exhaustive]
pub struct Windowed<'s, T: LogicalTime, K: 'static, V: 'static, O: 'static> {
    /// Every window's result as it stands.
    pub results: VecCollection<'s, T, (K, (Window, O))>,
    /// Each window's final result, inserted when it closes.
    pub closed: VecCollection<'s, T, (K, (Window, O))>,
    /// The changes that are in no window, or are late for one of theirs, and why.
    pub rejected: Rejected<'s, T, K, V>,
    /// The start of the earliest window still open. No change to `results` or `closed` is late for it, whichever time
    /// in its window stands for the row, so the next window can take it. An open session of any key holds it back,
    /// for as long as that session lasts.
    pub watermark: Watermark<'s, T>,
}

/// The outputs of [`WindowRows::window_final`], which mean what they do in [`Windowed`].
#[non_exhaustive]
pub struct FinalWindows<'s, T: LogicalTime, K: 'static, V: 'static, O: 'static> {
    /// Each window's final result, inserted when it closes.
    pub closed: VecCollection<'s, T, (K, (Window, O))>,
    /// The changes that are in no window, or are late for one of theirs, and why.
    pub rejected: Rejected<'s, T, K, V>,
    /// The start of the earliest window still open.
    pub watermark: Watermark<'s, T>,
}

impl<'s, T: LogicalTime, K, V, O> Windowed<'s, T, K, V, O> {
    fn into_final(self) -> FinalWindows<'s, T, K, V, O> {
        FinalWindows { closed: self.closed, rejected: self.rejected, watermark: self.watermark }
    }
}

impl<'s, T, K, V> WindowRows<'s, T, K, V> for VecCollection<'s, T, (K, (i64, V))>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    V: 'static,
{
    fn window<A: Aggregate<V>>(self, spec: impl WindowSpec<V>, aggregate: A) -> Windowed<'s, T, K, V, A::Output> {
        spec.build(self, aggregate, None, Reads::Live)
    }

    fn window_with<A: Aggregate<V>>(
        self,
        spec: impl WindowSpec<V>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, A::Output> {
        spec.build(self, aggregate, Some(watermark), Reads::Live)
    }

    fn window_final<A: Aggregate<V>>(
        self,
        spec: impl WindowSpec<V>,
        aggregate: A,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, A::Output> {
        spec.build(self, aggregate, Some(watermark), Reads::AtClose).into_final()
    }

    fn window_apply<I: IntoIterator<Item: Data>>(
        self,
        spec: impl WindowSpec<V>,
        function: impl Fn(&K, Window, &[(i64, &V, isize)]) -> I + 'static,
    ) -> Windowed<'s, T, K, V, I::Item>
    where
        V: ExchangeData,
    {
        apply::build(self, spec, function, None, Reads::Live)
    }

    fn window_apply_with<I: IntoIterator<Item: Data>>(
        self,
        spec: impl WindowSpec<V>,
        function: impl Fn(&K, Window, &[(i64, &V, isize)]) -> I + 'static,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, I::Item>
    where
        V: ExchangeData,
    {
        apply::build(self, spec, function, Some(watermark), Reads::Live)
    }

    fn window_apply_final<I: IntoIterator<Item: Data>>(
        self,
        spec: impl WindowSpec<V>,
        function: impl Fn(&K, Window, &[(i64, &V, isize)]) -> I + 'static,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, I::Item>
    where
        V: ExchangeData,
    {
        apply::build(self, spec, function, Some(watermark), Reads::AtClose).into_final()
    }
}

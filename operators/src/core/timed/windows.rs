//! Windows, and the operators that work within each.

use std::hash::Hash;

use differential_dataflow::{Data, ExchangeData, VecCollection};

use super::Timed;
use crate::aggregate::Aggregate;
use crate::core::relational::{Form, top};
use crate::core::window::{Assign, Build, Fill};
use crate::dataflow::shell::Shell;
use crate::dataflow::stateless::mapped;
use crate::{LogicalTime, Tumbling, Window, WindowRows, WindowSpec, Windows};

/// Each key's result for a window.
type Results<'s, T, K, O> = Timed<'s, T, K, (Window, O)>;

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: Data> Timed<'s, T, K, V> {
    /// Each window's result as it stands, as in [`WindowRows::window_with`].
    pub fn window<A: Aggregate<V>>(self, spec: impl WindowSpec<V>, aggregate: A) -> Results<'s, T, K, A::Output> {
        self.windows_ahead.borrow_mut().extend(Build::grid(&spec));
        let windowed = self.rows().window_with(spec, aggregate, &self.watermark);
        self.results(windowed.results).rejecting("window", windowed.rejected)
    }

    /// Each window's result once, when it closes, as in [`WindowRows::window_final`].
    pub fn window_final<A: Aggregate<V>>(self, spec: impl WindowSpec<V>, aggregate: A) -> Results<'s, T, K, A::Output> {
        self.windows_ahead.borrow_mut().extend(Build::grid(&spec));
        let windowed = self.rows().window_final(spec, aggregate, &self.watermark);
        self.results(windowed.closed).rejecting("window_final", windowed.rejected)
    }

    /// As [`window_final`](Self::window_final), with empty windows too: up to `most_empty` in a row after each that has a
    /// result, at the end of the input as well. They have what the aggregate gives for no rows, such as a count of 0.
    pub fn window_filled<A: Aggregate<V>>(
        self,
        windows: impl Into<Windows>,
        aggregate: A,
        most_empty: usize,
    ) -> Results<'s, T, K, A::Output> {
        let windows = windows.into();
        let closed = self.window_final(windows.clone(), aggregate.clone());
        let shell = Shell::new("Fill", closed.rows().map(|(key, (_, result))| (key, result))).parameters(most_empty);
        // All of a key's windows have closed on one worker.
        closed.results(shell.watermark(&closed.watermark).in_place(Fill::new(windows, aggregate, most_empty)).0)
    }

    /// Each row once for each of its windows that is open, at the last event time in that window. It keeps no state.
    ///
    /// It is how [`top_by`](Self::top_by) and the others come to work on windows of plain rows. A change is reported as
    /// late if any of its windows has closed.
    pub fn in_windows(self, windows: impl Into<Windows>) -> Results<'s, T, K, V> {
        let windows = windows.into();
        self.windows_ahead.borrow_mut().push(windows.clone());
        let shell = Shell::new("InWindows", self.rows()).watermark(&self.watermark).parameters(&windows);
        let (rows, rejected) = shell.in_place(Assign::new(windows));
        self.output(rows, self.watermark.clone()).rejecting("in_windows", rejected)
    }

    /// A result for each key and event time, as in [`GroupRows::group`](crate::GroupRows::group). Each is freed when the
    /// watermark passes its time.
    pub fn group<A: Aggregate<V>>(self, aggregate: A) -> Timed<'s, T, K, A::Output> {
        let instants = Tumbling::new(1).expect("1 is positive");
        let windowed = self.rows().window_with(instants, aggregate, &self.watermark);
        let rows = windowed.results.map(|(key, (instant, result))| (key, (instant.start, result)));
        self.output(rows, self.watermark.clone()).rejecting("group", windowed.rejected)
    }

    /// A result changes only while its window is open, and so while its last time is not below the watermark.
    fn results<O: Clone>(&self, results: VecCollection<'s, T, (K, (Window, O))>) -> Results<'s, T, K, O> {
        self.output(
            mapped(results, |(key, (window, result))| (key, (window.end - 1, (window, result)))),
            self.watermark.clone(),
        )
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData> Timed<'s, T, K, V> {
    /// The first `count` rows of each key and event time, as in [`TopRows::top_by`](crate::TopRows::top_by). They are
    /// freed when the watermark passes that time.
    pub fn top_by<O: Clone + Ord + 'static>(self, count: usize, order: impl Fn(&V) -> O + 'static) -> Self {
        self.top((count, Form::Plain), order, |_, value| value)
    }

    /// As [`top_by`](Self::top_by), with each row's rank from 1.
    pub fn ranked_top_by<O: Clone + Ord + 'static>(
        self,
        count: usize,
        order: impl Fn(&V) -> O + 'static,
    ) -> Timed<'s, T, K, (usize, V)> {
        self.top((count, Form::Ranked), order, |rank, value| (rank, value))
    }

    /// As [`top_by`](Self::top_by), and with the rows that tie with the last.
    pub fn top_with_ties_by<O: Clone + Ord + 'static>(self, count: usize, order: impl Fn(&V) -> O + 'static) -> Self {
        self.top((count, Form::tied_by_order()), order, |_, value| value)
    }

    /// As [`top_with_ties_by`](Self::top_with_ties_by), for values that sort as they should already, so that nothing is
    /// kept beside them. Those that `are_tied` must be neighbours in that order.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let lateness = Lateness::new(5)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let laps = |laps: &[(u32, char)]| scope.new_collection_from(laps.to_vec()).1.map(|lap| ((), (0, lap)));
    ///     let fastest = laps(&[(61, 'a'), (58, 'b'), (58, 'c')]).timed(lateness).top_with_ties(1, |a, b| a.0 == b.0);
    ///     fastest.rows().assert_eq(laps(&[(58, 'b'), (58, 'c')]));
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    pub fn top_with_ties(self, count: usize, are_tied: impl Fn(&V, &V) -> bool + 'static) -> Self {
        self.top((count, Form::WithTies(Box::new(move |a, b| are_tied(&a.1, &b.1)))), |_| (), |_, value| value)
    }

    /// The one row of each key and event time for which `order` gives the least.
    pub fn dedup_by<O: Clone + Ord + 'static>(self, order: impl Fn(&V) -> O + 'static) -> Self {
        self.top_by(1, order)
    }

    fn top<O: Clone + Ord + 'static, W: Clone + 'static>(
        self,
        wanted: (usize, Form<O, V>),
        order: impl Fn(&V) -> O + 'static,
        shape: impl Fn(usize, V) -> W + 'static,
    ) -> Timed<'s, T, K, W> {
        let rows = mapped(self.rows(), |(key, (time, value))| ((key, time), value));
        let shape = move |(key, time), rank, value| (key, (time, shape(rank, value)));
        let (rows, late) = top(rows, wanted, order, Some((&self.watermark, |(_, time)| *time)), shape);
        let shown = |((key, time), value)| (key, (time, value));
        self.output(rows, self.watermark.clone()).rejecting_as("top_by", late, shown)
    }
}

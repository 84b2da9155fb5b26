//! Joins that free their rows as the watermark passes.

use std::hash::Hash;
use std::ops::RangeInclusive;

use differential_dataflow::{ExchangeData, VecCollection};

use super::Timed;
use crate::core::relational::{Interval, Table, asof_join_with, join_within};
use crate::{JoinKind, LogicalTime, Window, Windows};

/// A value, with the event time and the value of its match.
type Matched<V, W> = (V, Option<(i64, W)>);
/// A row of a join in which either side may be missing.
type Padded<V, W> = (Option<V>, Option<W>);

/// Counts, retractions and keys are as in [`JoinRows`](crate::JoinRows), and a change costs O(log n) on average, plus the
/// outputs that it changes. With two watermarks, the lesser says which rows are late and which are freed.
impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData> Timed<'s, T, K, V> {
    /// Each pair of rows with the same key and the same event time, such as two results for one window.
    pub fn join<W: ExchangeData>(self, other: Timed<'s, T, K, W>) -> Timed<'s, T, K, (V, W)> {
        self.within("join", JoinKind::Inner, other, 0..=0, |left, right| Some((left?.clone(), right?.1.clone())))
    }

    /// As [`join`](Self::join), of any kind.
    pub fn join_as<W: ExchangeData>(self, kind: JoinKind, other: Timed<'s, T, K, W>) -> Timed<'s, T, K, Padded<V, W>> {
        self.within("join", kind, other, 0..=0, |left, right| Some((left.cloned(), right.map(|right| right.1.clone()))))
    }

    /// Each pair of rows with the same key, where the other's event time less this one's is in the range `apart`. A pair has
    /// this row's event time.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let lateness = Lateness::new(5)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let rows = |rows: Vec<(u8, (i64, char))>| scope.new_collection_from(rows).1;
    ///     let orders = rows(vec![(1, (100, 'o'))]).timed(lateness.clone());
    ///     let payments = rows(vec![(1, (105, 'p')), (1, (130, 'q')), (1, (190, 'r'))]).concat(rows(vec![(1, (105, 'p'))]).negate());
    ///     let paid = orders.interval_join(payments.timed(lateness), 0..=60);
    ///     paid.rows().assert_eq(scope.new_collection_from([(1, (100, ('o', (130, 'q'))))]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    pub fn interval_join<W: ExchangeData>(
        self,
        other: Timed<'s, T, K, W>,
        apart: RangeInclusive<i64>,
    ) -> Timed<'s, T, K, (V, (i64, W))> {
        self.within("interval_join", JoinKind::Inner, other, apart, |left, right| Some((left?.clone(), right?.clone())))
    }

    /// As [`interval_join`](Self::interval_join), of any kind. A row without a match comes out at once, at its own event
    /// time, and is retracted if one arrives.
    pub fn interval_join_as<W: ExchangeData>(
        self,
        kind: JoinKind,
        other: Timed<'s, T, K, W>,
        apart: RangeInclusive<i64>,
    ) -> Timed<'s, T, K, Padded<V, (i64, W)>> {
        self.within("interval_join", kind, other, apart, |left, right| Some((left.cloned(), right.cloned())))
    }

    /// Each pair of rows with the same key, once for each window that holds both. See [`in_windows`](Self::in_windows).
    pub fn window_join<W: ExchangeData>(
        self,
        other: Timed<'s, T, K, W>,
        windows: impl Into<Windows>,
    ) -> Timed<'s, T, K, (Window, (V, W))> {
        let joined = self.window_join_as(JoinKind::Inner, other, windows);
        joined.flat_map(|key, (window, (left, right))| Some((key, (window, left.zip(right)?))))
    }

    /// As [`window_join`](Self::window_join), of any kind.
    pub fn window_join_as<W: ExchangeData>(
        self,
        kind: JoinKind,
        other: Timed<'s, T, K, W>,
        windows: impl Into<Windows>,
    ) -> Timed<'s, T, K, (Window, Padded<V, W>)> {
        let windows = windows.into();
        self.in_windows(windows.clone()).within("window_join", kind, other.in_windows(windows), 0..=0, |left, right| {
            let right = right.map(|(_, right)| right);
            let window = left.map(|left| left.0).or(right.map(|right| right.0))?;
            Some((window, (left.map(|left| left.1.clone()), right.map(|right| right.1.clone()))))
        })
    }

    /// Each row with the last of `other`'s at or before it, as in [`asof_join`](crate::AsofJoinRows::asof_join), if that is
    /// at most `tolerance` earlier.
    ///
    /// Below the watermark each key keeps one row of `other`: without a tolerance, for good.
    pub fn asof_join<W: ExchangeData>(
        self,
        other: Timed<'s, T, K, W>,
        tolerance: Option<u64>,
    ) -> Timed<'s, T, K, Matched<V, W>> {
        let watermark = self.watermark.clone().min(other.watermark.clone());
        let own = Self { watermark: watermark.clone(), ..self }.admitted("asof_join");
        let other = Timed { watermark: watermark.clone(), ..other }.admitted("asof_join");
        let rows = asof_join_with(own.rows(), other.rows(), tolerance.unwrap_or(u64::MAX), &watermark);
        own.output(rows, watermark).beside(&other)
    }

    /// Each row with each of `table`'s that has its key. The table has no event time, and is kept whole.
    ///
    /// A change to the table reaches the rows that the watermark has not passed or, just ahead of windows, those whose
    /// windows are all open. If its key has had earlier rows, it is also reported as late. For that, a mark is kept for each
    /// key whose rows have been freed.
    pub fn table_join<W: ExchangeData>(self, table: VecCollection<'s, T, (K, W)>) -> Timed<'s, T, K, (V, W)> {
        self.with_table(JoinKind::Inner, table, |value, entry| Some((value.clone(), entry?.clone())))
    }

    /// As [`table_join`](Self::table_join), and with `None` for each row that has no match.
    pub fn left_table_join<W: ExchangeData>(
        self,
        table: VecCollection<'s, T, (K, W)>,
    ) -> Timed<'s, T, K, (V, Option<W>)> {
        self.with_table(JoinKind::Left, table, |value, entry| Some((value.clone(), entry.cloned())))
    }

    fn within<W: ExchangeData, O: Clone + 'static>(
        self,
        operator: &'static str,
        kind: JoinKind,
        other: Timed<'s, T, K, W>,
        apart: RangeInclusive<i64>,
        shape: impl Fn(Option<&V>, Option<&(i64, W)>) -> Option<O> + 'static,
    ) -> Timed<'s, T, K, O> {
        let band = Interval::new(kind, apart);
        let (watermark, delay) = (self.watermark.clone().min(other.watermark.clone()), band.delay);
        let (rows, late) =
            join_within(kind, band, (self.rows(), other.rows()), Some(&watermark), move |left, right| {
                let time = left.map(|left| left.0).or(right.map(|right| right.0))?;
                Some((time, shape(left.map(|(_, value)| value), right)?))
            });
        self.output(rows, watermark.earlier_by(delay)).beside(&other).rejecting(operator, late)
    }

    fn with_table<W: ExchangeData, O: ExchangeData>(
        self,
        kind: JoinKind,
        table: VecCollection<'s, T, (K, W)>,
        shape: impl Fn(&V, Option<&W>) -> Option<O> + 'static,
    ) -> Timed<'s, T, K, O> {
        let watermark = self.watermark_for_windows();
        let (rows, late) = join_within(kind, Table, (self.rows(), table), Some(&watermark), move |row, entry| {
            row.and_then(|(time, value)| Some((*time, shape(value, entry)?)))
        });
        self.passed(rows, watermark).rejecting("table_join", late)
    }
}

//! Each row with its neighbours in order.

mod kernel;
mod neighbours;
mod rolling;
mod stretch;

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};

use crate::dataflow::shell::{Shell, by_key};
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark};
pub(crate) use kernel::Sequences;
pub(crate) use neighbours::Reach;
pub(crate) use rolling::roll;
pub use rolling::{Frame, RollingRows};
pub(crate) use stretch::Stretches;

/// (key, (row, neighbour)), where both are (position, value).
pub(crate) type Pair<K, P, V> = (K, ((P, V), Option<(P, V)>));

/// Pairs rows of the form (key, (position, value)) with their neighbours.
///
/// Each key's rows are in order of position, and then of value, so ties do not depend on arrival.
pub trait SequenceRows<'s, T: LogicalTime, K: 'static, P: 'static, V: 'static>: Sealed {
    /// One row (key, (row, earlier)) for each row, where `earlier` is `k` places before it, or `None` for the first `k`.
    /// With a `k` of 0, a row is paired with itself.
    ///
    /// An insert or a retraction changes only the pairs that reach across it, and nothing is emitted that the same
    /// logical time undoes. A diff of 2 is two rows, next to each other. A row whose net count is negative is ignored
    /// until inserts make up for it. Nulls and NaN are values like any other. Every distinct row is kept, and all of a
    /// key's rows on one worker. A change costs O(log n + k), whatever its diff.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let prices = scope.new_collection_from([('a', (1, 20)), ('a', (4, 999)), ('a', (7, 30))]).1;
    ///     let wrong = scope.new_collection_from([('a', (4, 999))]).1;
    ///     let expected = scope.new_collection_from([('a', ((1, 20), None)), ('a', ((7, 30), Some((1, 20))))]).1;
    ///     prices.concat(wrong.negate()).lag(1).assert_eq(expected);
    /// });
    /// ```
    fn lag(self, k: usize) -> VecCollection<'s, T, Pair<K, P, V>>;

    /// As [`lag`](Self::lag), with the row `k` places after, or `None` for the last `k`.
    fn lead(self, k: usize) -> VecCollection<'s, T, Pair<K, P, V>>;

    /// As [`lag`](Self::lag), for positions that are event times, of type `i64`. Late changes are rejected.
    ///
    /// Of the rows below `watermark`, only each key's last `k` are kept, which are all that a later row can reach. They
    /// stay until the end of the input. The pairs of the rows that are freed are not retracted.
    fn lag_with(self, k: usize, watermark: &Watermark<'s, T>) -> Sequenced<'s, T, K, V>
    where
        Self: Into<VecCollection<'s, T, (K, (i64, V))>>;

    /// As [`lag_with`](Self::lag_with), with the row `k` places after. The pairs of a key's last `k` rows below the
    /// watermark can still change, so those rows hold back the watermark of the output.
    fn lead_with(self, k: usize, watermark: &Watermark<'s, T>) -> Sequenced<'s, T, K, V>
    where
        Self: Into<VecCollection<'s, T, (K, (i64, V))>>;
}

/// The outputs of [`SequenceRows::lag_with`] and [`SequenceRows::lead_with`].
#[non_exhaustive]
pub struct Sequenced<'s, T: LogicalTime, K: 'static, V: 'static> {
    /// Every admitted row with its neighbour, as (key, (row, neighbour)).
    pub results: VecCollection<'s, T, Pair<K, i64, V>>,
    /// The changes that came late.
    pub rejected: VecCollection<'s, T, Rejected<K, V>>,
    /// No change to `results` is late for it, by the event time of its row.
    pub watermark: Watermark<'s, T>,
}

type Neighbours<K, R> = Sequences<K, R, Stretches<R, Reach>>;
type Rejected<K, V> = ((K, (i64, V)), Rejection);

impl<'s, T, K, P, V> SequenceRows<'s, T, K, P, V> for VecCollection<'s, T, (K, (P, V))>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    P: ExchangeData,
    V: ExchangeData,
{
    fn lag(self, k: usize) -> VecCollection<'s, T, Pair<K, P, V>> {
        neighbours(self, Reach::Back(k))
    }

    fn lead(self, k: usize) -> VecCollection<'s, T, Pair<K, P, V>> {
        neighbours(self, Reach::Ahead(k))
    }

    fn lag_with(self, k: usize, watermark: &Watermark<'s, T>) -> Sequenced<'s, T, K, V>
    where
        Self: Into<VecCollection<'s, T, (K, (i64, V))>>,
    {
        let shell = Shell::new("Lag", self.into()).watermark(watermark).parameters(k);
        let (results, rejected) = shell.routed(by_key, bounded(Reach::Back(k)));
        Sequenced { results, rejected, watermark: watermark.clone() }
    }

    fn lead_with(self, k: usize, watermark: &Watermark<'s, T>) -> Sequenced<'s, T, K, V>
    where
        Self: Into<VecCollection<'s, T, (K, (i64, V))>>,
    {
        let shell = Shell::new("Lead", self.into()).watermark(watermark).parameters(k);
        let ((results, rejected), watermark) = shell.holding(by_key, bounded(Reach::Ahead(k)));
        Sequenced { results, rejected, watermark }
    }
}

fn neighbours<T: LogicalTime, K: ExchangeData + Hash, R: ExchangeData>(
    rows: VecCollection<'_, T, (K, R)>,
    reach: Reach,
) -> VecCollection<'_, T, (K, (R, Option<R>))> {
    Shell::new("Neighbours", rows).parameters(reach).routed(by_key, Sequences::new(Stretches::new(reach), None)).0
}

fn bounded<K: ExchangeData + Hash, V: ExchangeData>(reach: Reach) -> Neighbours<K, (i64, V)> {
    Sequences::new(Stretches::new(reach), Some(|(time, _)| *time))
}

/// The rows whose net count is positive, with that count. Unlike `checked`, it remembers the others.
pub(crate) fn live<T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData>(
    rows: VecCollection<'_, T, (K, V)>,
) -> VecCollection<'_, T, (K, V)> {
    neighbours(rows, Reach::Back(0)).map(|(key, (value, _))| (key, value))
}

//! Each row with its neighbours in order.

mod chunks;
mod kernel;
mod rows;
mod stretch;

use std::hash::Hash;

use differential_dataflow::{ExchangeData, Hashable, VecCollection};

use crate::sealed::Sealed;
use crate::dataflow::shell::Shell;
use crate::{LogicalTime, Rejection, Watermark};
pub(crate) use kernel::Neighbours;
pub(crate) use stretch::Reach;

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
    /// watermark can still change.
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
}

type Rejected<K, V> = ((K, (i64, V)), Rejection);

impl<'s, T, K, P, V> SequenceRows<'s, T, K, P, V> for VecCollection<'s, T, (K, (P, V))>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    P: ExchangeData,
    V: ExchangeData,
{
    fn lag(self, k: usize) -> VecCollection<'s, T, Pair<K, P, V>> {
        Shell::new("Lag", self).routed(by_key, Neighbours::new(Reach::Back(k), None)).0
    }

    fn lead(self, k: usize) -> VecCollection<'s, T, Pair<K, P, V>> {
        Shell::new("Lead", self).routed(by_key, Neighbours::new(Reach::Ahead(k), None)).0
    }

    fn lag_with(self, k: usize, watermark: &Watermark<'s, T>) -> Sequenced<'s, T, K, V>
    where
        Self: Into<VecCollection<'s, T, (K, (i64, V))>>,
    {
        bounded(Shell::new("Lag", self.into()), Reach::Back(k), watermark)
    }

    fn lead_with(self, k: usize, watermark: &Watermark<'s, T>) -> Sequenced<'s, T, K, V>
    where
        Self: Into<VecCollection<'s, T, (K, (i64, V))>>,
    {
        bounded(Shell::new("Lead", self.into()), Reach::Ahead(k), watermark)
    }
}

fn bounded<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData>(
    shell: Shell<'s, T, (K, (i64, V))>,
    reach: Reach,
    watermark: &Watermark<'s, T>,
) -> Sequenced<'s, T, K, V> {
    let kernel = Neighbours::new(reach, Some(|(time, _)| *time));
    let (results, rejected) = shell.watermark(watermark).routed(by_key, kernel);
    Sequenced { results, rejected }
}

fn by_key<K: Hash, R>((key, _): &(K, R)) -> u64 {
    key.hashed()
}

//! Joins each row with the latest row of another collection.

mod kernel;

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};

use super::sides::both;
use crate::dataflow::shell::{Shell, by_key};
use crate::sealed::Sealed;
use crate::{LogicalTime, Watermark};
use kernel::{Asof, Matched, Timing};

/// Joins rows of the form (key, (position, value)) by key and position. A position is anything ordered.
pub trait AsofJoinRows<'s, T: LogicalTime, K: 'static, P: 'static, V: 'static>: Sealed {
    /// Every left row, as (key, (position, (value, match))). The match is the (position, value) of the last right row
    /// with the same key at or before the left row's position, or `None`.
    ///
    /// When a right row is retracted, the left rows that matched it move to the one before. Of right rows at one
    /// position, the greatest value is the last. A left row keeps its count, and repeats of a right row make no
    /// difference. A row whose net count is negative is held, and ignored until inserts cancel it. Keys match by `Eq`,
    /// `None` included. Each distinct row of both sides is kept. A change costs O(log n) plus the outputs that it
    /// changes, and those are consolidated.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let trades = scope.new_collection_from([('k', (2, 'p')), ('k', (10, 'q'))]).1;
    ///     let prices = scope.new_collection_from([('k', (5, 70)), ('k', (9, 999)), ('k', (11, 72))]).1;
    ///     let wrong = scope.new_collection_from([('k', (9, 999))]).1;
    ///     let expected = scope.new_collection_from([('k', (2, ('p', None))), ('k', (10, ('q', Some((5, 70)))))]).1;
    ///     trades.asof_join(prices.concat(wrong.negate())).assert_eq(expected);
    /// });
    /// ```
    fn asof_join<W: ExchangeData>(
        self,
        right: VecCollection<'s, T, (K, (P, W))>,
    ) -> VecCollection<'s, T, Matched<K, P, V, W>>;
}

impl<'s, T, K, P, V> AsofJoinRows<'s, T, K, P, V> for VecCollection<'s, T, (K, (P, V))>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    P: ExchangeData,
    V: ExchangeData,
{
    fn asof_join<W: ExchangeData>(
        self,
        right: VecCollection<'s, T, (K, (P, W))>,
    ) -> VecCollection<'s, T, Matched<K, P, V, W>> {
        Shell::new("AsofJoin", both(self, right)).routed(by_key, Asof::new(None)).0
    }
}

/// A match is at most `tolerance` earlier than its left row. No change may be late for `watermark`.
pub(crate) fn asof_join_with<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData, W: ExchangeData>(
    left: VecCollection<'s, T, (K, (i64, V))>,
    right: VecCollection<'s, T, (K, (i64, W))>,
    tolerance: u64,
    watermark: &Watermark<'s, T>,
) -> VecCollection<'s, T, Matched<K, i64, V, W>> {
    let shell = Shell::new("AsofJoin", both(left, right)).watermark(watermark).parameters(tolerance);
    shell.routed(by_key, Asof::new(Some(Timing { time: |time| *time, tolerance }))).0
}

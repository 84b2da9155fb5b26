//! Each row with the rows around it.

use std::hash::Hash;

use differential_dataflow::ExchangeData;

use super::Timed;
use crate::aggregate::Aggregate;
use crate::core::sequence::roll;
use crate::{Frame, LogicalTime, SequenceRows, Sequenced};

/// Each value with its neighbour's (event time, value).
type Paired<'s, T, K, V> = Timed<'s, T, K, (V, Option<(i64, V)>)>;

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData> Timed<'s, T, K, V> {
    /// Each row with the one `k` places before it, as in [`SequenceRows::lag_with`].
    pub fn lag(self, k: usize) -> Paired<'s, T, K, V> {
        self.paired("lag", self.rows().lag_with(k, &self.watermark))
    }

    /// Each row with the one `k` places after it, as in [`SequenceRows::lead_with`].
    ///
    /// A key's last `k` rows wait for their neighbours. So a key that falls silent holds the watermark back until the end
    /// of the input, and all that follows stays open. Where keys come and go, prefer [`lag`](Self::lag).
    pub fn lead(self, k: usize) -> Paired<'s, T, K, V> {
        self.paired("lead", self.rows().lead_with(k, &self.watermark))
    }

    /// Each value with the aggregate of its frame, as in [`RollingRows::rolling`](crate::RollingRows::rolling).
    ///
    /// Below the watermark, each key keeps one frame of rows. A running total keeps only its state, unless the aggregate
    /// is append-only.
    pub fn rolling<A: Aggregate<V>>(self, frame: Frame, aggregate: A) -> Timed<'s, T, K, (V, A::Output)> {
        let (rows, late) = roll(self.rows(), frame, aggregate, Some(&self.watermark));
        self.output(rows, self.watermark.clone()).rejecting("rolling", late)
    }

    fn paired(&self, operator: &'static str, pairs: Sequenced<'s, T, K, V>) -> Paired<'s, T, K, V> {
        let rows = pairs.results.map(|(key, ((time, value), neighbour))| (key, (time, (value, neighbour))));
        self.output(rows, pairs.watermark).rejecting(operator, pairs.rejected)
    }
}

//! The operators that decide which changes go on.

use std::hash::Hash;

use differential_dataflow::{Data, ExchangeData, VecCollection};

use super::{Rows, Timed};
use crate::core::relational::{expire, split_late};
use crate::{CheckTimedRows, LogicalTime, UpsertTimedRows, Watermark};

/// An identity, a sequence number, and the new row, or `None` to delete.
type Offer<I, K, V> = (I, u64, Option<(K, (i64, V))>);

impl<'s, T: LogicalTime, K: Data, V: Data> Timed<'s, T, K, V> {
    /// The watermark, moved back to where the last of the windows ahead closed. The same windows close under it, and
    /// it lets through each change for which they are all still open.
    pub(super) fn watermark_for_windows(&self) -> Watermark<'s, T> {
        let ahead = self.windows_ahead.clone();
        self.watermark
            .held_back(move |level| ahead.borrow().iter().map(|windows| windows.last_end(level)).max().unwrap_or(level))
    }

    /// The output of an operator that took [`Self::watermark_for_windows`], whose windows are still ahead.
    pub(super) fn passed<W: Data>(&self, rows: Rows<'s, T, K, W>, watermark: Watermark<'s, T>) -> Timed<'s, T, K, W> {
        Timed { windows_ahead: self.windows_ahead.clone(), ..self.output(rows, watermark) }
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData + Hash> Timed<'s, T, K, V> {
    /// Rejects the retractions that match no live row, as [`CheckTimedRows::checked_with`] does, and the late changes.
    ///
    /// Just ahead of windows, a change is late only when one of its windows has closed.
    pub fn checked(self) -> Self {
        let watermark = self.watermark_for_windows();
        let checked = self.rows().checked_with(&watermark);
        self.passed(checked.rows, watermark).rejecting("checked", checked.rejected)
    }

    /// Each identity's latest row, from changes as [`UpsertTimedRows::upsert_with`] takes them. `timed` gives the
    /// watermark of the rows that are offered, as in `|rows| rows.timed(lateness)`.
    ///
    /// Just ahead of windows, a change is late only when one of its windows has closed.
    pub fn upserted<I: ExchangeData + Hash>(
        changes: VecCollection<'s, T, Offer<I, K, V>>,
        timed: impl FnOnce(Rows<'s, T, K, V>) -> Self,
    ) -> Self {
        let offered = timed(changes.clone().flat_map(|(_, _, row)| row));
        let watermark = offered.watermark_for_windows();
        let latest = changes.upsert_with(&watermark);
        offered.passed(latest.rows.map(|(_, row)| row), watermark).rejecting("upserted", latest.rejected)
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData> Timed<'s, T, K, V> {
    /// Rejects the late changes here, once for all the operators that follow. It keeps no state.
    ///
    /// Just ahead of windows, a change is late only when one of its windows has closed.
    pub fn on_time(self) -> Self {
        match self.is_admitted {
            true => self,
            false => Self { watermark: self.watermark_for_windows(), ..self }.admitted("on_time"),
        }
    }

    /// Only the recent rows: each is retracted when the watermark reaches its event time plus `lifetime`. At the end of the
    /// input, all are.
    ///
    /// Whatever follows then frees its state too, so `rows.expire(hour).rows().group(Count)` counts the last hour. A
    /// retraction takes its row out sooner, and counts pass as they are. The rows are kept until they expire, and a
    /// change costs O(log n).
    pub fn expire(self, lifetime: u64) -> Self {
        let own = self.admitted("expire");
        own.output(expire(own.rows(), lifetime, &own.watermark), own.watermark.earlier_by(lifetime))
    }

    /// For an operator that cannot take a late change.
    pub(crate) fn admitted(self, operator: &'static str) -> Self {
        if self.is_admitted {
            return self;
        }
        let (rows, late) = split_late(self.rows(), &self.watermark);
        self.passed(rows, self.watermark.clone()).rejecting(operator, late)
    }
}

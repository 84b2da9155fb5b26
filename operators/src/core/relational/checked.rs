//! Splits off retractions of rows that are not there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use differential_dataflow::{ExchangeData, Hashable, VecCollection};
use foldhash::HashMap;

use super::on_time::split_late;
use crate::base::event_time::{BEGINNING, is_late};
use crate::dataflow::fold::{Fingerprint, fingerprint};
use crate::dataflow::shell::{Kernel, Shell, Sink};
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark};

/// Checks that retractions match.
pub trait CheckRows<'s, T: LogicalTime, D: 'static>: Sealed {
    /// Passes every change on, except the retractions that find no live row when their logical time ends.
    ///
    /// Those are rejected and forgotten, so a later insert of the same row counts in full. Of a diff of -3 against one
    /// live row, -1 passes and -2 is rejected; among retractions that compete, the least row wins. Rows match by a
    /// 128-bit fingerprint of their `Hash`. One fingerprint is kept for each live row, and a change costs O(1).
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let mut rows = |values: Vec<i32>| scope.new_collection_from(values).1;
    ///     let checked = rows(vec![8, 9]).concat(rows(vec![9, 3]).negate()).checked();
    ///     checked.rows.assert_eq(rows(vec![8]));
    ///     checked.rejected.map(|(row, _why)| row).assert_eq(rows(vec![3]).negate());
    /// });
    /// ```
    fn checked(self) -> Checked<'s, T, D>;
}

/// Checks rows of the form (key, (event time, value)) in bounded memory.
pub trait CheckTimedRows<'s, T: LogicalTime, D: 'static>: Sealed {
    /// As [`CheckRows::checked`], but late changes are rejected first, and rows below the watermark are forgotten.
    ///
    /// Ahead of windows other than sessions, pass the watermark through
    /// [`Windows::earliest_open`](crate::Windows::earliest_open), so that a row is kept until its last window closes.
    fn checked_with(self, watermark: &Watermark<'s, T>) -> Checked<'s, T, D>;

    /// Rejects the late changes and passes on the rest unchecked. It keeps no state, and a change costs O(1).
    fn on_time(self, watermark: &Watermark<'s, T>) -> Checked<'s, T, D>;
}

/// The outputs of [`CheckRows::checked`].
#[non_exhaustive]
pub struct Checked<'s, T: LogicalTime, D: 'static> {
    /// The changes that passed, not consolidated. Once retractions are checked, no row's net count is ever negative.
    pub rows: VecCollection<'s, T, D>,
    /// The changes that did not.
    pub rejected: VecCollection<'s, T, (D, Rejection)>,
}

impl<'s, T: LogicalTime, D: ExchangeData + Hash> CheckRows<'s, T, D> for VecCollection<'s, T, D> {
    fn checked(self) -> Checked<'s, T, D> {
        build(Shell::new("Checked", self), |_| None)
    }
}

impl<'s, T, K, V> CheckTimedRows<'s, T, (K, (i64, V))> for VecCollection<'s, T, (K, (i64, V))>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
    fn checked_with(self, watermark: &Watermark<'s, T>) -> Checked<'s, T, (K, (i64, V))> {
        build(Shell::new("Checked", self).watermark(watermark), |(_, (time, _))| Some(*time))
    }

    fn on_time(self, watermark: &Watermark<'s, T>) -> Checked<'s, T, (K, (i64, V))> {
        let (rows, rejected) = split_late(self, watermark);
        Checked { rows, rejected }
    }
}

fn build<T: LogicalTime, D: ExchangeData + Hash>(
    shell: Shell<'_, T, D>,
    event_time: fn(&D) -> Option<i64>,
) -> Checked<'_, T, D> {
    let kernel = Check {
        event_time,
        watermark: BEGINNING,
        live: HashMap::default(),
        expiry: BinaryHeap::new(),
        inserts: Vec::new(),
        retractions: Vec::new(),
        late: Vec::new(),
    };
    let (rows, rejected) = shell.routed(|row| row.hashed(), kernel);
    Checked { rows, rejected }
}

struct Check<D> {
    event_time: fn(&D) -> Option<i64>,
    watermark: i64,
    /// Every count is positive.
    live: HashMap<Fingerprint, isize>,
    expiry: BinaryHeap<Reverse<(i64, Fingerprint)>>,
    inserts: Vec<(D, isize)>,
    retractions: Vec<(D, isize)>,
    late: Vec<((D, Rejection), isize)>,
}

impl<D> Check<D> {
    /// Frees what retracted rows leave behind. Waiting until that is most of the state spreads the cost over them.
    fn release(&mut self) {
        if self.expiry.len() > 2 * self.live.len() {
            let mut entries = std::mem::take(&mut self.expiry).into_vec();
            entries.retain(|Reverse((_, fingerprint))| self.live.contains_key(fingerprint));
            // A row that was retracted and inserted again is listed twice.
            entries.sort_unstable();
            entries.dedup();
            entries.shrink_to_fit();
            self.expiry = entries.into();
        }
        if self.live.capacity() > 8 * self.live.len() {
            self.live.shrink_to(2 * self.live.len());
        }
    }
}

impl<D: Clone + Ord + Hash + 'static> Kernel for Check<D> {
    type In = D;
    type Out = D;
    type Side = (D, Rejection);

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    fn absorb(&mut self, changes: impl Iterator<Item = (D, isize)>) {
        for (row, diff) in changes {
            let time = (self.event_time)(&row);
            if time.is_some_and(|time| is_late(time, self.watermark)) {
                self.late.push(((row, Rejection::Late), diff));
            } else if diff < 0 {
                self.retractions.push((row, diff));
            } else if diff > 0 {
                let fingerprint = fingerprint(&row);
                let count = self.live.entry(fingerprint).or_default();
                self.expiry.extend(time.filter(|_| *count == 0).map(|time| Reverse((time, fingerprint))));
                *count = count.saturating_add(diff);
                self.inserts.push((row, diff));
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<D>, side: &mut impl Sink<Self::Side>) {
        out.emit_all(self.inserts.drain(..));
        side.emit_all(self.late.drain(..));
        self.retractions.sort_unstable();
        for (row, diff) in self.retractions.drain(..) {
            let fingerprint = fingerprint(&row);
            let count = self.live.remove(&fingerprint).unwrap_or(0);
            let left = count + diff;
            if left < 0 {
                side.emit((row.clone(), Rejection::Unmatched), left);
            } else if left > 0 {
                self.live.insert(fingerprint, left);
            }
            if count > 0 {
                out.emit(row, diff.max(-count));
            }
        }
        self.watermark = watermark;
        while let Some(&Reverse((time, fingerprint))) = self.expiry.peek()
            && is_late(time, watermark)
        {
            self.live.remove(&fingerprint);
            self.expiry.pop();
        }
        self.release();
    }

    fn bytes(&self) -> usize {
        self.live.len() * size_of::<(Fingerprint, isize)>() + self.expiry.len() * size_of::<(i64, Fingerprint)>()
    }
}

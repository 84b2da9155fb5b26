//! Turns a log of "this identity now has this row" into inserts and retractions.

use std::hash::Hash;
use std::mem;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{ExchangeData, Hashable, VecCollection};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::count::saturated;
use crate::event_time::{BEGINNING, is_late};
use crate::sealed::Sealed;
use crate::shell::{Kernel, Shell, Sink};
use crate::{LogicalTime, Rejection, Watermark};

/// An identity, a sequence number, and the new row, or `None` to delete.
type Offer<I, R> = (I, u64, Option<R>);

/// Applies changes of the form (identity, sequence number, row or `None`).
pub trait UpsertRows<'s, T: LogicalTime, I: 'static, R: 'static>: Sealed {
    /// Each identity's latest row, as (identity, row). A new row retracts the one before, and `None` only retracts.
    ///
    /// Sequence numbers order the changes within a logical time, and a later logical time always wins. Among equal
    /// numbers, `None` comes first and the greatest row last. Only the net effect of a logical time is emitted, so
    /// delivering the live row again, or deleting an identity that has none, emits nothing.
    ///
    /// A change applies once if its diffs within the logical time add up to more than zero. It cannot be taken back
    /// later: one whose diffs add up to less is rejected as a [`Rejection::Retraction`]. One row is kept for each
    /// identity that has one. A change costs O(log n), for n changes in its logical time.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let log = [('a', 1, Some(5)), ('b', 2, Some(6)), ('a', 3, Some(7)), ('b', 4, None)];
    ///     scope.new_collection_from(log).1.upsert().rows.assert_eq(scope.new_collection_from([('a', 7)]).1);
    /// });
    /// ```
    fn upsert(self) -> Upserted<'s, T, I, R>;
}

/// Applies changes whose rows have the form (key, (event time, value)), and leaves alone what a watermark has passed.
pub trait UpsertTimedRows<'s, T: LogicalTime, I: 'static, R: 'static>: Sealed {
    /// As [`UpsertRows::upsert`], but no change that comes out is late, so a window under the same watermark rejects
    /// none as late. Derive the watermark from the rows offered: `changes.flat_map(|(_, _, row)| row)`.
    ///
    /// An identity's changes are judged one by one, in sequence, against the watermark before their logical time.
    ///
    /// - A change whose new row is late is refused whole, even if it repeats the live row. The new row is rejected with
    ///   diff +1, and the identity keeps what the changes before it left.
    /// - If only the old row is late, the change applies, but the retraction is rejected: the old row with diff -1,
    ///   under the sequence number of the first change that displaces it. A delete does the same. That row stays in
    ///   the output for good and no longer belongs to the identity, so it is not reported again.
    fn upsert_with(self, watermark: &Watermark<'s, T>) -> Upserted<'s, T, I, R>;
}

/// The outputs of [`UpsertRows::upsert`] and [`UpsertTimedRows::upsert_with`].
#[non_exhaustive]
pub struct Upserted<'s, T: LogicalTime, I: 'static, R: 'static> {
    /// The live rows, with their identities.
    pub rows: VecCollection<'s, T, (I, R)>,
    /// What was refused, as (identity, sequence number of the change at fault, row concerned), and why. The row is
    /// `None` only where a delete came with a negative diff.
    pub rejected: VecCollection<'s, T, (Offer<I, R>, Rejection)>,
}

impl<'s, T, I, R> UpsertRows<'s, T, I, R> for VecCollection<'s, T, Offer<I, R>>
where
    T: LogicalTime,
    I: ExchangeData + Hash,
    R: ExchangeData,
{
    fn upsert(self) -> Upserted<'s, T, I, R> {
        UpsertLog::new(self).upsert()
    }
}

impl<'s, T, I, K, V> UpsertTimedRows<'s, T, I, (K, (i64, V))> for VecCollection<'s, T, Offer<I, (K, (i64, V))>>
where
    T: LogicalTime,
    I: ExchangeData + Hash,
    K: ExchangeData,
    V: ExchangeData,
{
    fn upsert_with(self, watermark: &Watermark<'s, T>) -> Upserted<'s, T, I, (K, (i64, V))> {
        UpsertLog::new(self).upsert_with(watermark)
    }
}

/// Changes as [`UpsertRows`] takes them, with what a database's log has besides: truncates and partial rows.
///
/// Neither adds to the state, which is each identity's live row, in full.
///
/// ```
/// use recant_operators::UpsertLog;
/// use recant_operators::differential_dataflow::input::Input;
///
/// recant_operators::timely::example(|scope| {
///     // A row is a name and a price, and an update may leave the name out.
///     let changes = [(1, 10, Some((Some('a'), 5))), (2, 30, Some((Some('b'), 6))), (2, 40, Some((None, 7)))];
///     let table = UpsertLog::new(scope.new_collection_from(changes).1)
///         .truncated_at(scope.new_collection_from([20]).1)
///         .completed_by(|new, old| {
///             new.0 = new.0.or(old.and_then(|old| old.0));
///             new.0.is_some()
///         })
///         .upsert();
///     table.rows.assert_eq(scope.new_collection_from([(2, (Some('b'), 7))]).1);
/// });
/// ```
#[must_use]
pub struct UpsertLog<'s, T: LogicalTime, I: 'static, R: 'static> {
    entries: VecCollection<'s, T, Entry<I, R>>,
    complete: Box<Complete<R>>,
}

type Complete<R> = dyn Fn(&mut R, Option<&R>) -> bool;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Entry<I, R> {
    Offer(Offer<I, R>),
    Truncate { worker: u64, number: u64 },
}

impl<'s, T: LogicalTime, I: ExchangeData + Hash, R: ExchangeData> UpsertLog<'s, T, I, R> {
    /// A log of these changes alone.
    pub fn new(changes: VecCollection<'s, T, Offer<I, R>>) -> Self {
        Self { entries: changes.map(Entry::Offer), complete: Box::new(|_, _| true) }
    }

    /// Deletes every identity's row at each of these sequence numbers, before any change that has the same number.
    ///
    /// A truncate applies if its diffs within the logical time add up to more than zero, and costs O(1) for each live row.
    pub fn truncated_at(self, numbers: VecCollection<'s, T, u64>) -> Self {
        let workers = numbers.scope().peers() as u64;
        let truncates =
            numbers.flat_map(move |number| (0..workers).map(move |worker| Entry::Truncate { worker, number }));
        Self { entries: self.entries.concat(truncates), ..self }
    }

    /// Lets `complete` fill in each new row from the identity's row just before it, if there is one. Where it returns
    /// false, the change is rejected as [`Rejection::Incomplete`]. It must leave the event time as it is.
    pub fn completed_by(self, complete: impl Fn(&mut R, Option<&R>) -> bool + 'static) -> Self {
        Self { complete: Box::new(complete), ..self }
    }

    /// As [`UpsertRows::upsert`].
    pub fn upsert(self) -> Upserted<'s, T, I, R> {
        self.build(None, |_, _| false)
    }

    fn build(self, watermark: Option<&Watermark<'s, T>>, is_late: fn(&R, i64) -> bool) -> Upserted<'s, T, I, R> {
        let kernel = Upsert {
            is_late,
            complete: self.complete,
            watermark: BEGINNING,
            rows: HashMap::default(),
            changes: Vec::new(),
            truncates: Vec::new(),
        };
        let route = |entry: &Entry<I, R>| match entry {
            Entry::Offer((identity, ..)) => identity.hashed(),
            Entry::Truncate { worker, .. } => *worker,
        };
        let shell = Shell::new("Upsert", self.entries).watermark(watermark.map(Watermark::levels));
        let (rows, rejected) = shell.routed(route, kernel);
        Upserted { rows, rejected }
    }
}

impl<'s, T: LogicalTime, I: ExchangeData + Hash, K: ExchangeData, V: ExchangeData> UpsertLog<'s, T, I, (K, (i64, V))> {
    /// As [`UpsertTimedRows::upsert_with`]. A truncate is a delete of each row.
    pub fn upsert_with(self, watermark: &Watermark<'s, T>) -> Upserted<'s, T, I, (K, (i64, V))> {
        self.build(Some(watermark), |(_, (time, _)), watermark| is_late(*time, watermark))
    }
}

struct Upsert<I, R> {
    is_late: fn(&R, i64) -> bool,
    complete: Box<Complete<R>>,
    watermark: i64,
    rows: HashMap<I, R>,
    changes: Vec<(Offer<I, R>, i128)>,
    truncates: Vec<(u64, i128)>,
}

impl<I: Clone + Ord + Hash, R: Clone + Ord> Upsert<I, R> {
    /// The first truncate after the change with this number, or after none.
    fn truncate_after(&self, number: Option<u64>) -> Option<u64> {
        let index = self.truncates.partition_point(|&(truncate, _)| Some(truncate) <= number);
        self.truncates.get(index).map(|&(truncate, _)| truncate)
    }

    /// Applies one identity's changes in sequence. If anything displaces the `old` row, returns the number of the first
    /// change that does, and the row that is left at the end.
    fn follow(
        &self,
        changes: &mut [(Offer<I, R>, i128)],
        old: Option<&R>,
        rejected: &mut impl Sink<(Offer<I, R>, Rejection)>,
    ) -> Option<(u64, Option<R>)> {
        let (mut outcome, mut last): (Option<(u64, Option<R>)>, _) = (None, None);
        let then = |outcome: Option<(u64, _)>, number, row| Some((outcome.map_or(number, |(first, _)| first), row));
        for ((identity, number, row), diff) in changes {
            if let Some(truncate) = self.truncate_after(last.replace(*number)).filter(|truncate| truncate <= number) {
                outcome = then(outcome, truncate, None);
            }
            let current = outcome.as_ref().map_or(old, |(_, row)| row.as_ref());
            let (why, diff) = if *diff < 0 {
                (Rejection::Retraction, saturated(*diff))
            } else if row.as_ref().is_some_and(|row| (self.is_late)(row, self.watermark)) {
                (Rejection::Late, 1)
            } else if row.as_mut().is_some_and(|row| !(self.complete)(row, current)) {
                (Rejection::Incomplete, 1)
            } else {
                outcome = then(outcome, *number, row.take());
                continue;
            };
            rejected.emit(((identity.clone(), *number, row.take()), why), diff);
        }
        match self.truncate_after(last) {
            Some(truncate) => then(outcome, truncate, None),
            None => outcome,
        }
    }

    fn withdraw(
        &self,
        (identity, number, row): (I, u64, R),
        out: &mut impl Sink<(I, R)>,
        rejected: &mut impl Sink<(Offer<I, R>, Rejection)>,
    ) {
        match (self.is_late)(&row, self.watermark) {
            true => rejected.emit(((identity, number, Some(row)), Rejection::Late), -1),
            false => out.emit((identity, row), -1),
        }
    }
}

impl<I: Clone + Ord + Hash + 'static, R: Clone + Ord + 'static> Kernel for Upsert<I, R> {
    type In = Entry<I, R>;
    type Out = (I, R);
    type Side = (Offer<I, R>, Rejection);

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (entry, diff) in changes {
            match entry {
                Entry::Offer(offer) => self.changes.push((offer, diff as i128)),
                Entry::Truncate { number, .. } => self.truncates.push((number, diff as i128)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, rejected: &mut impl Sink<Self::Side>) {
        let mut changes = mem::take(&mut self.changes);
        consolidate(&mut changes);
        consolidate(&mut self.truncates);
        self.truncates.retain(|&(_, diff)| diff > 0);
        let mut truncated = self.truncate_after(None).map(|number| (number, mem::take(&mut self.rows)));

        for changes in changes.chunk_by_mut(|a, b| a.0.0 == b.0.0) {
            let (identity, old) = {
                let (rows, identity) = (truncated.as_mut().map_or(&mut self.rows, |(_, rows)| rows), &changes[0].0.0);
                rows.remove_entry(identity).map_or_else(|| (identity.clone(), None), |(own, row)| (own, Some(row)))
            };
            let new = match self.follow(changes, old.as_ref(), rejected) {
                Some((first, new)) if new != old => {
                    old.into_iter().for_each(|row| self.withdraw((identity.clone(), first, row), out, rejected));
                    out.emit_all(new.clone().map(|row| ((identity.clone(), row), 1)));
                    new
                }
                _ => old,
            };
            self.rows.extend(new.map(|row| (identity, row)));
        }
        if let Some((number, untouched)) = truncated {
            untouched.into_iter().for_each(|(identity, row)| self.withdraw((identity, number, row), out, rejected));
        }
        changes.clear();
        self.truncates.clear();
        (self.changes, self.watermark) = (changes, watermark);
    }

    fn bytes(&self) -> usize {
        self.rows.len() * size_of::<(I, R)>()
    }
}

//! Turns a log of "this identity now has this row" into inserts and retractions.

mod kernel;

use std::hash::Hash;

use differential_dataflow::{ExchangeData, Hashable, VecCollection};
use serde::{Deserialize, Serialize};
use timely::dataflow::operators::core::OkErr;

use crate::base::event_time::{BEGINNING, is_late};
use crate::dataflow::shell::{Shell, watched};
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark};
use kernel::{Aside, Rules, Upsert};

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
    /// As [`UpsertRows::upsert`], but no change that comes out is late. Derive the watermark from the rows offered:
    /// `changes.flat_map(|(_, _, row)| row)`. Ahead of windows other than sessions, pass it through
    /// [`Windows::earliest_open`](crate::Windows::earliest_open).
    ///
    /// Every change applies to its identity. It is the retraction of the old row and the insert of the new one, and
    /// each of those is withheld if it is below the watermark before its logical time. So an old row that is late stays
    /// in the output for good, and one that is not goes, even if the new row is late.
    ///
    /// Such a change is rejected as late once: by its new row with diff +1 if that is late, or else by the old row with
    /// diff -1. A change that repeats its identity's row alters nothing, and is not late.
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
    /// The late changes that were kept out of `rows`. Together, the two hold each identity's latest row.
    pub withheld: VecCollection<'s, T, (I, R)>,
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
    merge: Box<Merge<R>>,
    covers: Box<Covers<I>>,
    has_expired: Option<Box<IsLate<R>>>,
}

type Merge<R> = dyn Fn(&mut Option<R>, Option<&R>) -> bool;
type Covers<I> = dyn Fn(&I, &I) -> bool;
type IsLate<R> = dyn Fn(&R, i64) -> bool;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Entry<I, R> {
    Offer(Offer<I, R>),
    Truncate { worker: u64, truncate: Truncate<I> },
}

/// A sequence number, and the part of the identities that goes, unless all do.
type Truncate<I> = (u64, Option<I>);

impl<'s, T: LogicalTime, I: ExchangeData + Hash, R: ExchangeData> UpsertLog<'s, T, I, R> {
    /// A log of these changes alone.
    pub fn new(changes: VecCollection<'s, T, Offer<I, R>>) -> Self {
        let entries = changes.map(Entry::Offer);
        Self { entries, merge: Box::new(|_, _| true), covers: Box::new(|_, _| true), has_expired: None }
    }

    /// Deletes every identity's row at each of these sequence numbers, before any change that has the same number.
    ///
    /// A truncate applies if its diffs within the logical time add up to more than zero, and costs O(1) for each live row.
    pub fn truncated_at(self, numbers: VecCollection<'s, T, u64>) -> Self {
        self.truncated(numbers.map(|number| (number, None)))
    }

    /// As [`Self::truncated_at`] for a log of several tables. Each truncate has a pattern, and deletes the rows of the
    /// identities for which `covers(pattern, identity)` holds.
    pub fn truncated_where(
        self,
        truncates: VecCollection<'s, T, (u64, I)>,
        covers: impl Fn(&I, &I) -> bool + 'static,
    ) -> Self {
        Self { covers: Box::new(covers), ..self }.truncated(truncates.map(|(number, pattern)| (number, Some(pattern))))
    }

    fn truncated(self, truncates: VecCollection<'s, T, Truncate<I>>) -> Self {
        let workers = truncates.scope().peers() as u64;
        let to_all = move |truncate: Truncate<I>| {
            (0..workers).map(move |worker| Entry::Truncate { worker, truncate: truncate.clone() })
        };
        Self { entries: self.entries.concat(truncates.flat_map(to_all)), ..self }
    }

    /// Lets `complete` fill in each new row from the identity's row just before it, if there is one. Where it returns
    /// false, the change is rejected as [`Rejection::Incomplete`]. It must leave the event time as it is.
    pub fn completed_by(self, complete: impl Fn(&mut R, Option<&R>) -> bool + 'static) -> Self {
        self.merged_by(move |new, old| new.as_mut().is_none_or(|new| complete(new, old)))
    }

    /// In place of [`Self::completed_by`]: `merge` also sees deletes, and may turn a row into one, or one into a row.
    pub fn merged_by(self, merge: impl Fn(&mut Option<R>, Option<&R>) -> bool + 'static) -> Self {
        Self { merge: Box::new(merge), ..self }
    }

    /// Forgets an identity once its row `has_expired` at the watermark's level, so that a log of ever new identities
    /// takes bounded memory. Such a row must be late, and stay expired as the level rises.
    ///
    /// The row stays in the output, as any late one does. The next change to its identity is then as its first: it is
    /// not reported as late for the old row, which is never withheld either.
    pub fn expiring(self, has_expired: impl Fn(&R, i64) -> bool + 'static) -> Self {
        Self { has_expired: Some(Box::new(has_expired)), ..self }
    }

    /// As [`UpsertRows::upsert`].
    pub fn upsert(self) -> Upserted<'s, T, I, R> {
        self.build(None, Box::new(|_, _| false))
    }

    /// As [`UpsertTimedRows::upsert_with`], where `is_late` judges a row by the watermark's level, as
    /// [`Windows::is_late`](crate::Windows::is_late) does. A row that is late must stay so as the level rises.
    pub fn upsert_by(
        self,
        watermark: &Watermark<'s, T>,
        is_late: impl Fn(&R, i64) -> bool + 'static,
    ) -> Upserted<'s, T, I, R> {
        self.build(Some(watermark), Box::new(is_late))
    }

    fn build(self, watermark: Option<&Watermark<'s, T>>, is_late: Box<IsLate<R>>) -> Upserted<'s, T, I, R> {
        let Self { entries, merge, covers, has_expired } = self;
        let rules = Rules { is_late, merge, covers, has_expired, watermark: BEGINNING, truncates: Vec::new() };
        let route = |entry: &Entry<I, R>| match entry {
            Entry::Offer((identity, ..)) => identity.hashed(),
            Entry::Truncate { worker, .. } => *worker,
        };
        let shell = Shell::new("Upsert", entries).watermark(watermark);
        let (rows, asides) = shell.routed(route, Upsert::new(rules));
        let (rejected, withheld) = asides.inner.ok_err(|(aside, time, diff)| match aside {
            Aside::Rejected(offer, why) => Ok(((offer, why), time, diff)),
            Aside::Withheld(identity, row) => Err(((identity, row), time, diff)),
        });
        let (gate, rejected) = watched("Upsert", VecCollection::new(rejected));
        Upserted { rows: gate.guard(rows), rejected, withheld: VecCollection::new(withheld) }
    }
}

impl<'s, T: LogicalTime, I: ExchangeData + Hash, K: ExchangeData, V: ExchangeData> UpsertLog<'s, T, I, (K, (i64, V))> {
    /// As [`UpsertTimedRows::upsert_with`]. A truncate is a delete of each row.
    pub fn upsert_with(self, watermark: &Watermark<'s, T>) -> Upserted<'s, T, I, (K, (i64, V))> {
        self.upsert_by(watermark, |(_, (time, _)), watermark| is_late(*time, watermark))
    }
}

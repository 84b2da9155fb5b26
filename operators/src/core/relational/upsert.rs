//! Turns a log of "this identity now has this row" into inserts and retractions.

use std::hash::Hash;
use std::mem;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{ExchangeData, Hashable, VecCollection};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use timely::dataflow::operators::core::OkErr;

use super::sides::saturated;
use crate::base::event_time::{BEGINNING, is_late};
use crate::dataflow::key_bytes::key_heap;
use crate::dataflow::shell::{Kernel, Shell, Sink, watched};
use crate::sealed::Sealed;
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
        let kernel = Upsert {
            is_late,
            merge: self.merge,
            covers: self.covers,
            has_expired: self.has_expired,
            swept: 0,
            watermark: BEGINNING,
            rows: HashMap::default(),
            changes: Vec::new(),
            truncates: Vec::new(),
        };
        let route = |entry: &Entry<I, R>| match entry {
            Entry::Offer((identity, ..)) => identity.hashed(),
            Entry::Truncate { worker, .. } => *worker,
        };
        let shell = Shell::new("Upsert", self.entries).watermark(watermark);
        let (rows, asides) = shell.routed(route, kernel);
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

enum Aside<I, R> {
    Rejected(Offer<I, R>, Rejection),
    Withheld(I, R),
}

struct Upsert<I, R> {
    is_late: Box<IsLate<R>>,
    merge: Box<Merge<R>>,
    covers: Box<Covers<I>>,
    has_expired: Option<Box<IsLate<R>>>,
    /// How many rows were left when the expired ones were last dropped. Until then they only count as gone.
    swept: usize,
    watermark: i64,
    rows: HashMap<I, R>,
    changes: Vec<(Offer<I, R>, i128)>,
    truncates: Vec<(Truncate<I>, i128)>,
}

impl<I: Clone + Ord + Hash, R: Clone + Ord> Upsert<I, R> {
    /// The first truncate of `identity` after the change with this number, or after none.
    fn truncate_after(&self, identity: &I, number: Option<u64>) -> Option<u64> {
        let index = self.truncates.partition_point(|&((truncate, _), _)| Some(truncate) <= number);
        let covers = |pattern: &Option<I>| pattern.as_ref().is_none_or(|pattern| (self.covers)(pattern, identity));
        self.truncates[index..].iter().find_map(|((truncate, pattern), _)| covers(pattern).then_some(*truncate))
    }

    /// Applies one identity's changes in sequence. If any displaces the `old` row, returns what is left at the end.
    fn follow(
        &self,
        identity: &I,
        changes: &mut [(Offer<I, R>, i128)],
        old: Option<&R>,
        asides: &mut impl Sink<Aside<I, R>>,
    ) -> Option<Option<R>> {
        let (mut latest, mut last): (Option<Option<R>>, _) = (None, None);
        for ((_, number, row), diff) in changes {
            if let Some(truncate) = self.truncate_after(identity, last.replace(*number))
                && truncate <= *number
            {
                self.report_late((identity, truncate), latest.as_ref().map_or(old, Option::as_ref), None, asides);
                latest = Some(None);
            }
            let current = latest.as_ref().map_or(old, Option::as_ref);
            let (why, diff) = if *diff < 0 {
                (Rejection::Retraction, saturated(*diff))
            } else if !(self.merge)(row, current) {
                (Rejection::Incomplete, 1)
            } else {
                self.report_late((identity, *number), current, row.as_ref(), asides);
                latest = Some(row.take());
                continue;
            };
            asides.emit(Aside::Rejected((identity.clone(), *number, row.take()), why), diff);
        }
        if let Some(truncate) = self.truncate_after(identity, last) {
            self.report_late((identity, truncate), latest.as_ref().map_or(old, Option::as_ref), None, asides);
            latest = Some(None);
        }
        latest
    }

    /// Reports the change from `old` to `new`, once, if either row is late.
    fn report_late(
        &self,
        (identity, number): (&I, u64),
        old: Option<&R>,
        new: Option<&R>,
        asides: &mut impl Sink<Aside<I, R>>,
    ) {
        let late = [(new, 1), (old, -1)]
            .into_iter()
            .find(|(row, _)| row.is_some_and(|row| (self.is_late)(row, self.watermark)));
        if let Some((row, diff)) = late.filter(|_| new != old) {
            asides.emit(Aside::Rejected((identity.clone(), number, row.cloned()), Rejection::Late), diff);
        }
    }

    fn emit(
        &self,
        (identity, row): (I, R),
        diff: isize,
        out: &mut impl Sink<(I, R)>,
        asides: &mut impl Sink<Aside<I, R>>,
    ) {
        match (self.is_late)(&row, self.watermark) {
            true => asides.emit(Aside::Withheld(identity, row), diff),
            false => out.emit((identity, row), diff),
        }
    }
}

impl<I: Clone + Ord + Hash + 'static, R: Clone + Ord + 'static> Kernel for Upsert<I, R> {
    type In = Entry<I, R>;
    type Out = (I, R);
    type Side = Aside<I, R>;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (entry, diff) in changes {
            match entry {
                Entry::Offer(offer) => self.changes.push((offer, diff as i128)),
                Entry::Truncate { truncate, .. } => self.truncates.push((truncate, diff as i128)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, asides: &mut impl Sink<Self::Side>) {
        let mut changes = mem::take(&mut self.changes);
        consolidate(&mut changes);
        consolidate(&mut self.truncates);
        self.truncates.retain(|&(_, diff)| diff > 0);
        if let Some(has_expired) = &self.has_expired
            && (self.rows.len() > self.swept + self.swept / 4 || !self.truncates.is_empty())
        {
            self.rows.retain(|_, row| !has_expired(row, self.watermark));
            self.swept = self.rows.len();
            self.rows.shrink_to(2 * self.swept);
        }
        let mut truncated = (!self.truncates.is_empty()).then(|| mem::take(&mut self.rows));

        for changes in changes.chunk_by_mut(|a, b| a.0.0 == b.0.0) {
            let (identity, old) = {
                let (rows, identity) = (truncated.as_mut().unwrap_or(&mut self.rows), &changes[0].0.0);
                rows.remove_entry(identity).map_or_else(|| (identity.clone(), None), |(own, row)| (own, Some(row)))
            };
            let old = old.filter(|row| !self.has_expired.as_ref().is_some_and(|has| has(row, self.watermark)));
            let new = match self.follow(&identity, changes, old.as_ref(), asides) {
                Some(new) if new != old => {
                    old.into_iter().for_each(|row| self.emit((identity.clone(), row), -1, out, asides));
                    new.iter().for_each(|row| self.emit((identity.clone(), row.clone()), 1, out, asides));
                    new
                }
                _ => old,
            };
            self.rows.extend(new.map(|row| (identity, row)));
        }
        for (identity, row) in truncated.into_iter().flatten() {
            match self.truncate_after(&identity, None) {
                Some(number) => {
                    self.report_late((&identity, number), Some(&row), None, asides);
                    self.emit((identity, row), -1, out, asides);
                }
                None => drop(self.rows.insert(identity, row)),
            }
        }
        changes.clear();
        self.truncates.clear();
        (self.changes, self.watermark) = (changes, watermark);
    }

    fn bytes(&self) -> usize {
        self.rows.len() * size_of::<(I, R)>() + key_heap(self.rows.keys())
    }
}

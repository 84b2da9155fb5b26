//! Turns a log of "this identity now has this row" into inserts and retractions.

use std::hash::Hash;

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{ExchangeData, Hashable, VecCollection};
use foldhash::HashMap;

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
        build(Shell::new("Upsert", self), |_, _| false)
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
        let shell = Shell::new("Upsert", self).watermark(Some(watermark.levels()));
        build(shell, |(_, (time, _)), watermark| is_late(*time, watermark))
    }
}

fn build<T: LogicalTime, I: ExchangeData + Hash, R: ExchangeData>(
    shell: Shell<'_, T, Offer<I, R>>,
    is_late: fn(&R, i64) -> bool,
) -> Upserted<'_, T, I, R> {
    let kernel = Upsert { is_late, watermark: BEGINNING, rows: HashMap::default(), changes: Vec::new() };
    let (rows, rejected) = shell.routed(|(identity, ..)| identity.hashed(), kernel);
    Upserted { rows, rejected }
}

struct Upsert<I, R> {
    is_late: fn(&R, i64) -> bool,
    watermark: i64,
    rows: HashMap<I, R>,
    changes: Vec<(Offer<I, R>, i128)>,
}

impl<I: Clone + Ord + Hash + 'static, R: Clone + Ord + 'static> Kernel for Upsert<I, R> {
    type In = Offer<I, R>;
    type Out = (I, R);
    type Side = (Offer<I, R>, Rejection);

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes.map(|(offer, diff)| (offer, diff as i128)));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, rejected: &mut impl Sink<Self::Side>) {
        let late = |row: &R| (self.is_late)(row, self.watermark);
        consolidate(&mut self.changes);
        self.changes.retain(|(offer, diff)| {
            let refusal = match offer {
                _ if *diff < 0 => (Rejection::Retraction, saturated(*diff)),
                (.., Some(row)) if late(row) => (Rejection::Late, 1),
                _ => return true,
            };
            rejected.emit((offer.clone(), refusal.0), refusal.1);
            false
        });
        // Of an identity's admitted changes, the first displaces the old row and the last gives the new one.
        for admitted in self.changes.chunk_by(|a, b| a.0.0 == b.0.0) {
            let ((identity, first, _), (.., new)) = (&admitted[0].0, &admitted[admitted.len() - 1].0);
            let old = match new {
                Some(row) => self.rows.insert(identity.clone(), row.clone()),
                None => self.rows.remove(identity),
            };
            if old == *new {
                continue;
            }
            match old {
                Some(row) if late(&row) => rejected.emit(((identity.clone(), *first, Some(row)), Rejection::Late), -1),
                Some(row) => out.emit((identity.clone(), row), -1),
                None => {}
            }
            out.emit_all(new.clone().map(|row| ((identity.clone(), row), 1)));
        }
        self.changes.clear();
        self.watermark = watermark;
    }

    fn bytes(&self) -> usize {
        self.rows.len() * size_of::<(I, R)>()
    }
}

//! Keeps each identity's live row, and applies a logical time's changes to it in their order.

use std::hash::Hash;

use differential_dataflow::ExchangeData;
use differential_dataflow::consolidation::consolidate;
use foldhash::HashSet;

use super::{Covers, Entry, IsLate, Merge, Offer, Truncate};
use crate::Rejection;
use crate::core::relational::sides::saturated;
use crate::dataflow::changes::release;
use crate::dataflow::keyed::{KeyState, Keyed};
use crate::dataflow::shell::{Kernel, Sink};

/// A sequence number, and the new row.
type Change<R> = (u64, Option<R>);

pub(super) enum Aside<I, R> {
    Rejected(Offer<I, R>, Rejection),
    Withheld(I, R),
}

pub(super) struct Upsert<I, R> {
    rules: Rules<I, R>,
    rows: Keyed<I, Option<R>, Change<R>>,
    /// How many rows were left when the expired ones were last dropped. Until then they only count as gone.
    swept: usize,
    /// One identity's.
    changes: Vec<(Change<R>, i128)>,
}

/// All but an identity's own row and changes that decides what becomes of it in this logical time.
pub(super) struct Rules<I, R> {
    pub(super) is_late: Box<IsLate<R>>,
    pub(super) merge: Box<Merge<R>>,
    pub(super) covers: Box<Covers<I>>,
    pub(super) has_expired: Option<Box<IsLate<R>>>,
    pub(super) watermark: i64,
    pub(super) truncates: Vec<(Truncate<I>, i128)>,
}

impl<R> KeyState for Option<R> {
    #[inline]
    fn entries(&self) -> usize {
        self.is_some().into()
    }
}

impl<I: ExchangeData + Hash, R: ExchangeData> Upsert<I, R> {
    pub(super) fn new(rules: Rules<I, R>) -> Self {
        Self { rules, rows: Keyed::new(), swept: 0, changes: Vec::new() }
    }
}

impl<I: ExchangeData + Hash, R: ExchangeData> Kernel for Upsert<I, R> {
    type In = Entry<I, R>;
    type Out = (I, R);
    type Side = Aside<I, R>;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (entry, diff) in changes {
            match entry {
                Entry::Offer((identity, number, row)) => self.rows.push(identity, (number, row), diff),
                Entry::Truncate { truncate, .. } => self.rules.truncates.push((truncate, diff as i128)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, asides: &mut impl Sink<Self::Side>) {
        let Self { rules, rows, swept, changes } = self;
        consolidate(&mut rules.truncates);
        rules.truncates.retain(|&(_, diff)| diff > 0);
        let (has_truncates, mut followed) = (!rules.truncates.is_empty(), HashSet::default());
        rows.drain(|identity, row, group| {
            changes.clear();
            changes.extend(group.changes().map(|(change, diff)| (change, diff as i128)));
            consolidate(changes);
            followed.extend(has_truncates.then(|| identity.clone()));
            rules.apply(identity, row, changes, out, asides);
        });
        if has_truncates || (rules.has_expired.is_some() && rows.entries() > *swept + *swept / 4) {
            *swept = rows.sweep(|identity, row| {
                if !followed.contains(identity) {
                    rules.apply(identity, row, &mut [], out, asides);
                }
            });
        }
        release(changes);
        rules.truncates.clear();
        rules.watermark = watermark;
    }

    fn bytes(&self) -> usize {
        self.rows.bytes::<()>()
    }
}

impl<I: Clone, R: Clone + Ord> Rules<I, R> {
    fn has_expired(&self, row: &R) -> bool {
        self.has_expired.as_ref().is_some_and(|has_expired| has_expired(row, self.watermark))
    }

    fn apply(
        &self,
        identity: &I,
        row: &mut Option<R>,
        changes: &mut [(Change<R>, i128)],
        out: &mut impl Sink<(I, R)>,
        asides: &mut impl Sink<Aside<I, R>>,
    ) {
        row.take_if(|row| self.has_expired(row));
        if let Some(new) = self.follow(identity, changes, row.as_ref(), asides).filter(|new| new != row) {
            row.take().into_iter().for_each(|old| self.emit((identity.clone(), old), -1, out, asides));
            new.iter().for_each(|new| self.emit((identity.clone(), new.clone()), 1, out, asides));
            *row = new;
        }
    }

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
        changes: &mut [(Change<R>, i128)],
        old: Option<&R>,
        asides: &mut impl Sink<Aside<I, R>>,
    ) -> Option<Option<R>> {
        let (mut latest, mut last): (Option<Option<R>>, _) = (None, None);
        for ((number, row), diff) in changes {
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

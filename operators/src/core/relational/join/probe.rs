//! What one change to one side does to a join's output.

use std::cmp::Ordering;

use super::kind::Singles;
use crate::NetCounts;

/// A join as the side that changes sees it.
pub(super) struct Probe<P> {
    pub(super) has_pairs: bool,
    pub(super) own_singles: Singles,
    pub(super) other_singles: Singles,
    /// `Less` if the own row is too early to match the other, and `Greater` if it is too late.
    pub(super) place: P,
}

impl<P> Probe<P> {
    /// Applies changes, in order of their rows, to `own`. Emits those to the output as (own row, other row, diff).
    #[inline]
    pub(super) fn apply<A: Ord + Clone, B: Ord + Clone>(
        &self,
        (own, other): (&mut NetCounts<A>, &NetCounts<B>),
        changes: impl Iterator<Item = (A, isize)>,
        mut emit: impl FnMut(Option<&A>, Option<&B>, i128),
    ) where
        P: Fn(&A, &B) -> Ordering,
    {
        let mut partners = other.cursor();
        for (row, diff) in changes {
            if self.other_singles != Singles::None {
                let old = own.get(&row);
                if (old > 0) != (old.saturating_add(diff) > 0) {
                    let sign = if (diff > 0) == (self.other_singles == Singles::Matched) { 1 } else { -1 };
                    self.matched_only_by(&row, own, other, |single, count| {
                        emit(None, Some(single), sign * count as i128)
                    });
                }
            }
            own.update_with(row, |row, old| {
                let new = old.saturating_add(diff);
                let copies = (new.max(0) - old.max(0)) as i128;
                if copies != 0 {
                    let mut is_matched = false;
                    partners.visit_from(
                        |partner| (self.place)(row, partner).is_gt(),
                        |partner, count| {
                            let is_pair = (self.place)(row, partner).is_eq();
                            is_matched |= is_pair;
                            if is_pair && self.has_pairs {
                                emit(Some(row), Some(partner), copies * count as i128);
                            }
                            is_pair && self.has_pairs
                        },
                    );
                    if self.own_singles == if is_matched { Singles::Matched } else { Singles::Unmatched } {
                        emit(Some(row), None, copies);
                    }
                }
                new
            });
        }
    }

    /// Visits the other side's rows that match `row` and no other own row. If any did, one of its two neighbours would.
    fn matched_only_by<A: Ord + Clone, B: Ord + Clone>(
        &self,
        row: &A,
        own: &NetCounts<A>,
        other: &NetCounts<B>,
        mut visit: impl FnMut(&B, isize),
    ) where
        P: Fn(&A, &B) -> Ordering,
    {
        let (mut before, mut after) = own.split(|own| own < row);
        let (before, after, place) = (before.next(), after.find(|(own, _)| *own != row), &self.place);
        let is_passed =
            |single: &B| place(row, single).is_gt() || before.is_some_and(|(own, _)| place(own, single).is_ge());
        other.cursor().visit_from(is_passed, |single, count| {
            let is_lone = place(row, single).is_eq() && after.is_none_or(|(own, _)| place(own, single).is_gt());
            if is_lone {
                visit(single, count);
            }
            is_lone
        });
    }
}

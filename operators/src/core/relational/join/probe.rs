//! What one change to one side does to a join's output.

use std::cmp::Ordering;

use super::kind::Singles;
use super::side::Side;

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
    #[inline(always)]
    pub(super) fn apply<A: Ord + Clone, B: Ord + Clone>(
        &self,
        (own, other): (&mut Side<A>, &Side<B>),
        changes: impl Iterator<Item = (A, isize)>,
        mut emit: impl FnMut(Option<&A>, Option<&B>, i128),
    ) where
        P: Fn(&A, &B) -> Ordering,
    {
        let mut partners = other.search();
        for (row, diff) in changes {
            if self.other_singles != Singles::None {
                self.update_singles((&row, diff), own, other, |single, diff| emit(None, Some(single), diff));
            }
            let (copies, mut is_matched) = (own.copies_added(&row, diff), false);
            if copies != 0 {
                partners.visit(
                    |partner| (self.place)(&row, partner).reverse(),
                    |partner, count| {
                        is_matched = true;
                        if self.has_pairs {
                            emit(Some(&row), Some(partner), copies as i128 * count as i128);
                        }
                        self.has_pairs
                    },
                );
                if self.own_singles != Singles::None && is_matched == (self.own_singles == Singles::Matched) {
                    emit(Some(&row), None, copies as i128);
                }
            }
            own.update(row, diff);
        }
    }

    /// If the change brings `row` to life or ends it, emits the other side's rows that match no other own row. If any did,
    /// one of its two neighbours would.
    #[inline(never)]
    fn update_singles<A: Ord + Clone, B: Ord + Clone>(
        &self,
        (row, diff): (&A, isize),
        own: &Side<A>,
        other: &Side<B>,
        mut emit: impl FnMut(&B, i128),
    ) where
        P: Fn(&A, &B) -> Ordering,
    {
        let old = own.get(row);
        if (old > 0) == (old.saturating_add(diff) > 0) {
            return;
        }
        let sign = if (diff > 0) == (self.other_singles == Singles::Matched) { 1 } else { -1 };
        let ((before, after), place) = (own.neighbours(row), &self.place);
        let among_lone = |single: &B| match place(row, single).reverse() {
            Ordering::Less => Ordering::Less,
            _ if before.is_some_and(|own| place(own, single).is_ge()) => Ordering::Less,
            _ if after.is_some_and(|own| place(own, single).is_le()) => Ordering::Greater,
            order => order,
        };
        other.search().visit(among_lone, |single, count| {
            emit(single, sign * count as i128);
            true
        });
    }
}

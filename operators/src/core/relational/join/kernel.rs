//! Holds each side of a join once, and applies a logical time's changes to both.

use std::hash::Hash;

use differential_dataflow::consolidation::consolidate;

use super::band::Band;
use super::kind::{JoinKind, Singles};
use super::probe::Probe;
use crate::base::event_time::{BEGINNING, is_late};
use crate::core::relational::sides::{Either, saturated};
use crate::dataflow::changes::{Changes, SCRATCH, net_by};
use crate::dataflow::keyed::{KeyState, Keyed};
use crate::dataflow::shell::{Kernel, Sink};
use crate::dataflow::sweeps::Sweeps;
use crate::{NetCounts, Rejection};

/// `shape` makes an output row of a key and a row from either side or both.
pub(super) struct Join<K, V, W, B, F> {
    kind: JoinKind,
    band: B,
    shape: F,
    keys: Keyed<K, Sides<V, W>, Either<V, W>>,
    watermark: i64,
    sweeps: Sweeps,
    late: Changes<Late<K, V, W>>,
    /// One key's changes to the output, where they may repeat or undo each other.
    terms: Vec<(Term<V, W>, i128)>,
}

pub(super) type Late<K, V, W> = ((K, Either<V, W>), Rejection);
type Term<V, W> = (Option<V>, Option<W>);

impl<K: Hash + Eq, V: Ord + Clone, W: Ord + Clone, B, F> Join<K, V, W, B, F> {
    pub(super) fn new(kind: JoinKind, band: B, shape: F) -> Self {
        Self {
            kind,
            band,
            shape,
            keys: Keyed::new(),
            watermark: BEGINNING,
            sweeps: Sweeps::new(),
            late: Vec::new(),
            terms: Vec::new(),
        }
    }
}

impl<K, V, W, B, O, F> Kernel for Join<K, V, W, B, F>
where
    K: Clone + Hash + Eq + 'static,
    V: Clone + Ord + 'static,
    W: Clone + Ord + 'static,
    B: Band<V, W>,
    O: 'static,
    F: Fn(&K, Option<&V>, Option<&W>) -> Option<O> + 'static,
{
    type In = (K, Either<V, W>);
    type Out = O;
    type Side = (Self::In, Rejection);

    #[inline]
    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((key, row), diff) in changes {
            if let Some(time) = self.band.time(&row) {
                if is_late(time, self.watermark) {
                    self.late.push((((key, row), Rejection::Late), diff));
                    continue;
                }
                self.sweeps.count(match &row {
                    Either::Left(left) => self.band.left_due(left),
                    Either::Right(right) => self.band.right_due(right),
                });
            }
            self.keys.push(key, row, diff);
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<O>, late: &mut impl Sink<Self::Side>) {
        late.emit_all(self.late.drain(..));
        let Self { kind, band, shape, keys, terms, .. } = self;
        keys.drain(|key, sides, changes| {
            net_by(changes, isize::saturating_add);
            let lefts = changes.partition_point(|(row, _)| matches!(row, Either::Left(_)));
            if B::REPORTS_RIGHT && lefts < changes.len() {
                sides.evict(band, self.watermark);
                let rights = changes[lefts..].iter().filter(|_| sides.has_freed);
                late.emit_all(rights.map(|(row, diff)| (((key.clone(), row.clone()), Rejection::Late), *diff)));
            }
            let mut emit = |left: Option<&V>, right: Option<&W>, diff| {
                shape(key, left, right).into_iter().for_each(|row| out.emit(row, saturated(diff)));
            };
            if sides.may_repeat(*kind, changes, lefts) {
                sides.apply(*kind, band, changes, |left, right, diff| {
                    terms.push(((left.cloned(), right.cloned()), diff))
                });
                consolidate(terms);
                terms.drain(..).for_each(|((left, right), diff)| emit(left.as_ref(), right.as_ref(), diff));
            } else {
                sides.apply(*kind, band, changes, emit);
            }
        });
        terms.shrink_to(SCRATCH);
        self.watermark = watermark;
        self.sweeps.run(watermark, || keys.sweep(|_, sides| sides.evict(band, watermark)));
    }

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    fn bytes(&self) -> usize {
        self.keys.bytes::<Either<V, W>>()
    }
}

/// One key's rows.
struct Sides<V, W> {
    left: NetCounts<V>,
    right: NetCounts<W>,
    /// Whether a live left row has been freed, if the band reports that.
    has_freed: bool,
}

impl<V, W> Default for Sides<V, W> {
    fn default() -> Self {
        Self { left: NetCounts::default(), right: NetCounts::default(), has_freed: false }
    }
}

impl<V: Ord + Clone, W: Ord + Clone> KeyState for Sides<V, W> {
    #[inline]
    fn entries(&self) -> usize {
        self.left.len() + self.right.len() + usize::from(self.has_freed)
    }

    #[inline]
    fn warm(&self) -> isize {
        self.left.warm() ^ self.right.warm()
    }
}

impl<V: Ord + Clone, W: Ord + Clone> Sides<V, W> {
    /// Whether [`Self::apply`] may emit a row twice for these net changes, of which the first `lefts` are on the left.
    #[inline]
    fn may_repeat(&self, kind: JoinKind, changes: &Changes<Either<V, W>>, lefts: usize) -> bool {
        let stays = |(row, diff): &(Either<V, W>, isize)| {
            let is_known = |left: &V| self.left.last().is_some_and(|(last, _)| left <= last);
            matches!(row, Either::Left(left) if is_known(left) && self.left.get(left).saturating_add(*diff.min(&0)) > 0)
        };
        let pads_right = kind.singles()[1] != Singles::None;
        (lefts > 0 && changes.len() > 1)
            && (pads_right || (lefts < changes.len() && changes[..lefts].iter().any(stays)))
    }

    /// Left retractions go first and left inserts last, so that no left row meets a right one that it never lives beside.
    /// On the right the inserts go first, so that no left row loses its last match only to get another.
    #[inline]
    fn apply(
        &mut self,
        kind: JoinKind,
        band: &impl Band<V, W>,
        changes: &mut Changes<Either<V, W>>,
        mut emit: impl FnMut(Option<&V>, Option<&W>, i128),
    ) {
        let (has_pairs, [lefts, rights]) = (kind.has_pairs(), kind.singles());
        let from_left = Probe {
            has_pairs,
            own_singles: lefts,
            other_singles: rights,
            place: |left: &V, right: &W| band.place(left, right),
        };
        let place = |right: &W, left: &V| band.place(left, right).reverse();
        let from_right = Probe { has_pairs, own_singles: rights, other_singles: lefts, place };
        for (is_left, is_insert) in [(true, false), (false, true), (false, false), (true, true)] {
            let is_due = |(row, diff): &(Either<V, W>, isize)| {
                (matches!(row, Either::Left(_)), *diff > 0) == (is_left, is_insert)
            };
            let Some(first) = changes.iter().position(is_due) else { continue };
            let due = changes.extract_if(first.., |change| is_due(change));
            if is_left {
                let rows =
                    due.filter_map(|(row, diff)| if let Either::Left(row) = row { Some((row, diff)) } else { None });
                from_left.apply((&mut self.left, &self.right), rows, &mut emit);
            } else {
                let rows =
                    due.filter_map(|(row, diff)| if let Either::Right(row) = row { Some((row, diff)) } else { None });
                from_right.apply((&mut self.right, &self.left), rows, |right, left, diff| emit(left, right, diff));
            }
        }
    }

    fn evict<B: Band<V, W>>(&mut self, band: &B, watermark: i64) {
        let mut has_freed = self.has_freed;
        self.left.drain_while(|left| band.left_due(left) < watermark, |_, count| has_freed |= count > 0);
        self.right.drain_while(|right| band.right_due(right) < watermark, |_, _| ());
        self.has_freed = has_freed && B::REPORTS_RIGHT;
    }
}

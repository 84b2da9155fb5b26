//! Holds each side of a join once, and applies a logical time's changes to both.

use std::cell::Cell;
use std::hash::Hash;

use differential_dataflow::ExchangeData;
use differential_dataflow::consolidation::consolidate;

use super::band::Band;
use super::kind::{JoinKind, Singles};
use super::probe::Probe;
use super::side::Side;
use crate::Rejection;
use crate::base::event_time::{BEGINNING, END, is_late};
use crate::core::relational::sides::{Either, saturated};
use crate::dataflow::changes::{Changes, net_by, release};
use crate::dataflow::keyed::{KeyState, Keyed};
use crate::dataflow::shell::{Kernel, Sink};
use crate::dataflow::sweeps::Sweeps;

/// About so many pairs go downstream at a time, so that a logical time's need not all be in memory.
const PART: usize = 4096;

/// `shape` makes an output row of a key and a row from either side or both.
pub(super) struct Join<K, V, W, B, F> {
    kind: JoinKind,
    band: B,
    shape: F,
    keys: Keyed<K, Sides<V, W>, Either<V, W>>,
    watermark: i64,
    sweeps: Sweeps,
    late: Changes<Late<K, V, W>>,
    /// One key's changes to each side.
    changes: (Changes<V>, Changes<W>),
    /// One key's changes to the output, where they may repeat or undo each other.
    terms: Vec<(Term<V, W>, i128)>,
}

pub(super) type Late<K, V, W> = ((K, Either<V, W>), Rejection);
type Term<V, W> = (Option<V>, Option<W>);

impl<K: ExchangeData + Hash, V: ExchangeData, W: ExchangeData, B, F> Join<K, V, W, B, F> {
    pub(super) fn new(kind: JoinKind, band: B, shape: F) -> Self {
        Self {
            kind,
            band,
            shape,
            keys: Keyed::new(),
            watermark: BEGINNING,
            sweeps: Sweeps::new(),
            late: Vec::new(),
            changes: Default::default(),
            terms: Vec::new(),
        }
    }
}

impl<K, V, W, B, O, F> Kernel for Join<K, V, W, B, F>
where
    K: ExchangeData + Hash,
    V: ExchangeData,
    W: ExchangeData,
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

    fn emit_part(&mut self, out: &mut impl Sink<O>) -> bool {
        let Self { kind, band, shape, keys, late, changes: (lefts, rights), terms, .. } = self;
        let mut emitted = 0;
        keys.drain_while(|key, sides, group| {
            group.changes().for_each(|(row, diff)| match row {
                Either::Left(row) => lefts.push((row, diff)),
                Either::Right(row) => rights.push((row, diff)),
            });
            net_by(lefts, isize::saturating_add);
            net_by(rights, isize::saturating_add);
            if B::REPORTS_RIGHT && !rights.is_empty() {
                sides.evict(band, self.watermark);
                let reported =
                    |(row, diff): &(W, _)| (((key.clone(), Either::Right(row.clone())), Rejection::Late), *diff);
                late.extend(rights.iter().filter(|_| sides.has_freed).map(reported));
            }
            let mut emit = |left: Option<&V>, right: Option<&W>, diff| {
                emitted += 1;
                shape(key, left, right).into_iter().for_each(|row| out.emit(row, saturated(diff)));
            };
            if sides.may_repeat(*kind, lefts, rights) {
                sides.apply(*kind, band, (lefts, rights), |left, right, diff| {
                    terms.push(((left.cloned(), right.cloned()), diff))
                });
                consolidate(terms);
                terms.drain(..).for_each(|((left, right), diff)| emit(left.as_ref(), right.as_ref(), diff));
            } else {
                sides.apply(*kind, band, (lefts, rights), emit);
            }
            emitted < PART
        })
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<O>, late: &mut impl Sink<Self::Side>) {
        while self.emit_part(out) {}
        late.emit_all(self.late.drain(..));
        release(&mut self.changes.0);
        release(&mut self.changes.1);
        release(&mut self.terms);
        self.watermark = watermark;
        let mut earliest = None;
        self.sweeps.run(watermark, || {
            let earliest = earliest.insert(END);
            self.keys.sweep(|_, sides| *earliest = sides.evict(&self.band, watermark).min(*earliest))
        });
        earliest.into_iter().for_each(|earliest| self.sweeps.postpone(earliest));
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
    left: Side<V>,
    right: Side<W>,
    /// Whether a live left row has been freed, if the band reports that.
    has_freed: bool,
}

impl<V, W> Default for Sides<V, W> {
    fn default() -> Self {
        Self { left: Side::Empty, right: Side::Empty, has_freed: false }
    }
}

impl<V: Ord + Clone, W: Ord + Clone> KeyState for Sides<V, W> {
    #[inline]
    fn entries(&self) -> usize {
        self.left.len() + self.right.len() + usize::from(self.has_freed)
    }

    #[inline]
    fn prefetch(&self) {
        self.left.prefetch();
        self.right.prefetch();
    }
}

impl<V: Ord + Clone, W: Ord + Clone> Sides<V, W> {
    /// Whether [`Self::apply`] may emit a row twice for these net changes.
    #[inline(always)]
    fn may_repeat(&self, kind: JoinKind, lefts: &Changes<V>, rights: &Changes<W>) -> bool {
        let stays = |(left, diff): &(V, isize)| self.left.get(left).saturating_add(*diff.min(&0)) > 0;
        let any_stays =
            || self.left.last().is_some_and(|last| lefts.iter().take_while(|(left, _)| left <= last).any(stays));
        let pads_right = kind.singles()[1] != Singles::None;
        (!lefts.is_empty() && lefts.len() + rights.len() > 1) && (pads_right || (!rights.is_empty() && any_stays()))
    }

    /// Left retractions go first and left inserts last, so that no left row meets a right one that it never lives beside.
    /// On the right the inserts go first, so that no left row loses its last match only to get another.
    #[inline(always)]
    fn apply(
        &mut self,
        kind: JoinKind,
        band: &impl Band<V, W>,
        (left_changes, right_changes): (&mut Changes<V>, &mut Changes<W>),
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
        if left_changes.iter().any(|change| change.1 < 0) {
            let retractions = left_changes.extract_if(.., |change| change.1 < 0);
            from_left.apply((&mut self.left, &self.right), retractions, &mut emit);
        }
        if !right_changes.is_empty() {
            let retractions: Vec<_> = right_changes.extract_if(.., |change| change.1 < 0).collect();
            for changes in [right_changes, &mut { retractions }] {
                from_right.apply((&mut self.right, &self.left), changes.drain(..), |right, left, diff| {
                    emit(left, right, diff)
                });
            }
        }
        from_left.apply((&mut self.left, &self.right), left_changes.drain(..), &mut emit);
    }

    /// Returns the event time that the watermark must pass before any more can go.
    fn evict<B: Band<V, W>>(&mut self, band: &B, watermark: i64) -> i64 {
        let earliest = Cell::new(END);
        let goes = |due: i64| {
            if due >= watermark {
                earliest.set(earliest.get().min(due));
            }
            due < watermark
        };
        self.has_freed |= self.left.remove_if(|left| goes(band.left_due(left))) && B::REPORTS_RIGHT;
        self.right.remove_if(|right| goes(band.right_due(right)));
        earliest.get()
    }
}

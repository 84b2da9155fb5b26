//! One key's rows, of which only the first few are kept in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use crate::NetCounts;
use crate::dataflow::changes::{Changes, net};
use crate::dataflow::keyed::KeyState;

/// Which of the first rows are wanted.
pub(super) struct Cutoff<R> {
    pub(super) copies: usize,
    /// Tells the rows that tie, if those that tie with the last are wanted too.
    pub(super) ties: Option<fn(&R, &R) -> bool>,
}

/// A row's net count is its count in `front` plus its diffs in `rest`.
pub(super) struct Ranking<R> {
    /// Its live rows are the fewest first ones that have all that is wanted.
    front: NetCounts<R>,
    copies: i128,
    /// Changes to later rows, as they came. Most never reach the front, and so are never sorted.
    rest: BinaryHeap<Reverse<(R, isize)>>,
    /// The retractions that `rest` has taken since it was last netted.
    retractions: usize,
}

impl<R: Ord> Default for Ranking<R> {
    fn default() -> Self {
        Self { front: NetCounts::default(), copies: 0, rest: BinaryHeap::new(), retractions: 0 }
    }
}

impl<R: Ord + Clone> KeyState for Ranking<R> {
    #[inline]
    fn entries(&self) -> usize {
        self.front.len() + self.rest.len()
    }
}

impl<R: Ord + Clone> Ranking<R> {
    /// Applies the changes, and adds to `moves` what changes among the wanted rows, not netted.
    #[inline]
    pub(super) fn apply(&mut self, cutoff: &Cutoff<R>, changes: &mut Changes<R>, moves: &mut Changes<R>) {
        moves.extend(self.surplus(cutoff));
        for (row, diff) in changes.drain(..) {
            let is_ahead = self.front.last().is_some_and(|(last, _)| row <= *last);
            if is_ahead || (self.copies < cutoff.copies as i128 && self.rest.is_empty()) {
                self.update_front(row, diff, moves);
                self.demote(cutoff, moves);
            } else {
                self.retractions += usize::from(diff < 0);
                self.rest.push(Reverse((row, diff)));
            }
        }
        self.promote(cutoff, moves);
        moves.extend(self.surplus(cutoff).map(|(row, copies)| (row, -copies)));
        if 4 * self.retractions > self.rest.len() {
            let mut rest: Vec<_> = mem::take(&mut self.rest).into_iter().map(|Reverse(change)| change).collect();
            net(&mut rest);
            (self.rest, self.retractions) = (rest.into_iter().map(Reverse).collect(), 0);
        }
    }

    /// The first `wanted` copies, as rows with their counts.
    pub(super) fn first(&self, mut wanted: usize) -> impl Iterator<Item = (&R, isize)> {
        self.front.live().map_while(move |(row, count)| {
            let shown = wanted.min(count as usize);
            wanted -= shown;
            (shown > 0).then_some((row, shown as isize))
        })
    }

    /// The copies of the last row in front that are not wanted.
    #[inline]
    fn surplus(&self, cutoff: &Cutoff<R>) -> Option<(R, isize)> {
        let surplus = self.copies - cutoff.copies as i128;
        let (last, _) = self.front.last().filter(|_| surplus > 0 && cutoff.ties.is_none())?;
        Some((last.clone(), surplus as isize))
    }

    #[inline]
    fn update_front(&mut self, row: R, diff: isize, moves: &mut Changes<R>) {
        self.front.update_with(row, |row, old| {
            let new = old.wrapping_add(diff);
            self.copies += (new.max(0) - old.max(0)) as i128;
            moves.push((row.clone(), new.max(0) - old.max(0)));
            new
        });
    }

    #[inline]
    fn demote(&mut self, cutoff: &Cutoff<R>, moves: &mut Changes<R>) {
        let last_wanted = cutoff.ties.and_then(|_| self.first(cutoff.copies).last()).map(|(row, _)| row.clone());
        while let Some((last, count)) = self.front.last()
            && self.copies - count as i128 >= cutoff.copies as i128
            && !cutoff.ties.zip(last_wanted.as_ref()).is_some_and(|(ties, wanted)| ties(wanted, last))
        {
            let last = last.clone();
            self.update_front(last.clone(), -count, moves);
            self.rest.push(Reverse((last, count)));
        }
    }

    #[inline]
    fn promote(&mut self, cutoff: &Cutoff<R>, moves: &mut Changes<R>) {
        while let Some(Reverse((next, _))) = self.rest.peek()
            && (self.copies < cutoff.copies as i128
                || cutoff.ties.zip(self.front.last()).is_some_and(|(ties, (last, _))| ties(last, next)))
            && let Some(Reverse((row, mut count))) = self.rest.pop()
        {
            while let Some(Reverse((_, diff))) = self.rest.peek().filter(|next| next.0.0 == row) {
                count = count.wrapping_add(*diff);
                self.rest.pop();
            }
            self.update_front(row, count, moves);
        }
    }
}

//! One key's rows, of which only the first few are kept in order.

use super::rest::Rest;
use crate::NetCounts;
use crate::dataflow::changes::Changes;
use crate::dataflow::keyed::KeyState;

/// Which of the first rows are wanted.
pub(super) struct Cutoff<R> {
    pub(super) copies: isize,
    /// Tells the rows that tie, if those that tie with the last are wanted too.
    pub(super) ties: Option<Ties<R>>,
}

pub(crate) type Ties<R> = Box<dyn Fn(&R, &R) -> bool>;

impl<R> Cutoff<R> {
    #[inline]
    fn tie(&self, a: &R, b: &R) -> bool {
        self.ties.as_ref().is_some_and(|ties| ties(a, b))
    }
}

/// A row's net count is its count in `front` plus its diffs in `rest`.
pub(super) struct Ranking<R> {
    /// Its live rows are the fewest first ones that have all that is wanted.
    front: NetCounts<R>,
    copies: isize,
    /// All of it is after those, and ties with none.
    rest: Option<Box<Rest<R>>>,
}

impl<R> Default for Ranking<R> {
    fn default() -> Self {
        Self { front: NetCounts::default(), copies: 0, rest: None }
    }
}

impl<R: Ord + Clone> KeyState for Ranking<R> {
    #[inline]
    fn entries(&self) -> usize {
        self.front.len() + self.rest.as_ref().map_or(0, |rest| rest.len())
    }
}

impl<R: Ord + Clone> Ranking<R> {
    /// Applies the changes, and adds to `moves` what changes among the wanted rows, not netted. `contenders` is a buffer.
    #[inline]
    pub(super) fn apply(
        &mut self,
        cutoff: &Cutoff<R>,
        changes: impl ExactSizeIterator<Item = (R, isize)>,
        contenders: &mut Changes<R>,
        moves: &mut Changes<R>,
    ) {
        self.sift(cutoff, changes, contenders);
        if !contenders.is_empty() {
            self.contend(cutoff, contenders, moves);
        }
        self.rest.take_if(|rest| {
            rest.tidy();
            rest.len() == 0
        });
    }

    /// Most changes are behind a front that is full, and go straight to the rest.
    #[inline]
    fn sift(
        &mut self,
        cutoff: &Cutoff<R>,
        changes: impl ExactSizeIterator<Item = (R, isize)>,
        contenders: &mut Changes<R>,
    ) {
        let Some((last, _)) = self.front.last().filter(|_| self.copies >= cutoff.copies) else {
            return contenders.extend(changes);
        };
        let count = changes.len();
        for (row, diff) in changes {
            match row <= *last || cutoff.tie(last, &row) {
                true => contenders.push((row, diff)),
                false => self.rest.get_or_insert_with(|| Rest::with_capacity(count).into()).push(row, diff),
            }
        }
    }

    fn contend(&mut self, cutoff: &Cutoff<R>, changes: &mut Changes<R>, moves: &mut Changes<R>) {
        moves.extend(self.surplus(cutoff));
        self.put_best_first(cutoff, changes);
        let mut changes = changes.drain(..);
        while let Some((row, diff)) = changes.next() {
            if !self.takes(cutoff, &row) {
                self.rest.get_or_insert_with(|| Rest::with_capacity(changes.len() + 1).into()).push(row, diff);
            } else if cutoff.ties.is_none() && diff > 0 && self.front.negative(&row) == 0 {
                // Room is made first, so that a front of one row needs no memory of its own.
                self.demote(|last, others| row < *last && others.saturating_add(diff) >= cutoff.copies, moves);
                self.update_front(row, diff, moves);
            } else {
                self.update_front(row, diff, moves);
                let last_wanted =
                    cutoff.ties.as_ref().and_then(|_| self.first(cutoff).last()).map(|(row, _)| row.clone());
                let is_tied = |last: &R| last_wanted.as_ref().is_some_and(|wanted| cutoff.tie(wanted, last));
                self.demote(|last, others| others >= cutoff.copies && !is_tied(last), moves);
            }
        }
        if self.copies < cutoff.copies {
            self.promote(cutoff, moves);
        }
        moves.extend(self.surplus(cutoff).map(|(row, copies)| (row, -copies)));
    }

    /// So few changes enter the front only to be pushed out, and those that fill it come in order.
    #[inline]
    fn put_best_first(&mut self, cutoff: &Cutoff<R>, changes: &mut Changes<R>) {
        let (wanted, by_row) = (cutoff.copies as usize, |a: &(R, isize), b: &(R, isize)| a.0.cmp(&b.0));
        if changes.len() < 2 || wanted == 0 {
            return;
        }
        let best = wanted.min(changes.len());
        if best < changes.len() {
            changes.select_nth_unstable_by(best - 1, by_row);
        }
        changes[..best].sort_unstable_by(by_row);
        self.front.reserve(best.min(wanted.saturating_sub(self.front.len())));
    }

    /// The wanted copies, ties aside, as rows with their counts.
    pub(super) fn first(&self, cutoff: &Cutoff<R>) -> impl Iterator<Item = (&R, isize)> + use<'_, R> {
        let mut wanted = cutoff.copies;
        self.front.live().map_while(move |(row, count)| {
            let shown = wanted.min(count);
            wanted -= shown;
            (shown > 0).then_some((row, shown))
        })
    }

    /// Whether a change to `row` belongs in front.
    #[inline]
    fn takes(&self, cutoff: &Cutoff<R>, row: &R) -> bool {
        (self.copies < cutoff.copies && self.rest.is_none())
            || self.front.last().is_some_and(|(last, _)| row <= last || cutoff.tie(last, row))
    }

    /// The copies of the last row in front that are not wanted.
    #[inline]
    fn surplus(&self, cutoff: &Cutoff<R>) -> Option<(R, isize)> {
        let last = (self.copies > cutoff.copies && cutoff.ties.is_none()).then(|| self.front.last())??;
        Some((last.0.clone(), self.copies - cutoff.copies))
    }

    #[inline]
    fn update_front(&mut self, row: R, diff: isize, moves: &mut Changes<R>) {
        self.front.update_with(row, |row, old| {
            let new = old.wrapping_add(diff);
            self.copies = self.copies.wrapping_add(new.max(0) - old.max(0));
            moves.push((row.clone(), new.max(0) - old.max(0)));
            new
        });
    }

    /// Moves the last row back for as long as `goes` holds for it and the copies before it.
    #[inline]
    fn demote(&mut self, goes: impl Fn(&R, isize) -> bool, moves: &mut Changes<R>) {
        while self.front.last().is_some_and(|(last, count)| goes(last, self.copies.wrapping_sub(count)))
            && let Some((last, count)) = self.front.pop_last()
        {
            self.copies = self.copies.wrapping_sub(count);
            moves.push((last.clone(), -count));
            self.rest.get_or_insert_default().push(last, count);
        }
    }

    fn promote(&mut self, cutoff: &Cutoff<R>, moves: &mut Changes<R>) {
        while let Some(rest) = &mut self.rest
            && let Some((row, count)) = rest.pop_if(|next| {
                self.copies < cutoff.copies || self.front.last().is_some_and(|(last, _)| cutoff.tie(last, next))
            })
        {
            self.update_front(row, count, moves);
        }
    }
}

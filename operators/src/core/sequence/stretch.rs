//! Scans that count places: they look at each edited stretch of a sequence, as it was and as it is.

use std::convert::Infallible;
use std::iter::Peekable;

use super::kernel::{Scan, Sequence};
use crate::NetCounts;
use crate::base::event_time::is_late;
use crate::dataflow::changes::{Changes, SCRATCH};

/// A distinct row, with its number of copies before and after a logical time.
pub(crate) struct Entry<R> {
    pub(super) row: R,
    pub(super) old: usize,
    pub(super) new: usize,
    /// What changes its net count, which is not its copies if that is negative.
    diff: isize,
}

/// Gives each row a result that depends on the rows up to so many places away.
pub(crate) trait Link<R>: 'static {
    type Out: 'static;

    fn places(&self) -> usize;

    fn looks_ahead(&self) -> bool {
        false
    }

    /// Emits the net change to each result, once.
    ///
    /// `stretch` is in order. On either side it ends with the sequence, or in [`places`](Self::places) unchanged copies:
    /// so the results that reach out of it are the same before and after.
    fn relink(&mut self, stretch: &[Entry<R>], emit: impl FnMut(&R, Self::Out, isize));
}

pub(crate) struct Stretches<R, L> {
    link: L,
    stretch: Vec<Entry<R>>,
}

impl<R: Ord + Clone, L: Link<R>> Stretches<R, L> {
    pub(crate) fn new(link: L) -> Self {
        Self { link, stretch: Vec::new() }
    }

    /// Gathers the next changes and the rows around them, up to a gap of `places` unchanged copies. No result spans such
    /// a gap, so one stretch never undoes what another has emitted.
    #[inline]
    fn gather(&mut self, rows: &NetCounts<R>, changes: &mut Peekable<impl Iterator<Item = (R, isize)>>) {
        let (places, stretch) = (self.link.places(), &mut self.stretch);
        let Some(first) = changes.peek().map(|(first, _)| first.clone()) else { return };
        let (mut before, after) = rows.split(move |row| *row < first);
        let entry = |row, count: isize, diff| Entry {
            row,
            old: count.max(0) as usize,
            new: count.wrapping_add(diff).max(0) as usize,
            diff,
        };
        let fresh = |(row, diff)| {
            let count = rows.negative(&row);
            entry(row, count, diff)
        };
        let mut wanted = places;
        while wanted > 0
            && let Some((row, count)) = before.next()
        {
            wanted = wanted.saturating_sub(count as usize);
            stretch.push(entry(row.clone(), count, 0));
        }
        stretch.reverse();

        for (row, count) in after {
            while let Some(change) = changes.next_if(|change| change.0 < *row) {
                stretch.push(fresh(change));
                wanted = places;
            }
            if let Some((row, diff)) = changes.next_if(|change| change.0 == *row) {
                stretch.push(entry(row, count, diff));
                wanted = places;
            } else {
                stretch.push(entry(row.clone(), count, 0));
                wanted = wanted.saturating_sub(count as usize);
            }
            if wanted == 0 {
                return;
            }
        }
        stretch.extend(changes.map(fresh));
    }
}

impl<R: Ord + Clone + 'static, L: Link<R>> Scan<R> for Stretches<R, L> {
    type Out = L::Out;
    type Memo = Infallible;

    #[inline]
    fn apply(
        &mut self,
        sequence: &mut Sequence<R, Infallible>,
        changes: &mut Changes<R>,
        mut emit: impl FnMut(&R, L::Out, isize),
    ) {
        let (count, mut changes) = (changes.len(), changes.drain(..).peekable());
        while changes.peek().is_some() {
            self.gather(&sequence.rows, &mut changes);
            self.link.relink(&self.stretch, &mut emit);
            sequence
                .rows
                .extend(self.stretch.drain(..).filter(|entry| entry.diff != 0).map(|entry| (entry.row, entry.diff)));
        }
        self.stretch.shrink_to(4 * count.max(self.link.places().min(1 << 20)) + SCRATCH);
    }

    /// Of the rows that are settled, only the last `places` copies can be reached.
    fn evict(&self, sequence: &mut Sequence<R, Infallible>, time: fn(&R) -> i64, watermark: i64) -> Option<i64> {
        let (rows, is_settled) = (&mut sequence.rows, |row: &R| is_late(time(row), watermark));
        rows.drain_negative_while(is_settled, |_, _| ());
        let mut wanted = self.link.places();
        let last_spare = rows.split(is_settled).0.find(|(_, count)| {
            let is_spare = wanted == 0;
            wanted = wanted.saturating_sub(*count as usize);
            is_spare
        });
        if let Some(last_spare) = last_spare.map(|(row, _)| row.clone()) {
            rows.drain_live_while(|row| *row <= last_spare, |_, _| ());
        }
        rows.iter_from(is_settled).next().map(|(row, _)| time(row))
    }

    fn looks_ahead(&self) -> bool {
        self.link.looks_ahead()
    }
}

//! One key's rows on one side of a join. Most keys have few, and each of those once.

use std::cmp::Ordering;
use std::{mem, slice};

use prefetch_index::prefetch_index;

use super::chain::Chain;
use crate::NetCounts;
use crate::dataflow::counts::Cursor;

/// Up to so many rows, a walk over all costs no more than a search would.
const FEW: u8 = 32;

/// Rows with their net counts, which stop at the ends of their range. Only `Many` has counts other than 1.
#[derive(Default)]
pub(super) enum Side<R> {
    #[default]
    Empty,
    One(R),
    /// With their number.
    Few(u8, Chain<R>),
    Many(Box<NetCounts<R>>),
}

impl<R: Ord + Clone> Side<R> {
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::One(_) => 1,
            Self::Few(len, _) => usize::from(*len),
            Self::Many(counts) => counts.len(),
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self) {
        match self {
            Self::Few(_, chain) => chain.prefetch(),
            Self::Many(counts) => prefetch_index(slice::from_ref(&**counts), 0),
            Self::Empty | Self::One(_) => {}
        }
    }

    /// The greatest live row.
    #[inline]
    pub(super) fn last(&self) -> Option<&R> {
        match self {
            Self::Empty => None,
            Self::One(own) => Some(own),
            Self::Few(_, chain) => chain.rows().next(),
            Self::Many(counts) => counts.last().map(|(last, _)| last),
        }
    }

    /// The row's count.
    pub(super) fn get(&self, row: &R) -> isize {
        match self {
            Self::Empty => 0,
            Self::One(own) => isize::from(own == row),
            Self::Few(_, chain) => isize::from(chain.rows().find(|own| *own <= row) == Some(row)),
            Self::Many(counts) => counts.get(row),
        }
    }

    /// How many live copies of the row there will be after this change, less those that there are.
    #[inline(always)]
    pub(super) fn copies_added(&self, row: &R, diff: isize) -> isize {
        if diff > 0 && !matches!(self, Self::Many(counts) if counts.has_negative()) {
            return diff;
        }
        let old = self.get(row);
        old.saturating_add(diff).max(0) - old.max(0)
    }

    /// The live rows just below and just above this one.
    pub(super) fn neighbours(&self, row: &R) -> (Option<&R>, Option<&R>) {
        match self {
            Self::Empty => (None, None),
            Self::One(own) => ((own < row).then_some(own), (own > row).then_some(own)),
            Self::Few(_, chain) => {
                (chain.rows().find(|own| *own < row), chain.rows().take_while(|own| *own > row).last())
            }
            Self::Many(counts) => {
                let (mut below, rest) = counts.split(|own| own < row);
                (below.next().map(|(own, _)| own), rest.map(|(own, _)| own).find(|own| *own != row))
            }
        }
    }

    /// For searches of the live rows, each of which starts no earlier than the one before.
    #[inline(always)]
    pub(super) fn search(&self) -> Search<'_, R> {
        Search { side: self, cursor: None }
    }

    #[inline(always)]
    pub(super) fn update(&mut self, row: R, diff: isize) {
        match self {
            Self::Few(len @ ..FEW, chain) if diff == 1 => match chain.insert(row) {
                Ok(()) => *len += 1,
                Err(row) => self.update_rare(row, diff),
            },
            Self::Many(counts) if diff > 0 => _ = counts.update_with(row, |_, count| count.saturating_add(diff)),
            Self::Empty if diff == 1 => *self = Self::One(row),
            _ => self.update_rare(row, diff),
        }
    }

    #[inline(never)]
    fn update_rare(&mut self, row: R, diff: isize) {
        if diff == -1 && !matches!(self, Self::Many(_)) && self.get(&row) == 1 {
            self.remove_if(|own| *own == row);
            return;
        }
        let mut counts = match mem::take(self) {
            Self::One(own) if diff == 1 && own != row => {
                *self = Self::Few(1, Chain::of(own));
                return self.update(row, diff);
            }
            Self::Empty => Box::default(),
            Self::One(own) => Box::new([(own, 1)].into_iter().collect()),
            Self::Few(_, chain) => {
                let rows: Vec<_> = chain.rows().collect();
                Box::new(rows.into_iter().rev().map(|own| (own.clone(), 1)).collect())
            }
            Self::Many(counts) => counts,
        };
        NetCounts::update_with(&mut counts, row, |_, count| count.saturating_add(diff));
        if !counts.is_empty() {
            *self = Self::Many(counts);
        }
    }

    /// Takes out the rows that `goes` holds for, and says whether any was live. In `Many`, they must be the first ones.
    pub(super) fn remove_if(&mut self, goes: impl Fn(&R) -> bool) -> bool {
        let (mut was_live, mut is_emptied) = (false, false);
        match self {
            Self::Empty => {}
            Self::One(own) => (was_live, is_emptied) = (goes(own), goes(own)),
            Self::Few(len, chain) => {
                let gone = chain.remove_if(&goes) as u8;
                *len -= gone;
                (was_live, is_emptied) = (gone > 0, *len == 0);
            }
            Self::Many(counts) => {
                counts.drain_while(goes, |_, count| was_live |= count > 0);
                is_emptied = counts.is_empty();
            }
        }
        if is_emptied {
            *self = Self::Empty;
        }
        was_live
    }
}

pub(super) struct Search<'a, R> {
    side: &'a Side<R>,
    cursor: Option<Cursor<'a, R>>,
}

impl<R: Ord + Clone> Search<'_, R> {
    /// Shows `visit` the live rows whose `place` is `Equal`, in any order, until it returns false. `place` must not fall
    /// as rows rise.
    #[inline(always)]
    pub(super) fn visit(&mut self, place: impl Fn(&R) -> Ordering, mut visit: impl FnMut(&R, isize) -> bool) {
        match self.side {
            Side::Empty => {}
            Side::One(row) => _ = place(row).is_eq() && visit(row, 1),
            Side::Few(_, chain) => {
                let mut blocks = chain.blocks().take_while(|rows| place(&rows[rows.len() - 1]).is_ge());
                blocks.all(|rows| rows.iter().all(|row| place(row).is_ne() || visit(row, 1)));
            }
            Side::Many(counts) => self
                .cursor
                .get_or_insert_with(|| counts.cursor())
                .visit_from(|row| place(row).is_lt(), |row, count| place(row).is_eq() && visit(row, count)),
        }
    }
}

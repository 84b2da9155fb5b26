//! The pairs that change when a stretch of a sequence is edited.

use super::stretch::{Entry, Link};

/// How many places away a row's neighbour is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reach {
    Back(usize),
    Ahead(usize),
}

impl<R: Clone + 'static> Link<R> for Reach {
    type Out = Option<R>;

    fn places(&self) -> usize {
        let (Self::Back(places) | Self::Ahead(places)) = *self;
        places
    }

    fn looks_ahead(&self) -> bool {
        matches!(self, Self::Ahead(1..))
    }

    #[inline]
    fn relink(&mut self, stretch: &[Entry<R>], mut emit: impl FnMut(&R, Option<R>, isize)) {
        let emit = |row: &R, neighbour: Option<&R>, diff| emit(row, neighbour.cloned(), diff);
        match *self {
            Self::Back(places) => walk(stretch.iter(), places, emit),
            Self::Ahead(places) => walk(stretch.iter().rev(), places, emit),
        }
    }
}

/// Pairs each row with the one met `places` copies earlier, in the old sequence and in the new one side by side.
#[inline]
fn walk<'a, R: 'a>(
    entries: impl Iterator<Item = &'a Entry<R>> + Clone,
    places: usize,
    mut emit: impl FnMut(&R, Option<&R>, isize),
) {
    let mut old = Trail::new(entries.clone().map(|entry| (&entry.row, entry.old)), places);
    let mut new = Trail::new(entries.clone().map(|entry| (&entry.row, entry.new)), places);
    for entry in entries {
        let (mut old_copies, mut new_copies) = (entry.old, entry.new);
        while old_copies > 0 || new_copies > 0 {
            // Neither trail turns back, so taking the one that is behind brings equal pairs together.
            let order = match (old_copies, new_copies) {
                (0, _) => std::cmp::Ordering::Greater,
                (_, 0) => std::cmp::Ordering::Less,
                _ => old.seek().cmp(&new.seek()),
            };
            let gone = if order.is_le() { old.take(&mut old_copies) } else { 0 };
            let come = if order.is_ge() { new.take(&mut new_copies) } else { 0 };
            if gone != come {
                emit(&entry.row, if come > 0 { new.row } else { old.row }, come as isize - gone as isize);
            }
        }
    }
}

/// A cursor that follows a walk at a fixed distance, and passes any number of a row's copies in one step.
struct Trail<'a, R, I> {
    ahead: I,
    /// `None` until the cursor reaches the first row.
    row: Option<&'a R>,
    rank: usize,
    copies_left: usize,
}

impl<'a, R, I: Iterator<Item = (&'a R, usize)>> Trail<'a, R, I> {
    fn new(rows: I, distance: usize) -> Self {
        Self { ahead: rows, row: None, rank: 0, copies_left: distance }
    }

    /// Moves on to a row that has copies left, and returns its rank among the distinct rows.
    #[inline]
    fn seek(&mut self) -> usize {
        while self.copies_left == 0 {
            let (row, copies) = self.ahead.next().expect("a trail is never ahead of its walk");
            (self.row, self.rank, self.copies_left) = (Some(row), self.rank + 1, copies);
        }
        self.rank
    }

    /// Passes up to `wanted` copies of one row, deducts them from it, and returns how many they were.
    #[inline]
    fn take(&mut self, wanted: &mut usize) -> usize {
        self.seek();
        let taken = self.copies_left.min(*wanted);
        self.copies_left -= taken;
        *wanted -= taken;
        taken
    }
}

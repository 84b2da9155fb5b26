//! A hashed count for each item, with an index that follows the counts.

use std::borrow::Cow;
use std::hash::Hash;
use std::mem;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::base::heap::heap_of;

/// What a [`Tally`] keeps up to date so that a read need not scan it.
pub(super) trait Index<T>: Clone + Default {
    /// The item's count went from `old` to `new`. They differ, and negative counts are given as 0.
    fn recount(&mut self, item: &T, old: i64, new: i64);
}

/// Most tallies take a few updates, are merged into others and are dropped. So a tally starts as a list of its updates,
/// and builds its table and index only when it outgrows the list or is merged into.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tally<T: Hash + Eq, I> {
    /// Empty unless `table` is.
    list: Vec<(T, i64)>,
    /// No count is zero.
    table: HashMap<T, i64>,
    /// What the table's items point to.
    item_bytes: usize,
    index: I,
}

/// How many entries of the list are searched for a repeat. That nets a column of few values at little cost to others.
const SEARCHED: usize = 4;

impl<T: Hash + Eq, I: Default> Default for Tally<T, I> {
    fn default() -> Self {
        Self { list: Vec::new(), table: HashMap::default(), item_bytes: 0, index: I::default() }
    }
}

impl<T: Hash + Eq + Clone + Serialize, I: Index<T>> Tally<T, I> {
    /// Cloning an item that owns memory costs more than hashing it, so those are never listed twice.
    const LONGEST_LIST: usize = if mem::needs_drop::<T>() { SEARCHED } else { 512 };

    #[inline]
    pub(super) fn update(&mut self, item: &T, diff: i64) {
        if let Some((_, count)) = self.list.iter_mut().take(SEARCHED).find(|entry| entry.0 == *item) {
            *count = count.wrapping_add(diff);
        } else if self.table.is_empty() && self.list.len() < Self::LONGEST_LIST {
            self.list.push((item.clone(), diff));
        } else {
            if !self.list.is_empty() {
                self.outgrow_list();
            }
            self.add(item, diff);
        }
    }

    /// More updates are coming, so the table skips its smallest sizes unless the list was mostly repeats.
    #[cold]
    fn outgrow_list(&mut self) {
        self.table.reserve(self.list.len());
        self.leave_list();
        self.release();
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.leave_list();
        // A clone shares its seed, and filling a smaller table in the order of a larger one with that seed is quadratic.
        self.table.reserve(other.table.len().saturating_sub(self.table.len()));
        other.list.iter().for_each(|(item, count)| self.add(item, *count));
        other.table.iter().for_each(|(item, count)| self.add(item, *count));
    }

    pub(super) fn read<R>(&self, read: impl FnOnce(&I) -> R) -> R {
        read(&self.hashed().index)
    }

    pub(super) fn is_zero(&self) -> bool {
        self.hashed().table.is_empty()
    }

    /// The number of items in the table.
    pub(super) fn hashed_items(&self) -> usize {
        self.table.len()
    }

    /// Without the index.
    pub(super) fn heap_bytes(&self) -> usize {
        let entry = size_of::<(T, i64)>();
        self.list.capacity() * entry + self.table.capacity() * (entry + 1) * 8 / 7 + self.item_bytes
    }

    fn hashed(&self) -> Cow<'_, Self> {
        let mut tally = Cow::Borrowed(self);
        if !self.list.is_empty() {
            tally.to_mut().leave_list();
        }
        tally
    }

    #[inline]
    pub(super) fn leave_list(&mut self) {
        if !self.list.is_empty() {
            mem::take(&mut self.list).iter().for_each(|(item, count)| self.add(item, *count));
        }
    }

    #[inline]
    fn add(&mut self, item: &T, diff: i64) {
        if diff == 0 {
            return;
        }
        let old = match self.table.get_mut(item) {
            Some(count) => mem::replace(count, count.wrapping_add(diff)),
            None => {
                self.item_bytes += heap_of(item);
                self.table.insert(item.clone(), diff).unwrap_or(0)
            }
        };
        let new = old.wrapping_add(diff);
        if new == 0 {
            self.item_bytes = self.item_bytes.saturating_sub(heap_of(item));
            self.table.remove(item);
            self.release();
        }
        if old > 0 || new > 0 {
            self.index.recount(item, old.max(0), new.max(0));
        }
    }

    fn release(&mut self) {
        if self.table.capacity() > 8 * self.table.len() + 64 {
            self.table.shrink_to(2 * self.table.len());
        }
    }
}

/// Gives a struct around a [`Tally`] the usual verbs.
macro_rules! tally_verbs {
    ($name:ident) => {
        impl<T: $crate::Item> Default for $name<T> {
            fn default() -> Self {
                Self(Tally::default())
            }
        }

        impl<T: $crate::Item> $name<T> {
            /// Adds `item` `diff` times, or takes it away if `diff` is negative.
            #[inline]
            pub fn update(&mut self, item: &T, diff: isize) {
                self.0.update(item, diff as i64);
            }

            /// Adds all of `other`'s counts, the negative ones too.
            pub fn merge(&mut self, other: &Self) {
                self.0.merge(&other.0);
            }

            /// Readies it for many reads.
            pub(crate) fn settle(&mut self) {
                self.0.leave_list();
            }

            /// Whether every count is zero.
            pub fn is_zero(&self) -> bool {
                self.0.is_zero()
            }
        }
    };
}
pub(super) use tally_verbs;

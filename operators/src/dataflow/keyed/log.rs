//! One logical time's changes in order of arrival, which are then read a group at a time.

use std::num::NonZeroIsize;

use crate::dataflow::changes::SCRATCH;

/// A change that has not been taken yet.
type Change<R> = Option<(R, NonZeroIsize)>;

/// No change moves until it is read, and no group has an allocation of its own.
pub(super) struct Log<R> {
    changes: Vec<Change<R>>,
    /// The group of each change. It may lag behind.
    groups: Vec<u32>,
    /// The number of changes in each group. Once sorted, where its part of `order` ends.
    ends: Vec<u32>,
    order: Vec<u32>,
}

impl<R> Log<R> {
    pub(super) fn new() -> Self {
        Self { changes: Vec::new(), groups: Vec::new(), ends: Vec::new(), order: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, row: R, diff: NonZeroIsize) {
        self.changes.push(Some((row, diff)));
    }

    /// Groups are numbered from 0.
    #[inline]
    pub(super) fn new_group(&mut self) -> u32 {
        self.ends.push(0);
        (self.ends.len() - 1) as u32
    }

    /// Puts the first change that has no group into this one.
    #[inline(always)]
    pub(super) fn assign(&mut self, group: u32) {
        self.groups.push(group);
        self.ends[group as usize] += 1;
    }

    /// All of them, before any group is taken.
    pub(super) fn rows(&self) -> impl ExactSizeIterator<Item = &R> {
        self.changes.iter().map(|change| &change.as_ref().expect("none is taken").0)
    }

    /// A counting sort, after which groups can be taken.
    pub(super) fn sort(&mut self) {
        let count = u32::try_from(self.groups.len()).expect("memory ends before 2^32 changes do");
        self.ends.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));
        self.order.resize(count as usize, 0);
        for (change, &group) in (0..count).zip(&self.groups) {
            let end = &mut self.ends[group as usize];
            self.order[*end as usize] = change;
            *end += 1;
        }
    }

    /// A group's changes, as they came.
    #[inline(always)]
    pub(super) fn take(&mut self, group: usize) -> Group<'_, R> {
        let start = group.checked_sub(1).map_or(0, |before| self.ends[before]);
        Group { order: self.order[start as usize..self.ends[group] as usize].iter(), changes: &mut self.changes }
    }

    pub(super) fn clear(&mut self) {
        // One large logical time must not make every later one pay.
        let kept = 4 * self.changes.len() + SCRATCH;
        self.changes.clear();
        self.changes.shrink_to(kept);
        for numbers in [&mut self.groups, &mut self.ends, &mut self.order] {
            numbers.clear();
            numbers.shrink_to(kept);
        }
    }
}

/// One key's changes, as they came.
pub(crate) struct Group<'a, R> {
    order: std::slice::Iter<'a, u32>,
    changes: &'a mut [Change<R>],
}

impl<R> Group<'_, R> {
    #[inline(always)]
    pub(crate) fn changes(self) -> impl ExactSizeIterator<Item = (R, isize)> {
        self.order.map(|&index| {
            let (row, diff) = self.changes[index as usize].take().expect("a change is in one group");
            (row, diff.get())
        })
    }
}

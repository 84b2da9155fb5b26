//! Signed counts by bucket index: a short list while they are few or far apart, an array where they crowd.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// A change of one logical time is often below this, and is then merged into its windows without ever being sorted.
const SHORTEST_BACKLOG: usize = 256;
/// The array grows only by so many slots for each listed bucket that it takes in, which bounds its size by the data.
const SLOTS_PER_BUCKET: usize = 12;
/// Below this many buckets a list is both smaller and quicker.
const SMALLEST_ARRAY: usize = 32;
/// A search for a rank passes over so many slots at once.
const BLOCK: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Buckets {
    /// The index of `array[0]`.
    first: i32,
    array: Vec<i64>,
    /// Buckets outside the array. The first `sorted` are in order, distinct and not zero; the rest are a backlog.
    list: Vec<(i32, i64)>,
    sorted: usize,
}

impl Buckets {
    #[inline]
    pub(super) fn add(&mut self, index: i32, count: i64) {
        match self.array.get_mut(index.wrapping_sub(self.first) as u32 as usize) {
            Some(slot) => *slot = slot.wrapping_add(count),
            None => self.append(index, count),
        }
    }

    #[inline]
    fn append(&mut self, index: i32, count: i64) {
        self.list.push((index, count));
        // Settling copies the array, so a long one waits for a backlog in proportion. Rising indexes would be quadratic.
        if self.list.len() >= 2 * self.sorted + SHORTEST_BACKLOG && self.list.len() >= self.array.len() / 8 {
            self.settle();
        }
    }

    #[inline]
    pub(super) fn merge(&mut self, other: &Self) {
        if !other.array.is_empty() {
            self.reach_over(other);
            self.merge_array(other);
        }
        other.list.iter().for_each(|&(index, count)| self.add(index, count));
        if self.sorted < self.list.len() {
            self.settle();
        }
    }

    /// Makes the array reach over that of `other`, if there is no list to mind and the two leave no gap.
    fn reach_over(&mut self, other: &Self) {
        let [own, theirs] = [&*self, other].map(|it| i64::from(it.first)..i64::from(it.first) + it.array.len() as i64);
        let own = if own.is_empty() { theirs.start..theirs.start } else { own };
        let both = own.start.min(theirs.start)..own.end.max(theirs.end);
        if self.list.is_empty() && both != own && own.start <= theirs.end && theirs.start <= own.end {
            let mut wider = vec![0; (both.end - both.start) as usize];
            wider[(own.start - both.start) as usize..][..self.array.len()].copy_from_slice(&self.array);
            (self.first, self.array) = (both.start as i32, wider);
        }
    }

    fn merge_array(&mut self, other: &Self) {
        let start = other.first.wrapping_sub(self.first) as u32 as usize;
        match self.array.get_mut(start..start + other.array.len()) {
            Some(slots) => {
                slots.iter_mut().zip(&other.array).for_each(|(slot, count)| *slot = slot.wrapping_add(*count))
            }
            None => other.in_array().filter(|bucket| bucket.1 != 0).for_each(|(index, count)| self.add(index, count)),
        }
    }

    /// Moves the list into the array if they lie close enough, and otherwise sorts the backlog into the list.
    fn settle(&mut self) {
        let ends = [self.in_array().next(), self.in_array().next_back()].into_iter().flatten();
        let buckets = self.list.iter().copied().chain(ends);
        let (low, high) = buckets.fold((i32::MAX, i32::MIN), |(low, high), (at, _)| (low.min(at), high.max(at)));
        let span = high.abs_diff(low) as usize + 1;
        let is_worth_an_array = !self.array.is_empty() || self.list.len() >= SMALLEST_ARRAY;
        if is_worth_an_array && span <= self.array.len() + SLOTS_PER_BUCKET * self.list.len() {
            let mut wider = Self { first: low, array: vec![0; span], ..Self::default() };
            if !self.array.is_empty() {
                wider.merge_array(self);
            }
            self.list.iter().for_each(|&(index, count)| wider.add(index, count));
            *self = wider;
        } else {
            consolidate(&mut self.list);
            self.sorted = self.list.len();
        }
    }

    /// Itself with no backlog, as [`Self::iter`] needs. After a merge that costs nothing.
    #[inline]
    pub(super) fn settled(&self) -> Cow<'_, Self> {
        let mut settled = Cow::Borrowed(self);
        if self.sorted < self.list.len() {
            settled.to_mut().settle();
        }
        settled
    }

    /// (index, count) in rising order, with some counts of zero.
    #[inline]
    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = (i32, i64)> {
        debug_assert_eq!(self.sorted, self.list.len(), "the backlog must be settled first");
        let (below, above) = self.list.split_at(self.list.partition_point(|bucket| bucket.0 < self.first));
        below.iter().copied().chain(self.in_array()).chain(above.iter().copied())
    }

    /// Takes one bucket's count after another from `left`, and returns the index of the first that makes it negative.
    #[inline]
    pub(super) fn count_off<const FALLS: bool>(&self, left: &mut i64) -> Option<i32> {
        let (below, above) = self.list.split_at(self.list.partition_point(|bucket| bucket.0 < self.first));
        let [before, after] = if FALLS { [above, below] } else { [below, above] };
        let place = |length: usize, step: usize| if FALLS { length - 1 - step } else { step };
        let reaches = |left: &mut i64, count: i64| {
            *left = left.wrapping_sub(count);
            *left < 0
        };
        let in_list = |list: &[(i32, i64)], left: &mut i64| {
            (0..list.len()).map(|step| list[place(list.len(), step)]).find(|it| reaches(left, it.1)).map(|it| it.0)
        };
        let in_array = |left: &mut i64| {
            let (length, mut passed) = (self.array.len(), 0);
            while passed + BLOCK <= length {
                let block = &self.array[if FALLS { length - passed - BLOCK } else { passed }..][..BLOCK];
                let (sum, bits) = block.iter().fold((0_i64, 0), |(sum, bits), &it| (sum.wrapping_add(it), bits | it));
                // Where no count is negative or huge, what is left only falls.
                if bits >> 58 != 0 || sum > *left {
                    break;
                }
                (*left, passed) = (*left - sum, passed + BLOCK);
            }
            let at = (passed..length).map(|step| place(length, step)).find(|&at| reaches(left, self.array[at]))?;
            Some(self.first + at as i32)
        };
        in_list(before, left).or_else(|| in_array(left)).or_else(|| in_list(after, left))
    }

    /// The buckets whose count is not zero, in rising order.
    pub(super) fn occupied(&self) -> Vec<(i32, i64)> {
        self.settled().iter().filter(|bucket| bucket.1 != 0).collect()
    }

    fn in_array(&self) -> impl DoubleEndedIterator<Item = (i32, i64)> {
        self.array.iter().enumerate().map(|(offset, &count)| (self.first + offset as i32, count))
    }

    pub(super) fn is_zero(&self) -> bool {
        self.settled().iter().all(|(_, count)| count == 0)
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.array.capacity() * size_of::<i64>() + self.list.capacity() * size_of::<(i32, i64)>()
    }
}

fn consolidate(list: &mut Vec<(i32, i64)>) {
    list.sort_by_key(|bucket| bucket.0);
    list.dedup_by(|next, kept| {
        if next.0 == kept.0 {
            kept.1 = kept.1.wrapping_add(next.1);
        }
        next.0 == kept.0
    });
    list.retain(|bucket| bucket.1 != 0);
}

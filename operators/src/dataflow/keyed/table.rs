//! A hash table from keys to their positions in a vector. Unlike the standard one, it can prefetch the slot of a key.

use std::hint::select_unpredictable;

use prefetch_index::prefetch_index;

const VACANT: Slot = Slot { hash: 0, position: u32::MAX };
/// A table smaller than this is kept sparse, since each collision is a mispredicted branch.
const SPARSE_SLOTS: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
    hash: u32,
    position: u32,
}

/// It probes linearly, and holds no keys: the caller compares those.
pub(crate) struct Table {
    /// A power of two of them, of which at least half are vacant.
    slots: Vec<Slot>,
    len: usize,
}

impl Table {
    pub(crate) fn with_capacity(keys: usize) -> Self {
        let slots = (2 * keys).max((8 * keys).min(SPARSE_SLOTS)).max(8);
        Self { slots: vec![VACANT; slots.next_power_of_two()], len: 0 }
    }

    pub(super) fn capacity(&self) -> usize {
        self.slots.len() / if self.slots.len() < SPARSE_SLOTS { 8 } else { 2 }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u32) {
        prefetch_index(&self.slots, self.wrap(hash as usize));
    }

    /// Mostly the position of the key, and otherwise any number. It takes no branch.
    #[inline(always)]
    pub(super) fn guess(&self, hash: u32) -> usize {
        let [first, second] = [0, 1].map(|step| self.slots[self.wrap(hash as usize + step)]);
        let slot = select_unpredictable(second.hash == hash, second, first);
        select_unpredictable(slot.hash == hash, slot.position as usize, 0)
    }

    /// The first position with this hash for which `is_key` holds.
    #[inline(always)]
    pub(crate) fn find(&self, hash: u32, is_key: impl Fn(usize) -> bool) -> Option<usize> {
        let slot = self.slots[self.probe(hash, |slot| slot.hash == hash && is_key(slot.position as usize))];
        (slot.position != VACANT.position).then_some(slot.position as usize)
    }

    /// Adds a key that is not there.
    #[inline]
    pub(crate) fn insert(&mut self, hash: u32, position: usize) {
        if self.len == self.capacity() {
            self.resize(self.len + 1);
        }
        self.fill(Slot { hash, position: u32::try_from(position).expect("memory ends before 2^32 keys do") });
    }

    pub(super) fn relocate(&mut self, hash: u32, from: usize, to: usize) {
        let at = self.probe(hash, |slot| slot.position as usize == from);
        self.slots[at].position = to as u32;
    }

    pub(super) fn remove(&mut self, hash: u32, position: usize) {
        let mut gap = self.probe(hash, |slot| slot.position as usize == position);
        let mut next = self.wrap(gap + 1);
        // A later slot moves into the gap if its probe passes through there.
        while self.slots[next] != VACANT {
            let from_home = self.wrap(next.wrapping_sub(self.slots[next].hash as usize));
            if from_home >= self.wrap(next.wrapping_sub(gap)) {
                (self.slots[gap], gap) = (self.slots[next], next);
            }
            next = self.wrap(next + 1);
        }
        (self.slots[gap], self.len) = (VACANT, self.len - 1);
    }

    #[cold]
    pub(super) fn resize(&mut self, keys: usize) {
        let old = std::mem::replace(self, Self::with_capacity(keys));
        old.slots.into_iter().filter(|slot| *slot != VACANT).for_each(|slot| self.fill(slot));
    }

    #[inline]
    fn fill(&mut self, slot: Slot) {
        let at = self.probe(slot.hash, |_| false);
        (self.slots[at], self.len) = (slot, self.len + 1);
    }

    /// Where the probe for `hash` meets a vacant slot, or one that `ends` it.
    #[inline(always)]
    fn probe(&self, hash: u32, ends: impl Fn(Slot) -> bool) -> usize {
        let mut at = self.wrap(hash as usize);
        while self.slots[at].position != VACANT.position && !ends(self.slots[at]) {
            at = self.wrap(at + 1);
        }
        at
    }

    #[inline(always)]
    fn wrap(&self, at: usize) -> usize {
        at & (self.slots.len() - 1)
    }
}

//! A state for each key, and the changes that wait for the end of their logical time.

mod log;
mod pages;
mod table;

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem;
use std::num::NonZeroIsize;

use foldhash::quality::RandomState;
use serde::Serialize;

use super::changes::SCRATCH;
use crate::base::heap::{MeanHeap, heap_of_all};
use log::{Group, Log};
use pages::Pages;
pub(crate) use table::Table;

/// Up to so many keys stay in the cache. Beyond that, [`LOOKUPS`] keys are looked up together, so that their misses overlap.
const CACHED_KEYS: usize = 2048;
const LOOKUPS: usize = 64;
/// How many keys ahead of its turn a key's rows are prefetched. Its state is at twice that distance.
const AHEAD: usize = 8;
const UNTOUCHED: u32 = u32::MAX;

/// What a kernel keeps for one key.
pub(crate) trait KeyState: Default {
    /// How many entries it has. A key that has none is freed.
    fn entries(&self) -> usize;

    /// Asks for the memory that a change will need.
    #[inline]
    fn prefetch(&self) {}
}

struct Entry<K, S> {
    key: K,
    state: S,
    /// The group of the log that has its changes.
    group: u32,
}

/// The states lie side by side, so a key is not looked up again when its changes are applied, and recent keys share the
/// cache.
pub(crate) struct Keyed<K, S, R> {
    hasher: RandomState,
    table: Table,
    states: Pages<Entry<K, S>>,
    log: Log<R>,
    /// The keys of the log's last changes, which have no group yet, and their hashes. A pair would be put together on the
    /// stack, and its copy would wait for that.
    waiting: Vec<K>,
    hashes: [u32; LOOKUPS],
    /// The position of each group's state.
    touched: Vec<u32>,
    /// How many of the groups have been applied, and the positions of the states that they left empty.
    applied: usize,
    emptied: Vec<usize>,
    entries: usize,
    heap: MeanHeap,
}

impl<K: Hash + Eq + Serialize, S: KeyState, R: Serialize> Keyed<K, S, R> {
    pub(crate) fn new() -> Self {
        Self {
            hasher: RandomState::default(),
            table: Table::with_capacity(0),
            states: Pages::new(),
            log: Log::new(),
            waiting: Vec::new(),
            hashes: [0; LOOKUPS],
            touched: Vec::new(),
            applied: 0,
            emptied: Vec::new(),
            entries: 0,
            heap: MeanHeap::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, key: K, row: R, diff: isize) {
        let Some(diff) = NonZeroIsize::new(diff) else { return };
        self.log.push(row, diff);
        if self.states.len() <= CACHED_KEYS {
            return self.assign(hash(&self.hasher, &key), key);
        }
        let place = self.waiting.len() % LOOKUPS;
        self.hashes[place] = hash(&self.hasher, self.waiting.push_mut(key));
        self.table.prefetch(self.hashes[place]);
        if self.waiting.len() == LOOKUPS {
            self.assign_waiting();
        }
    }

    #[inline(never)]
    fn assign_waiting(&mut self) {
        let (mut waiting, hashes) = (mem::take(&mut self.waiting), self.hashes);
        hashes[..waiting.len()].iter().for_each(|&hash| self.states.prefetch(self.table.guess(hash)));
        waiting.drain(..).zip(hashes).for_each(|(key, hash)| self.assign(hash, key));
        self.waiting = waiting;
    }

    #[inline(always)]
    fn assign(&mut self, hash: u32, key: K) {
        let position = self.position(hash, &key).unwrap_or_else(|| self.insert(hash, key));
        let entry = &mut self.states[position];
        if entry.group == UNTOUCHED {
            entry.group = self.log.new_group();
            self.touched.push(position as u32);
        }
        self.log.assign(entry.group);
    }

    #[inline(never)]
    fn insert(&mut self, hash: u32, key: K) -> usize {
        self.table.insert(hash, self.states.len());
        self.states.push(Entry { key, state: S::default(), group: UNTOUCHED });
        self.states.len() - 1
    }

    /// Shows `apply` each key that has changes, with its state and those changes.
    #[inline]
    pub(crate) fn drain(&mut self, mut apply: impl FnMut(&K, &mut S, Group<'_, R>)) {
        self.drain_while(|key, state, group| {
            apply(key, state, group);
            true
        });
    }

    /// As [`drain`](Self::drain), until `apply` returns false. Says whether it stopped early, and then it must be called
    /// again before anything else.
    #[inline]
    pub(crate) fn drain_while(&mut self, mut apply: impl FnMut(&K, &mut S, Group<'_, R>) -> bool) -> bool {
        if self.applied == 0 {
            self.assign_waiting();
            self.heap.observe(self.log.rows());
            self.log.sort();
        }
        for (group, &position) in self.touched.iter().enumerate().skip(self.applied) {
            if let Some(&later) = self.touched.get(group + 2 * AHEAD) {
                self.states.prefetch(later as usize);
                self.states[self.touched[group + AHEAD] as usize].state.prefetch();
            }
            let entry = &mut self.states[position as usize];
            let before = entry.state.entries();
            let goes_on = apply(&entry.key, &mut entry.state, self.log.take(group));
            let after = entry.state.entries();
            (entry.group, self.entries) = (UNTOUCHED, self.entries + after - before);
            if after == 0 {
                self.emptied.push(position as usize);
            }
            if !goes_on {
                self.applied = group + 1;
                return true;
            }
        }
        if !self.touched.is_empty() {
            self.end_time();
        }
        false
    }

    fn end_time(&mut self) {
        // From the last, since a removal moves the last state into the gap.
        self.emptied.sort_unstable();
        mem::take(&mut self.emptied).into_iter().rev().for_each(|position| self.remove(position));
        self.applied = 0;
        self.log.clear();
        let touched = self.touched.drain(..).len();
        self.touched.shrink_to(4 * touched + SCRATCH);
        self.release();
    }

    /// Runs `edit` on one key's state. No changes may be waiting.
    pub(crate) fn edit(&mut self, key: &K, edit: impl FnOnce(&mut S)) {
        let Some(position) = self.position(hash(&self.hasher, key), key) else { return };
        let state = &mut self.states[position].state;
        self.entries -= state.entries();
        edit(state);
        self.entries += state.entries();
        if state.entries() == 0 {
            self.remove(position);
        }
    }

    /// Runs `edit` on every state, and returns how many entries are left. No changes may be waiting.
    pub(crate) fn sweep(&mut self, mut edit: impl FnMut(&K, &mut S)) -> usize {
        self.entries = 0;
        // From the last, since a removal moves the last state into the gap.
        for position in (0..self.states.len()).rev() {
            self.states[position.saturating_sub(AHEAD)].state.prefetch();
            let Entry { key, state, .. } = &mut self.states[position];
            edit(key, state);
            match state.entries() {
                0 => self.remove(position),
                entries => self.entries += entries,
            }
        }
        self.release();
        self.entries
    }

    pub(crate) fn entries(&self) -> usize {
        self.entries
    }

    /// About how much is kept, where each entry is an `E` with a count. What grows by doubling or splitting is about two
    /// thirds full.
    pub(crate) fn bytes<E>(&self) -> usize {
        self.entries * (size_of::<(E, isize)>() * 3 / 2 + self.heap.of_a_row())
            + self.states.len() * size_of::<(Entry<K, S>, [usize; 2])>()
            + heap_of_all((0..self.states.len()).map(|position| &self.states[position].key))
    }

    #[inline(always)]
    fn position(&self, hash: u32, key: &K) -> Option<usize> {
        self.table.find(hash, |position| self.states[position].key == *key)
    }

    fn remove(&mut self, position: usize) {
        let removed = self.states.swap_remove(position);
        self.table.remove(hash(&self.hasher, &removed.key), position);
        if position < self.states.len() {
            self.table.relocate(hash(&self.hasher, &self.states[position].key), self.states.len(), position);
        }
    }

    fn release(&mut self) {
        if self.table.capacity() > 16 * self.states.len() + CACHED_KEYS {
            self.table.resize(2 * self.states.len());
        }
    }
}

#[inline(always)]
#[expect(clippy::manual_hash_one, reason = "that is not inlined for a key of several words")]
fn hash(hasher: &RandomState, key: &impl Hash) -> u32 {
    let mut state = hasher.build_hasher();
    key.hash(&mut state);
    state.finish() as u32
}

//! A state for each key, and the changes that wait for the end of their logical time.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::changes::{Changes, SCRATCH};

/// How many states are warmed together.
const GROUP: usize = 32;
const UNTOUCHED: u32 = u32::MAX;

/// What a kernel keeps for one key.
pub(crate) trait KeyState: Default {
    /// How many entries it has. A key that has none is freed.
    fn entries(&self) -> usize;

    /// Reads some of the memory that a change will need. Done for many keys in a row, their cache misses overlap.
    #[inline]
    fn warm(&self) -> isize {
        0
    }
}

/// The states lie side by side, so a key is not looked up again when its changes are applied, and recent keys share the
/// cache.
pub(crate) struct Keyed<K, S, R> {
    /// With each state, its place in `touched`.
    states: IndexMap<K, (S, u32), RandomState>,
    /// The indexes of the states that have changes.
    touched: Vec<usize>,
    /// Their changes, followed by spare buffers.
    changes: Vec<Changes<R>>,
    entries: usize,
}

impl<K: Hash + Eq, S: KeyState, R> Keyed<K, S, R> {
    pub(crate) fn new() -> Self {
        Self { states: IndexMap::default(), touched: Vec::new(), changes: Vec::new(), entries: 0 }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, key: K, row: R, diff: isize) {
        let place = match self.states.get_full(&key) {
            Some((_, _, &(_, place))) if place != UNTOUCHED => place as usize,
            found => self.touch(found.map(|(index, ..)| index), key),
        };
        self.changes[place].push((row, diff));
    }

    /// Gives a key, whose state has this index if there is one, the next place in `touched`.
    #[inline(never)]
    fn touch(&mut self, index: Option<usize>, key: K) -> usize {
        let index = index.unwrap_or_else(|| self.states.insert_full(key, (S::default(), UNTOUCHED)).0);
        let place = self.touched.len();
        self.states[index].1 = u32::try_from(place).expect("memory ends before 2^32 keys do");
        self.touched.push(index);
        if self.changes.len() == place {
            self.changes.push(Vec::with_capacity(1));
        }
        place
    }

    /// Shows `apply` each key that has changes, with its state and those changes as they came.
    #[inline]
    pub(crate) fn drain(&mut self, mut apply: impl FnMut(&K, &mut S, &mut Changes<R>)) {
        let (touched, mut empty) = (self.touched.len(), Vec::new());
        for (indexes, buffers) in self.touched.chunks(GROUP).zip(self.changes.chunks_mut(GROUP)) {
            std::hint::black_box(indexes.iter().fold(0, |read, &index| read ^ self.states[index].0.warm()));
            for (&index, changes) in indexes.iter().zip(buffers) {
                let Some((key, (state, place))) = self.states.get_index_mut(index) else { continue };
                let (before, count) = (state.entries(), changes.len());
                apply(key, state, changes);
                changes.clear();
                changes.shrink_to(4 * count + 64);
                (*place, self.entries) = (UNTOUCHED, self.entries + state.entries() - before);
                if state.entries() == 0 {
                    empty.push(index);
                }
            }
        }
        // From the last, since a removal moves the last state into the gap.
        empty.sort_unstable();
        empty.into_iter().rev().for_each(|index| drop(self.states.swap_remove_index(index)));
        self.touched.clear();
        // One large logical time must not make every later one pay.
        self.changes.truncate(2 * touched + SCRATCH);
        self.changes.shrink_to(4 * touched + SCRATCH);
        self.touched.shrink_to(4 * touched + SCRATCH);
        self.release();
    }

    /// Runs `edit` on one key's state. No changes may be waiting.
    pub(crate) fn edit(&mut self, key: &K, edit: impl FnOnce(&mut S)) {
        let Some((index, _, (state, _))) = self.states.get_full_mut(key) else { return };
        self.entries -= state.entries();
        edit(state);
        self.entries += state.entries();
        if state.entries() == 0 {
            self.states.swap_remove_index(index);
        }
    }

    /// Runs `edit` on every state, and returns how many entries are left. No changes may be waiting.
    pub(crate) fn sweep(&mut self, mut edit: impl FnMut(&K, &mut S)) -> usize {
        self.entries = 0;
        self.states.retain(|key, (state, _)| {
            edit(key, state);
            self.entries += state.entries();
            state.entries() > 0
        });
        self.release();
        self.entries
    }

    /// About how much is kept, where each entry is an `E` with a count.
    pub(crate) fn bytes<E>(&self) -> usize {
        self.entries * size_of::<(E, isize)>() + self.states.len() * size_of::<(K, S, [usize; 3])>()
    }

    fn release(&mut self) {
        if self.states.capacity() > 8 * self.states.len() + SCRATCH {
            self.states.shrink_to(2 * self.states.len());
        }
    }
}

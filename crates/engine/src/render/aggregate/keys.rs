//! The keys of the groups that are kept, numbered from 0 without gaps.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use prefetch_index::prefetch_index;
use recant_plan::{RowRef, Rows, ShortRow};

use super::part::{AHEAD, room_for};

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Keys {
    hasher: RandomState,
    /// Some of each key's hash, and its number. So the table grows without a look at the keys.
    table: HashTable<(u32, u32)>,
    /// Each with its net number of rows.
    entries: Vec<(ShortRow, isize)>,
    /// What the keys point to.
    heap_bytes: usize,
}

impl Keys {
    pub fn entries(&self) -> &[(ShortRow, isize)] {
        &self.entries
    }

    pub fn into_entries(self) -> Vec<(ShortRow, isize)> {
        self.entries
    }

    /// Adds the weight of each of the `keys` to its rows, and returns their numbers.
    ///
    /// Each step is taken for all the keys before the next, so that its misses of the cache overlap.
    pub fn count(&mut self, keys: &Rows) -> Vec<u32> {
        let hashes: Vec<_> = keys.iter().map(|(key, _)| self.hash(key)).collect();
        let guess = |&hash: &u32| self.table.find(spread(hash), |it| it.0 == hash).map_or(NONE, |it| it.1);
        let mut numbers: Vec<_> = hashes.iter().map(guess).collect();

        let len = self.entries.len();
        self.entries.reserve(room_for(len, len + keys.len(), self.entries.capacity()));
        for (at, (hash, (key, weight))) in hashes.into_iter().zip(keys.iter()).enumerate() {
            let later = numbers.get(at + AHEAD).copied().unwrap_or(NONE);
            prefetch_index(&self.entries, select_unpredictable(later == NONE, 0, later as usize));
            let number = &mut numbers[at];
            if self.entries.get(*number as usize).is_none_or(|entry| entry.0.as_ref() != key) {
                *number = self.number(key, hash);
            }
            let rows = &mut self.entries[*number as usize].1;
            *rows = rows.wrapping_add(weight);
        }
        numbers
    }

    #[inline]
    fn number(&mut self, key: RowRef, hash: u32) -> u32 {
        let Self { table, entries, heap_bytes, .. } = self;
        let is_same = |it: &(u32, u32)| it.0 == hash && entries[it.1 as usize].0.as_ref() == key;
        let entry = table.entry(spread(hash), is_same, |it| spread(it.0)).or_insert_with(|| {
            *heap_bytes += entries.push_mut((key.into(), 0)).0.heap_bytes();
            (hash, entries.len() as u32 - 1)
        });
        entry.get().1
    }

    /// The last key takes its number.
    pub fn swap_remove(&mut self, number: usize) {
        let last = self.entries.len() - 1;
        let [hash, last_hash] = [number, last].map(|at| spread(self.hash(self.entries[at].0.as_ref())));
        self.table.find_entry(hash, |it| it.1 as usize == number).expect("every key is in the table").remove();
        if let Some(moved) = self.table.find_mut(last_hash, |it| it.1 as usize == last) {
            moved.1 = number as u32;
        }
        self.heap_bytes -= self.entries.swap_remove(number).0.heap_bytes();
    }

    pub fn bytes(&self) -> usize {
        self.entries.len() * (size_of::<(ShortRow, isize)>() + 2 * size_of::<(u32, u32)>()) + self.heap_bytes
    }

    #[inline]
    fn hash(&self, key: RowRef) -> u32 {
        self.hasher.hash_one(key.as_bytes()) as u32
    }
}

/// The table reads both ends of a hash.
#[inline]
pub fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

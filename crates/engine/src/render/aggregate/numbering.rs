//! Gives each key and pane a number, from 1 on.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use recant_plan::{RowRef, Rows};

const RECENT_BITS: u32 = 12;

pub struct Numbering {
    hasher: RandomState,
    table: HashTable<u32>,
    pub keys: Rows,
    pub groups: Vec<Group>,
    /// For each hash of a short key and a pane, the group that last had it. A guess that is out of date only misses.
    recent: Box<[u32; 1 << RECENT_BITS]>,
}

#[derive(Clone, Copy, Default)]
pub struct Group {
    pub pane: i64,
    /// The net number.
    pub rows: isize,
    /// Its key as a [number](recant_plan::Array::short_keys), or 0.
    short: u128,
}

/// What [`Numbering::count_again`] reads of a batch.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub shorts: &'a [u128],
    pub times: &'a [i64],
    pub weights: &'a [isize],
}

impl Numbering {
    pub fn new() -> Self {
        let (hasher, table, keys, groups) = Default::default();
        let mut numbering = Self { hasher, table, keys, groups, recent: Box::new([0; _]) };
        numbering.clear();
        numbering
    }

    pub fn len(&self) -> usize {
        self.groups.len()
    }

    pub fn clear(&mut self) {
        // Clearing costs the table's capacity, which one large logical time must not make every later one pay.
        let capacity = 4 * self.len() + 256;
        self.table.clear();
        self.table.shrink_to(capacity, |_| 0);
        self.keys.clear();
        self.keys.end_row(1);
        self.groups.clear();
        self.groups.push(Group::default());
    }

    /// Counts rows from the `first` on for as long as they are in this `pane`, and in groups that have been counted in
    /// lately. Returns the index of the row after them. Without `times`, every row is in the pane.
    #[inline]
    pub fn count_again(&mut self, first: usize, pane: &Range<i64>, rows: Columns, numbers: &mut [u32]) -> usize {
        let Columns { shorts, times, weights } = rows;
        let (groups, recent, shorts) = (&mut self.groups[..], &*self.recent, &shorts[..numbers.len()]);
        let weights = &weights[..numbers.len()];
        for index in first..numbers.len() {
            let (short, weight) = (shorts[index], weights[index]);
            let number = recent[slot(short, pane.start)];
            let is_usual = short != 0 && weight != 0 && times.get(index).is_none_or(|time| pane.contains(time));
            match groups.get_mut(number as usize) {
                Some(group) if is_usual && group.short == short && group.pane == pane.start => {
                    (group.rows, numbers[index]) = (group.rows.wrapping_add(weight), number);
                }
                _ => return index,
            }
        }
        numbers.len()
    }

    /// A new group for one row, whose key has just been added to the `keys`. Another group may have the same.
    #[inline]
    pub fn append(&mut self, pane: i64, weight: isize) -> u32 {
        self.keys.end_row(1);
        self.groups.push(Group { pane, rows: weight, short: 0 });
        self.groups.len() as u32 - 1
    }

    /// Counts a row in its group, and returns the group's number.
    #[inline(always)]
    pub fn count(&mut self, key: RowRef, short: u128, pane: i64, weight: isize) -> u32 {
        let Self { hasher, table, keys, groups, recent } = self;
        let hash = hasher.hash_one((pane, key.as_bytes()));
        let is_same = |&number: &u32| groups[number as usize].pane == pane && keys.get(number as usize).0 == key;
        let number = table.find(hash, is_same).copied().unwrap_or_else(|| {
            keys.push(key, 1);
            groups.push(Group { pane, ..Group::default() });
            let rehash =
                |&number: &u32| hasher.hash_one((groups[number as usize].pane, keys.get(number as usize).0.as_bytes()));
            *table.insert_unique(hash, groups.len() as u32 - 1, rehash).get()
        });
        let group = &mut groups[number as usize];
        (group.rows, group.short, recent[slot(short, pane)]) = (group.rows.wrapping_add(weight), short, number);
        number
    }
}

#[inline(always)]
fn slot(short: u128, pane: i64) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (short as u64).wrapping_mul(ODD).rotate_left(32) ^ (short >> 64) as u64 ^ pane as u64;
    (mixed.wrapping_mul(ODD) >> (u64::BITS - RECENT_BITS)) as usize
}

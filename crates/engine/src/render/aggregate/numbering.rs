//! Gives each key and pane a number, from 1 on.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use recant_plan::{RowRef, Rows};

const RECENT_BITS: u32 = 12;

pub struct Numbering {
    hasher: RandomState,
    table: HashTable<u32>,
    pub keys: Rows,
    pub groups: Vec<Group>,
    /// For each hash of a short text and a pane, the group that last had it. A guess that is out of date only misses.
    recent: Box<[u32; 1 << RECENT_BITS]>,
}

#[derive(Clone, Copy, Default)]
pub struct Group {
    pub pane: i64,
    /// The net number.
    pub rows: isize,
    /// Its key as a [short text](recant_plan::Array::short_text), or 0.
    short: u128,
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
        self.keys.end_row(0);
        self.groups.clear();
        self.groups.push(Group::default());
    }

    /// As [`Self::count`] without the packed key, if the group has been counted in lately.
    #[inline(always)]
    pub fn count_again(&mut self, short: u128, pane: i64, weight: isize) -> Option<u32> {
        let number = self.recent[slot(short, pane)];
        let group =
            self.groups.get_mut(number as usize).filter(|it| it.short == short && it.pane == pane && short != 0)?;
        group.rows = group.rows.wrapping_add(weight);
        Some(number)
    }

    /// Counts a row in its group, and returns the group's number.
    #[inline(always)]
    pub fn count(&mut self, key: RowRef, short: u128, pane: i64, weight: isize) -> u32 {
        let Self { hasher, table, keys, groups, recent } = self;
        let hash = hasher.hash_one((pane, key.as_bytes()));
        let is_same = |&number: &u32| groups[number as usize].pane == pane && keys.get(number as usize).0 == key;
        let number = table.find(hash, is_same).copied().unwrap_or_else(|| {
            keys.push(key, 0);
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

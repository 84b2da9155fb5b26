//! Merges partial states into one state for each key. The states are side by side, so a million keys stay small.

use std::hash::BuildHasher;
use std::mem;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use indexmap::map::raw_entry_v1::{RawEntryApiV1, RawEntryMut};
use recant_operators::kernel::{Kernel, Sink};
use recant_plan::{Row, Rows};

use super::combine::Partials;
use super::measures::Measures;
use super::part::{Accumulator, room_for};
use crate::edge::CHUNK_BYTES;

/// There is a result for each key that has more inserts than retractions.
pub struct Groups {
    measures: Measures,
    /// Each key's net number of rows. Its index is the number of its group.
    keys: IndexMap<Row, isize, RandomState>,
    accumulators: Vec<Box<dyn Accumulator>>,
    /// The groups that this logical time has merged into, and for each group whether it is among them.
    touched: Vec<u32>,
    is_touched: Vec<bool>,
    /// Each group's values as downstream has them, if results are emitted as they change and not only at the end.
    emitted: Option<Vec<Option<Row>>>,
}

impl Groups {
    pub fn new(measures: Measures, is_live: bool) -> Self {
        let accumulators = measures.accumulators().into_iter().map(|(accumulator, _)| accumulator).collect();
        let (keys, touched, is_touched) = Default::default();
        Self { measures, keys, accumulators, touched, is_touched, emitted: is_live.then(Vec::new) }
    }

    /// Retracts the old result of each of these groups and inserts the new, where they differ.
    fn refresh(&mut self, groups: &[u32], changes: &mut Rows) {
        let Some(emitted) = &mut self.emitted else { return };
        emitted.resize(self.keys.len(), None);
        for group in groups.iter().map(|&group| group as usize) {
            let (key, &rows) = self.keys.get_index(group).expect("a group has a key");
            let new: Option<Row> = (rows > 0).then(|| self.measures.read_group(&self.accumulators, group).collect());
            let old = mem::replace(&mut emitted[group], new.clone());
            for (values, diff) in [(&old, -1), (&new, 1)].into_iter().filter(|_| old != new) {
                let Some(values) = values else { continue };
                changes.push_cells(key.as_ref());
                changes.push(values.as_ref(), diff);
            }
        }
    }

    /// Frees those of these groups that are zero. Retractions that wait for their inserts keep a group.
    fn free(&mut self, mut groups: Vec<u32>) {
        let is_zero = |group: usize| self.keys[group] == 0 && self.accumulators.iter().all(|own| own.is_zero(group));
        groups.retain(|&group| is_zero(group as usize));
        groups.sort_unstable();
        for group in groups.into_iter().rev().map(|group| group as usize) {
            self.keys.swap_remove_index(group);
            self.is_touched.pop();
            self.accumulators.iter_mut().for_each(|accumulator| accumulator.swap_remove(group));
            self.emitted.iter_mut().for_each(|emitted| drop(emitted.swap_remove(group)));
        }
    }

    fn close(&mut self, out: &mut impl Sink<Rows>) {
        let Self { measures, keys, accumulators, .. } = mem::replace(self, Self::new(self.measures.clone(), false));
        let mut chunk = Rows::default();
        for (group, (key, _)) in keys.iter().enumerate().filter(|(_, (_, rows))| **rows > 0) {
            chunk.push_cells(key.as_ref());
            measures.read_group(&accumulators, group).for_each(|cell| chunk.push_cell(&cell));
            chunk.end_row(1);
            if chunk.bytes() >= CHUNK_BYTES {
                out.emit(chunk.take(), 1);
            }
        }
        out.emit(chunk, 1);
    }
}

impl Kernel for Groups {
    type In = Partials;
    type Out = Rows;
    type Side = ();

    fn absorb(&mut self, partials: impl Iterator<Item = (Partials, isize)>) {
        for (Partials { keys, states, .. }, _) in partials {
            self.keys.reserve(room_for(self.keys.len(), self.keys.len() + keys.len(), self.keys.capacity()));
            // With the keys and their hashes made first, the misses of the cache below overlap.
            let keyed = keys.iter().map(|(key, rows)| (key.to_row(), rows, self.keys.hasher().hash_one(key)));
            let keyed: Vec<_> = keyed.collect();
            let number = |(key, rows, hash): (Row, isize, u64)| match self
                .keys
                .raw_entry_mut_v1()
                .from_key_hashed_nocheck(hash, &key)
            {
                RawEntryMut::Occupied(mut entry) => {
                    *entry.get_mut() = entry.get().wrapping_add(rows);
                    entry.index() as u32
                }
                RawEntryMut::Vacant(entry) => {
                    let group = entry.index() as u32;
                    entry.insert_hashed_nocheck(hash, key, rows);
                    group
                }
            };
            let (groups, width): (Vec<_>, _) = (keyed.into_iter().map(number).collect(), self.accumulators.len());
            for (index, accumulator) in self.accumulators.iter_mut().enumerate() {
                accumulator.resize(self.keys.len());
                accumulator.merge(&groups, &states[index..], width);
            }
            self.is_touched.resize(self.keys.len(), false);
            self.touched
                .extend(groups.into_iter().filter(|&group| !mem::replace(&mut self.is_touched[group as usize], true)));
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Rows>, _: &mut impl Sink<()>) {
        let (touched, mut changes) = (mem::take(&mut self.touched), Rows::default());
        touched.iter().for_each(|&group| self.is_touched[group as usize] = false);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.settle(&touched));
        self.refresh(&touched, &mut changes);
        self.free(touched);
        if !changes.is_empty() {
            out.emit(changes, 1);
        } else if watermark == i64::MAX && self.emitted.is_none() {
            self.close(out);
        }
    }

    fn bytes(&self) -> usize {
        let each =
            size_of::<(usize, Row, isize, usize)>() + self.emitted.as_ref().map_or(0, |_| size_of::<Option<Row>>());
        self.keys.len() * each + self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum::<usize>()
    }
}

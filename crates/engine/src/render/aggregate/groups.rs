//! Merges partial states into one state for each key. The states are side by side, so a million keys stay small.

use std::mem;

use recant_operators::aggregate::Context;
use recant_operators::kernel::{Kernel, Sink};
use recant_plan::{Row, RowList, Rows};

use super::combine::Partials;
use super::keys::Keys;
use super::measures::Measures;
use super::part::{Accumulator, Merge};

/// There is a result for each key that has more inserts than retractions.
pub struct Groups {
    measures: Measures,
    keys: Keys,
    accumulators: Vec<Box<dyn Accumulator>>,
    /// The groups that this logical time has merged into, and for each group whether it is among them.
    touched: Vec<u32>,
    is_touched: Vec<bool>,
    /// Those of them that have been without rows meanwhile.
    emptied: Vec<u32>,
    /// Each group's values as downstream has them, if results are emitted as they change and not only at the end.
    emitted: Option<Vec<Option<Row>>>,
}

impl Groups {
    pub fn new(measures: Measures, is_live: bool) -> Self {
        let accumulators = measures.accumulators().into_iter().map(|(accumulator, _)| accumulator).collect();
        let (keys, touched, is_touched, emptied) = Default::default();
        Self { measures, keys, accumulators, touched, is_touched, emptied, emitted: is_live.then(Vec::new) }
    }

    /// Retracts the old result of each of these groups and inserts the new, where they differ.
    fn refresh(&mut self, groups: &[u32], changes: &mut Rows) {
        let Some(emitted) = &mut self.emitted else { return };
        emitted.resize(self.keys.entries().len(), None);
        let (context, mut values) = (Context::default(), Rows::default());
        for group in groups.iter().map(|&group| group as usize) {
            let (key, rows) = &self.keys.entries()[group];
            let new = (*rows > 0)
                .then(|| self.measures.read_group(&self.accumulators, group, &context, &mut values).to_row());
            let old = mem::replace(&mut emitted[group], new.clone());
            for (values, diff) in [(&old, -1), (&new, 1)].into_iter().filter(|_| old != new) {
                let Some(values) = values else { continue };
                changes.push_cells(key.as_ref());
                changes.push(values.as_ref(), diff);
            }
        }
    }

    /// Frees the groups that are zero. Retractions that wait for their inserts keep a group.
    fn free(&mut self) {
        let mut groups = mem::take(&mut self.emptied);
        groups.sort_unstable();
        groups.dedup();
        let is_zero =
            |group: usize| self.keys.entries()[group].1 == 0 && self.accumulators.iter().all(|own| own.is_zero(group));
        groups.retain(|&group| is_zero(group as usize));
        for group in groups.into_iter().rev().map(|group| group as usize) {
            self.keys.swap_remove(group);
            self.is_touched.pop();
            for accumulator in &mut self.accumulators {
                accumulator.reset(&[group as u32]);
                accumulator.swap(group, self.is_touched.len());
                accumulator.resize(self.is_touched.len());
            }
            self.emitted.iter_mut().for_each(|emitted| drop(emitted.swap_remove(group)));
        }
    }

    fn close(&mut self, out: &mut impl Sink<Rows>) {
        let Self { measures, keys, accumulators, .. } = mem::replace(self, Self::new(self.measures.clone(), false));
        let (entries, mut results) = (keys.into_entries(), RowList::default());
        for (group, (key, _)) in entries.iter().enumerate().filter(|(_, (_, rows))| *rows > 0) {
            results.push_with(1, |row| {
                row.push_cells(key.as_ref());
                measures.push_group(&accumulators, group, &Context::default(), row);
            });
        }
        out.emit_all(results.into_chunks().map(|chunk| (chunk, 1)));
    }
}

impl Kernel for Groups {
    type In = Partials;
    type Out = Rows;
    type Side = ();

    fn absorb(&mut self, partials: impl Iterator<Item = (Partials, isize)>) {
        for (Partials { keys, states, .. }, _) in partials {
            let (groups, width) = (self.keys.count(&keys), self.accumulators.len());
            let (entries, merges) = (self.keys.entries(), Merge::in_turn(&groups));
            self.emptied.extend(groups.iter().filter(|&&group| entries[group as usize].1 == 0));
            for (index, accumulator) in self.accumulators.iter_mut().enumerate() {
                accumulator.resize(entries.len());
                accumulator.merge(&merges, &states[index..], width);
            }
            self.is_touched.resize(entries.len(), false);
            self.touched
                .extend(groups.into_iter().filter(|&group| !mem::replace(&mut self.is_touched[group as usize], true)));
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Rows>, _: &mut impl Sink<()>) {
        let (touched, mut changes) = (mem::take(&mut self.touched), Rows::default());
        touched.iter().for_each(|&group| self.is_touched[group as usize] = false);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.settle(&touched));
        self.refresh(&touched, &mut changes);
        self.free();
        if !changes.is_empty() {
            out.emit(changes, 1);
        } else if watermark == i64::MAX && self.emitted.is_none() {
            self.close(out);
        }
    }

    fn bytes(&self) -> usize {
        let emitted = self.emitted.as_ref().map_or(0, |emitted| size_of_val(&emitted[..]));
        self.keys.bytes() + emitted + self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum::<usize>()
    }
}

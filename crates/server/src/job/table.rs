//! A job's results as they stand, by key and window.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::ops::Range;
use std::sync::Arc;

use recant_plan::Row;

use super::{KeyedRow, Selection};

/// A key's windows have different ends, in the order of their starts. A group never ends.
fn end_of(row: &KeyedRow) -> i64 {
    row.window.map_or(i64::MAX, |window| window.end)
}

#[derive(Default)]
pub struct Table {
    /// Each with its count, which is negative while a trusted retraction waits for its row.
    rows: BTreeMap<(Row, i64), (Arc<KeyedRow>, isize)>,
    closed: BTreeSet<(i64, Row)>,
    pub bytes: usize,
}

impl Table {
    /// A result is retracted before the one that replaces it comes.
    pub(super) fn apply(&mut self, row: &Arc<KeyedRow>, diff: isize) {
        match self.rows.entry((row.key.clone(), end_of(row))) {
            Entry::Vacant(place) => self.bytes += place.insert((row.clone(), diff)).0.bytes(),
            Entry::Occupied(mut place) => {
                self.bytes -= place.get().0.bytes();
                match place.get().1 + diff {
                    0 => drop(place.remove()),
                    count => (self.bytes, *place.get_mut()) = (self.bytes + row.bytes(), (row.clone(), count)),
                }
            }
        }
    }

    pub(super) fn close(&mut self, row: &KeyedRow) {
        self.closed.insert((end_of(row), row.key.clone()));
    }

    /// Drops the closed windows that end at or before `time`.
    pub(super) fn expire(&mut self, time: i64) {
        while self.closed.first().is_some_and(|&(end, _)| end <= time)
            && let Some((end, key)) = self.closed.pop_first()
        {
            self.bytes -= self.rows.remove(&(key, end)).map_or(0, |(row, _)| row.bytes());
        }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &(Arc<KeyedRow>, isize)> {
        self.rows.values()
    }

    /// The closed windows, from the latest end back.
    pub fn latest_closed(&self) -> impl Iterator<Item = &Arc<KeyedRow>> {
        self.closed.iter().rev().filter_map(|(end, key)| Some(&self.rows.get(&(key.clone(), *end))?.0))
    }

    /// Each key's group, or its window that ends last.
    pub fn latest_of_each_key(&self) -> impl Iterator<Item = &Arc<KeyedRow>> {
        let before = |((key, _), _): &(&(Row, i64), _)| self.rows.range(..(key.clone(), i64::MIN)).next_back();
        std::iter::successors(self.rows.last_key_value(), before).map(|(_, (row, _))| row)
    }

    /// It costs O(log n) for each key that starts as the selection does, and O(1) for each row that is found.
    pub fn select(&self, selection: &Selection) -> Vec<(Arc<KeyedRow>, isize)> {
        let (mut found, Range { start, end }) = (Vec::new(), selection.times.clone());
        let mut next = self.rows.range((selection.prefix.clone(), i64::MIN)..).next();
        while let Some(((key, _), _)) = next
            && key.as_ref().as_bytes().starts_with(selection.prefix.as_ref().as_bytes())
        {
            let last = (key.clone(), i64::MAX);
            if selection.has(key) {
                let rows = self.rows.range((key.clone(), start.saturating_add(1))..=last.clone()).map(|(_, row)| row);
                found.extend(rows.take_while(|(row, _)| row.window.is_none_or(|window| window.start < end)).cloned());
            }
            next = self.rows.range((Excluded(last), Unbounded)).next();
        }
        found
    }
}

//! Counted items, found by item or as the rarest.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::Item;
use crate::sketch::counting::table_bytes;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry<I> {
    pub(super) item: I,
    pub(super) count: u64,
    pub(super) error: u64,
}

/// A binary heap by count and then item. Each entry keeps its id as it moves, so that a move hashes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "I: Item")]
pub(super) struct RarestFirst<I> {
    heap: Vec<(usize, Entry<I>)>,
    ids: HashMap<I, usize>,
    /// For each id, its place in the heap.
    places: Vec<usize>,
    /// The length of all the items' bytes, as a guess at what they hold.
    item_bytes: usize,
}

impl<I: Item> RarestFirst<I> {
    pub(super) fn new() -> Self {
        Self { heap: Vec::new(), ids: HashMap::default(), places: Vec::new(), item_bytes: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.heap.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry<I>> {
        self.heap.iter().map(|(_, entry)| entry)
    }

    pub(super) fn rarest(&self) -> Option<&Entry<I>> {
        self.iter().next()
    }

    pub(super) fn get(&self, item: &I) -> Option<&Entry<I>> {
        self.ids.get(item).map(|&id| &self.heap[self.places[id]].1)
    }

    /// Adds to an item's count, and tells whether it is here.
    pub(super) fn increase(&mut self, item: &I, count: u64) -> bool {
        let Some(place) = self.ids.get(item).map(|&id| self.places[id]) else { return false };
        let entry = &mut self.heap[place].1;
        entry.count = entry.count.saturating_add(count);
        self.sink(place);
        true
    }

    /// Adds an item that is not here.
    pub(super) fn push(&mut self, entry: Entry<I>) {
        let mut place = self.len();
        self.item_bytes += entry.item.with_bytes(<[u8]>::len);
        self.ids.insert(entry.item.clone(), place);
        self.places.push(place);
        self.heap.push((place, entry));
        while place > 0 && self.key(place) < self.key((place - 1) / 2) {
            self.swap(place, (place - 1) / 2);
            place = (place - 1) / 2;
        }
    }

    /// Gives the rarest entry to an item that is not here. The count that it inherits is its error.
    pub(super) fn replace_rarest(&mut self, item: &I, count: u64) {
        let (id, entry) = &mut self.heap[0];
        self.item_bytes = self.item_bytes + item.with_bytes(<[u8]>::len) - entry.item.with_bytes(<[u8]>::len);
        // Both copies of the old item lend their allocations to the new one.
        let (mut key, _) = self.ids.remove_entry(&entry.item).expect("every entry has an id");
        key.clone_from(item);
        self.ids.insert(key, *id);
        entry.item.clone_from(item);
        (entry.error, entry.count) = (entry.count, entry.count.saturating_add(count));
        self.sink(0);
    }

    fn sink(&mut self, mut place: usize) {
        loop {
            let children = 2 * place + 1..self.len().min(2 * place + 3);
            let rarer = children.min_by_key(|&child| self.key(child));
            let Some(child) = rarer.filter(|&child| self.key(child) < self.key(place)) else { return };
            self.swap(place, child);
            place = child;
        }
    }

    fn key(&self, place: usize) -> (u64, &I) {
        let entry = &self.heap[place].1;
        (entry.count, &entry.item)
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.heap.swap(a, b);
        self.places.swap(self.heap[a].0, self.heap[b].0);
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let items = if std::mem::needs_drop::<I>() { 2 * self.item_bytes } else { 0 };
        let heap = self.heap.capacity() * size_of::<(usize, Entry<I>)>();
        heap + self.places.capacity() * size_of::<usize>() + table_bytes(&self.ids) + items
    }
}

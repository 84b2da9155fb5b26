//! The most frequent of items that only go in.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::rarest_first::{Entry, RarestFirst};
use crate::Item;
use crate::base::error::{Error, Result, require};
use crate::sketch::reader::{Reader, header};
use crate::sketch::{ErrorBound, Sketch};

const MAGIC: &[u8; 4] = b"RSPS";

/// Space-Saving (Metwally, Agrawal and El Abbadi, 2005): a fixed number of items, each with a count and an error.
///
/// An item's true count is from count - error to count. No error is above total / capacity, and every item that is more
/// frequent than that is held. When the sketch is full, a new item replaces the one with the least count, the least
/// item among equals, and inherits that count as its error. So order matters, and nothing can be retracted. A merge
/// keeps the bounds, but may not give the sketch of a single stream. An update costs O(log capacity). Counts saturate.
///
/// # Bytes
///
/// `RSPS` and the version byte 1; the capacity and the number of entries, each a `u32`; the total, a `u64`; then the
/// entries in the order of [`top`](Self::top): the count, the error and the item's length, each a `u64`, and the
/// [`Item`]'s bytes. All are little-endian.
///
/// ```
/// use recant_operators::sketch::SpaceSaving;
///
/// let mut sketch = SpaceSaving::new(2)?;
/// for (item, count) in [('a', 5), ('b', 1), ('c', 2)] {
///     sketch.update(&item, count);
/// }
/// assert_eq!(sketch.top(2), [('a', 5, 0), ('c', 3, 1)]);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "I: Item")]
pub struct SpaceSaving<I> {
    capacity: usize,
    total: u64,
    entries: RarestFirst<I>,
}

impl<I: Item> SpaceSaving<I> {
    /// An empty sketch that grows to `capacity` items, from 1 to 2<sup>24</sup>.
    pub fn new(capacity: usize) -> Result<Self> {
        require((1..=1 << 24).contains(&capacity), "the capacity", capacity, "from 1 to 16,777,216")?;
        Ok(Self { capacity, total: 0, entries: RarestFirst::new() })
    }

    /// Reads what [`to_bytes`](Sketch::to_bytes) wrote. The bytes of an [`Item`] do not say what type it has, so `decode`
    /// turns them back into one: for text, it is `|bytes| String::from_utf8(bytes.to_vec()).ok()`.
    pub fn from_bytes(bytes: &[u8], mut decode: impl FnMut(&[u8]) -> Option<I>) -> Result<Self> {
        let mut reader = Reader::new("a Space-Saving sketch", bytes);
        reader.header(MAGIC)?;
        let (capacity, entries, total) = (reader.u32()?, reader.u32()?, reader.u64()?);
        let mut sketch = Self { total, ..Self::new(capacity as usize).map_err(|error| reader.malformed(error))? };
        reader.require(entries <= capacity, "it has more entries than its capacity")?;
        for _ in 0..entries {
            let (count, error, length) = (reader.u64()?, reader.u64()?, reader.u64()?);
            let item = decode(reader.take(length.try_into().unwrap_or(usize::MAX))?);
            let item = item.ok_or_else(|| reader.malformed("an item cannot be decoded"))?;
            reader.require(sketch.entries.get(&item).is_none(), "an item is repeated")?;
            sketch.entries.push(Entry { item, count, error });
        }
        reader.finish()?;
        reader.require(sketch.keeps_its_bounds(), "its counts, errors and total disagree")?;
        Ok(sketch)
    }

    fn keeps_its_bounds(&self) -> bool {
        let sum = self.entries.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.count));
        // Only a merge loses counts, and only from a full sketch.
        let adds_up = if self.is_full() { sum <= self.total } else { sum == self.total };
        adds_up && self.entries.iter().all(|entry| entry.count > 0 && entry.error <= self.floor())
    }

    /// Adds `item` `count` times.
    pub fn update(&mut self, item: &I, count: u64) {
        self.total = self.total.saturating_add(count);
        if count == 0 || self.entries.increase(item, count) {
            return;
        }
        if self.is_full() {
            self.entries.replace_rarest(item, count);
        } else {
            self.entries.push(Entry { item: item.clone(), count, error: 0 });
        }
    }

    /// The first `k` entries as (item, count, error), by falling count and then by rising item.
    pub fn top(&self, k: usize) -> Vec<(I, u64, u64)> {
        self.first(k).into_iter().map(|entry| (entry.item.clone(), entry.count, entry.error)).collect()
    }

    fn first(&self, k: usize) -> Vec<&Entry<I>> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        if k < entries.len() {
            entries.select_nth_unstable_by_key(k, |&entry| (Reverse(entry.count), &entry.item));
            entries.truncate(k);
        }
        entries.sort_unstable_by_key(|&entry| (Reverse(entry.count), &entry.item));
        entries
    }

    /// The count and the error of any item. For one that is not held, both are the most that it can have occurred.
    pub fn estimate(&self, item: &I) -> (u64, u64) {
        self.entries.get(item).map_or((self.floor(), self.floor()), |entry| (entry.count, entry.error))
    }

    /// The most that an item which is not held can have occurred.
    fn floor(&self) -> u64 {
        self.entries.rarest().filter(|_| self.is_full()).map_or(0, |entry| entry.count)
    }

    fn is_full(&self) -> bool {
        self.entries.len() == self.capacity
    }

    /// The number of items.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// How many distinct items can be held.
    pub fn capacity(&self) -> usize {
        self.capacity
    }
}

impl<I> crate::sealed::Sealed for SpaceSaving<I> {}

impl<I: Item> Sketch for SpaceSaving<I> {
    fn merge(&mut self, other: &Self) -> Result<()> {
        if self.capacity != other.capacity {
            return Err(Error::Unlike { parameter: "capacity" });
        }
        let only_theirs = other.entries.iter().filter(|entry| self.entries.get(&entry.item).is_none());
        let add_up = |item| {
            let (ours, theirs) = (self.estimate(item), other.estimate(item));
            (ours.0.saturating_add(theirs.0), item, ours.1.saturating_add(theirs.1))
        };
        let mut all: Vec<_> = self.entries.iter().chain(only_theirs).map(|entry| add_up(&entry.item)).collect();
        all.sort_unstable();
        let mut entries = RarestFirst::new();
        for &(count, item, error) in &all[all.len().saturating_sub(self.capacity)..] {
            entries.push(Entry { item: item.clone(), count, error });
        }
        self.entries = entries;
        self.total = self.total.saturating_add(other.total);
        Ok(())
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = header(MAGIC);
        bytes.extend([self.capacity as u32, self.entries.len() as u32].into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(self.total.to_le_bytes());
        for entry in self.first(self.capacity) {
            entry.item.with_bytes(|item| {
                bytes.extend([entry.count, entry.error, item.len() as u64].into_iter().flat_map(u64::to_le_bytes));
                bytes.extend(item);
            });
        }
        bytes
    }

    fn error_bound(&self) -> ErrorBound {
        ErrorBound::Overcount { fraction: 1.0 / self.capacity as f64, confidence: 1.0 }
    }

    fn is_zero(&self) -> bool {
        self.total == 0
    }

    fn heap_bytes(&self) -> usize {
        self.entries.heap_bytes()
    }
}

//! One key's windows, in order of their starts.

use std::collections::BTreeMap;

const CHUNK: usize = 32;

/// A sorted map in chunks. A late row visits a run of neighbours, which here lie together in memory, and the many keys
/// that have few windows pay for no more than they have.
pub(super) struct Series<S> {
    /// Each chunk is sorted and not empty, and is filed under a bound that none of its starts is below.
    chunks: BTreeMap<i64, Vec<(i64, S)>>,
}

impl<S> Series<S> {
    pub(super) fn new() -> Self {
        Self { chunks: BTreeMap::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub(super) fn first_start(&self) -> Option<i64> {
        self.chunks.first_key_value().map(|(_, chunk)| chunk[0].0)
    }

    /// The bound of the chunk in which `start` belongs.
    fn bound(&self, start: i64) -> i64 {
        self.chunks.range(..=start).next_back().map_or(i64::MIN, |(&bound, _)| bound)
    }

    /// The entries from `start` on.
    pub(super) fn iter_from(&mut self, start: i64) -> impl Iterator<Item = &mut (i64, S)> {
        self.chunks.range_mut(self.bound(start)..).flat_map(move |(&bound, chunk)| {
            let skipped = if bound < start { chunk.partition_point(|entry| entry.0 < start) } else { 0 };
            &mut chunk[skipped..]
        })
    }

    /// `start` must be new.
    pub(super) fn insert(&mut self, start: i64, value: S) {
        let chunk = self.chunks.entry(self.bound(start)).or_insert_with(|| Vec::with_capacity(1));
        let index = chunk.partition_point(|entry| entry.0 < start);
        if chunk.len() < CHUNK {
            return chunk.insert(index, (start, value));
        }
        // Windows mostly arrive in order, and then leave full chunks behind.
        let mut upper = chunk.split_off(if index == CHUNK { CHUNK } else { CHUNK / 2 });
        match index.checked_sub(chunk.len()) {
            Some(index) => upper.insert(index, (start, value)),
            None => chunk.insert(index, (start, value)),
        }
        self.chunks.insert(upper[0].0, upper);
    }

    pub(super) fn remove(&mut self, start: i64) -> Option<S> {
        let bound = self.bound(start);
        let chunk = self.chunks.get_mut(&bound)?;
        let (_, value) = chunk.remove(chunk.binary_search_by_key(&start, |entry| entry.0).ok()?);
        if chunk.is_empty() {
            self.chunks.remove(&bound);
        }
        Some(value)
    }
}

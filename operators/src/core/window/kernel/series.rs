//! One key's windows, in order of their starts.

use std::collections::BTreeMap;

const CHUNK: usize = 32;

/// A sorted map in chunks. A late row visits a run of neighbours, which here lie together in memory, and the many keys
/// that have few windows pay for no more than they have.
pub(super) struct Series<S> {
    /// The starts below every bound. Most keys have no others, and never touch the tree.
    head: Vec<(i64, S)>,
    /// Each chunk is sorted and not empty, and is filed under a bound that none of its starts is below.
    chunks: BTreeMap<i64, Vec<(i64, S)>>,
}

impl<S> Series<S> {
    pub(super) fn new() -> Self {
        Self { head: Vec::new(), chunks: BTreeMap::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.head.is_empty() && self.chunks.is_empty()
    }

    #[inline]
    pub(super) fn first_start(&self) -> Option<i64> {
        self.head.first().or_else(|| self.chunks.values().next()?.first()).map(|entry| entry.0)
    }

    /// The chunk in which `start` belongs, with its bound unless it is the head.
    #[inline]
    fn chunk(&mut self, start: i64) -> (Option<i64>, &mut Vec<(i64, S)>) {
        self.chunks
            .range_mut(..=start)
            .next_back()
            .map_or((None, &mut self.head), |(&bound, chunk)| (Some(bound), chunk))
    }

    /// The entries from `start` on.
    pub(super) fn iter_from(&mut self, start: i64) -> impl Iterator<Item = &mut (i64, S)> {
        let bound = self.chunk(start).0;
        let mut later = self.chunks.range_mut(bound.unwrap_or(i64::MIN)..).map(|(_, chunk)| chunk);
        let home = bound.and_then(|_| later.next()).unwrap_or(&mut self.head);
        let skipped = home.partition_point(|entry| entry.0 < start);
        home[skipped..].iter_mut().chain(later.flatten())
    }

    /// `start` must be new.
    pub(super) fn insert(&mut self, start: i64, value: S) {
        let (_, chunk) = self.chunk(start);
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

    /// Makes room for a new key's first windows at once.
    pub(super) fn expect(&mut self, windows: usize) {
        if self.is_empty() {
            self.head.reserve_exact(windows.min(CHUNK));
        }
    }

    pub(super) fn remove(&mut self, start: i64) -> Option<S> {
        let (bound, chunk) = self.chunk(start);
        let (_, value) = chunk.remove(chunk.binary_search_by_key(&start, |entry| entry.0).ok()?);
        if let Some(bound) = bound.filter(|_| chunk.is_empty()) {
            self.chunks.remove(&bound);
        }
        Some(value)
    }
}

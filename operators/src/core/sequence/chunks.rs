//! A sorted multiset that is quick to append to and to read around any row.

use std::collections::BTreeMap;
use std::mem;

const CHUNK: usize = 64;

/// Distinct rows in order, each with its number of copies, which is never 0.
type Chunk<R> = Vec<(R, usize)>;

pub(super) struct Chunks<R> {
    /// No chunk here is empty. Each is filed under a bound that its rows do not exceed, and that all later rows do.
    body: BTreeMap<R, Chunk<R>>,
    /// The rows above every bound. Appends and short sequences never touch the tree.
    tail: Chunk<R>,
    len: usize,
}

impl<R: Ord + Clone> Chunks<R> {
    pub(super) fn new() -> Self {
        Self { body: BTreeMap::new(), tail: Vec::new(), len: 0 }
    }

    /// The number of distinct rows.
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &(R, usize)> {
        self.body.values().flatten().chain(&self.tail)
    }

    /// The rows below `row`, nearest first, and the rest in order.
    pub(super) fn around<'a>(
        &'a self,
        row: &R,
    ) -> (impl Iterator<Item = &'a (R, usize)> + use<'a, R>, impl Iterator<Item = &'a (R, usize)> + use<'a, R>) {
        let mut later = if self.reaches_tail(row) { Default::default() } else { self.body.range(row..) };
        let (bound, home, tail) = match later.next() {
            Some((bound, chunk)) => (Some(bound), chunk, &self.tail[..]),
            None => (None, &self.tail, &[][..]),
        };
        let (below, rest) = home.split_at(home.partition_point(|entry| entry.0 < *row));
        // The neighbours are mostly in the same chunk, so the search for the chunks before it is put off.
        let earlier = [bound].into_iter().flat_map(|bound| match bound {
            Some(bound) => self.body.range(..bound),
            None => self.body.range::<R, _>(..),
        });
        (
            below.iter().rev().chain(earlier.rev().flat_map(|(_, chunk)| chunk.iter().rev())),
            rest.iter().chain(later.flat_map(|(_, chunk)| chunk)).chain(tail),
        )
    }

    /// A shortcut past the tree: `false` does not rule it out.
    fn reaches_tail(&self, row: &R) -> bool {
        self.tail.first().is_some_and(|first| first.0 <= *row)
    }

    /// Makes the number of copies of `row` be `copies`, which may be 0.
    #[inline]
    pub(super) fn set(&mut self, row: R, copies: usize) {
        match self.tail.last() {
            Some((last, _)) if *last < row && copies > 0 => {
                // Rows that arrive in order leave full chunks behind.
                if self.tail.len() == CHUNK {
                    self.body.insert(last.clone(), mem::replace(&mut self.tail, Vec::with_capacity(CHUNK)));
                }
                self.tail.push((row, copies));
                self.len += 1;
            }
            _ => self.edit(row, copies),
        }
    }

    fn edit(&mut self, row: R, copies: usize) {
        let found = if self.reaches_tail(&row) { None } else { self.body.range_mut(&row..).next() };
        let (bound, chunk) = found.map_or((None, &mut self.tail), |(bound, chunk)| (Some(bound), chunk));
        match chunk.binary_search_by(|entry| entry.0.cmp(&row)) {
            Ok(index) if copies > 0 => chunk[index].1 = copies,
            Ok(index) => {
                self.len -= 1;
                chunk.remove(index);
                release(chunk);
                if let Some(bound) = bound.filter(|_| chunk.is_empty()).cloned() {
                    self.body.remove(&bound);
                }
            }
            Err(_) if copies == 0 => {}
            Err(index) if chunk.len() < CHUNK => {
                self.len += 1;
                chunk.insert(index, (row, copies));
            }
            Err(index) => {
                self.len += 1;
                let mut lower = Vec::with_capacity(CHUNK / 2 + 1);
                lower.extend(chunk.drain(..CHUNK / 2));
                match index.checked_sub(lower.len()) {
                    Some(index) => chunk.insert(index, (row, copies)),
                    None => lower.insert(index, (row, copies)),
                }
                self.body.insert(lower[lower.len() - 1].0.clone(), lower);
            }
        }
    }

    /// Removes the first `count` distinct rows, of which there must be that many.
    pub(super) fn remove_first(&mut self, mut count: usize) {
        self.len -= count;
        while let Some(first) = self.body.first_entry().filter(|first| first.get().len() <= count) {
            count -= first.remove().len();
        }
        let first = self.body.values_mut().next().unwrap_or(&mut self.tail);
        first.drain(..count);
        release(first);
    }
}

/// Chunks are never merged, so one that has thinned out gives its memory back.
fn release<R>(chunk: &mut Chunk<R>) {
    if chunk.capacity() > 4 * chunk.len().max(1) {
        chunk.shrink_to(2 * chunk.len());
    }
}

//! A place among the live rows, which only moves forward.

use std::collections::btree_map::Range;
use std::mem;

use super::cut::{Key, range_from};
use super::{Chunk, NetCounts, prefetch};

type Rows<'a, R> = &'a [(R, isize)];

pub(crate) struct Cursor<'a, R> {
    counts: &'a NetCounts<R>,
    /// The rest of the chunk in which the last search ended. The next mostly ends a few rows on.
    ahead: Rows<'a, R>,
    /// The chunks after that one. Absent until the first search.
    later: Option<Chunks<'a, R>>,
}

/// None of them is empty.
struct Chunks<'a, R> {
    body: Range<'a, Key<R>, Chunk<R>>,
    tail: Rows<'a, R>,
}

impl<'a, R> Iterator for Chunks<'a, R> {
    type Item = Rows<'a, R>;

    #[inline]
    fn next(&mut self) -> Option<Rows<'a, R>> {
        let chunk = self.body.next().map_or_else(|| mem::take(&mut self.tail), |(_, chunk)| chunk);
        Some(chunk).filter(|chunk| !chunk.is_empty())
    }
}

impl<'a, R: Ord> Cursor<'a, R> {
    #[inline]
    pub(super) fn new(counts: &'a NetCounts<R>) -> Self {
        Self { counts, ahead: &[], later: None }
    }

    /// Moves to the first row for which `is_below` does not hold, and shows `visit` the rows from there until it returns
    /// false.
    #[inline(always)]
    pub(crate) fn visit_from(&mut self, is_below: impl Fn(&R) -> bool, mut visit: impl FnMut(&R, isize) -> bool) {
        match self.ahead.last().is_some_and(|last| !is_below(&last.0)) {
            true => self.ahead = &self.ahead[self.ahead.iter().take_while(|entry| is_below(&entry.0)).count()..],
            false if self.ahead.is_empty() && self.later.is_some() => return,
            false => self.leave_chunk(is_below),
        }
        let (mut rows, mut later) = (self.ahead, None);
        while rows.iter().all(|(row, count)| visit(row, *count))
            && let Some(own) = &self.later
            && let Some(next) = later.get_or_insert_with(|| Chunks { body: own.body.clone(), tail: own.tail }).next()
        {
            rows = next;
        }
    }

    /// Leaves `ahead` empty only at the end of the rows.
    #[inline(never)]
    fn leave_chunk(&mut self, is_below: impl Fn(&R) -> bool) {
        let reaches = |chunk: &Rows<'a, R>| !is_below(&chunk[chunk.len() - 1].0);
        let chunk = self.later.as_mut().and_then(Chunks::next).filter(reaches).or_else(|| {
            let tail = &self.counts.tail;
            let more = self.counts.more.as_ref().filter(|_| !tail.first().is_some_and(|first| is_below(&first.0)));
            let body = more.map(|more| range_from(&more.body, &is_below)).unwrap_or_default();
            self.later.insert(Chunks { body, tail }).map(prefetch).find(reaches)
        });
        self.ahead = chunk.map_or(&[], |chunk| &chunk[chunk.partition_point(|entry| is_below(&entry.0))..]);
    }
}

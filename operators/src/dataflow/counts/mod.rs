//! Each row with its net count, in order.

mod cursor;
mod cut;

use std::collections::BTreeMap;
use std::{fmt, iter, mem};

use prefetch_index::prefetch_index;
use smallvec::SmallVec;

pub(crate) use cursor::Cursor;
use cut::{Key, range_from};

const CHUNK: usize = 64;

/// Distinct rows in order, with positive counts.
type Chunk<R> = SmallVec<[(R, isize); 1]>;

/// A sorted map from rows to their net counts: what operators that keep rows keep for each key.
///
/// A row whose count is positive is *live*. One whose count is negative is held apart until inserts cancel it, so that
/// no search for live rows has to step over it. Counts wrap around. An update costs O(log n), and O(1) above the last
/// row. A map of one row allocates nothing.
///
/// ```
/// use recant_operators::NetCounts;
///
/// let mut counts = NetCounts::default();
/// counts.extend([('b', 2), ('a', 1), ('c', -1), ('a', -1)]);
/// assert!(counts.live().eq([(&'b', 2)]));
/// assert!(counts.iter().eq([(&'b', 2), (&'c', -1)]));
/// ```
#[derive(Clone)]
pub struct NetCounts<R> {
    /// The live rows above every bound of the body.
    tail: Chunk<R>,
    more: Option<Box<More<R>>>,
}

/// What few keys need.
#[derive(Clone)]
struct More<R> {
    /// No chunk here is empty. Each is filed under a bound that its rows do not exceed, and that all later rows do.
    body: BTreeMap<Key<R>, Chunk<R>>,
    in_body: usize,
    negative: BTreeMap<Key<R>, isize>,
}

impl<R> Default for NetCounts<R> {
    fn default() -> Self {
        Self { tail: Chunk::new(), more: None }
    }
}

impl<R> Default for More<R> {
    fn default() -> Self {
        Self { body: BTreeMap::new(), in_body: 0, negative: BTreeMap::new() }
    }
}

impl<R: Ord + Clone> NetCounts<R> {
    /// The number of distinct rows whose count is not zero.
    #[inline]
    pub fn len(&self) -> usize {
        self.tail.len() + self.more.as_ref().map_or(0, |more| more.in_body + more.negative.len())
    }

    /// Whether every count is zero.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.tail.is_empty() && self.more.is_none()
    }

    /// The row's count.
    pub fn get(&self, row: &R) -> isize {
        let found = self.split(|other| other < row).1.next().filter(|found| found.0 == row);
        found.map_or_else(|| self.negative(row), |(_, count)| count)
    }

    /// Adds `diff` to the row's count, and returns that count before and after.
    #[inline]
    pub fn update(&mut self, row: R, diff: isize) -> (isize, isize) {
        self.update_with(row, |_, count| count.wrapping_add(diff))
    }

    /// The live rows, in order.
    #[inline]
    pub fn live(&self) -> impl DoubleEndedIterator<Item = (&R, isize)> {
        self.more.iter().flat_map(|more| more.body.values().flatten()).chain(&self.tail).map(entry)
    }

    /// The least live row.
    #[inline]
    pub fn first(&self) -> Option<(&R, isize)> {
        let chunk = self.more.as_ref().and_then(|more| more.body.values().next());
        chunk.unwrap_or(&self.tail).first().map(entry)
    }

    /// The greatest live row.
    #[inline]
    pub fn last(&self) -> Option<(&R, isize)> {
        self.tail.last().or_else(|| self.more.as_ref()?.body.values().next_back()?.last()).map(entry)
    }

    /// The live rows for which `is_below` holds, from the last back, and the others in order. It must hold for some
    /// first rows, and for no later one.
    #[inline]
    pub fn split<F: Fn(&R) -> bool>(
        &self,
        is_below: F,
    ) -> (impl Iterator<Item = (&R, isize)> + use<'_, R, F>, impl Iterator<Item = (&R, isize)> + use<'_, R, F>) {
        let body = self.more.as_ref().map(|more| &more.body);
        let searched = body.filter(|_| !self.tail.first().is_some_and(|first| is_below(&first.0)));
        let mut later = searched.map(|body| range_from(body, &is_below)).unwrap_or_default();
        let (bound, home, tail) = match later.next() {
            Some((bound, chunk)) => (Some(bound), prefetch(chunk), &self.tail[..]),
            None => (None, &self.tail[..], &[][..]),
        };
        let (below, rest) = home.split_at(home.partition_point(|entry| is_below(&entry.0)));
        // The neighbours are mostly in the same chunk, so the search for the chunks before it is put off.
        let earlier = body.into_iter().flat_map(move |body| match bound {
            Some(bound) => body.range::<Key<R>, _>(..bound),
            None => body.range::<Key<R>, _>(..),
        });
        (
            below.iter().rev().chain(earlier.rev().flat_map(|(_, chunk)| chunk.iter().rev())).map(entry),
            rest.iter().chain(later.flat_map(|(_, chunk)| chunk)).chain(tail).map(entry),
        )
    }

    /// For searches of the live rows, each of which starts no earlier than the one before.
    #[inline]
    pub(crate) fn cursor(&self) -> Cursor<'_, R> {
        Cursor::new(self)
    }

    /// Every row, with the negative counts too, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&R, isize)> {
        self.iter_from(|_| false)
    }

    /// As [`iter`](Self::iter), from the first row for which `is_below` does not hold.
    #[inline]
    pub fn iter_from<F: Fn(&R) -> bool>(&self, is_below: F) -> impl Iterator<Item = (&R, isize)> + use<'_, R, F> {
        let negative = self.more.as_ref().map(|more| range_from(&more.negative, &is_below)).unwrap_or_default();
        let mut negative = negative.map(|(key, count)| (&key.0, *count));
        let (mut next_negative, mut live) = (negative.next(), self.split(is_below).1.peekable());
        iter::from_fn(move || match next_negative {
            None => live.next(),
            Some((row, _)) => {
                live.next_if(|live| live.0 < row).or_else(|| mem::replace(&mut next_negative, negative.next()))
            }
        })
    }

    /// Takes out the first rows, for as long as `goes` holds, and shows `take` the live ones and then the others.
    pub fn drain_while(&mut self, goes: impl Fn(&R) -> bool, mut take: impl FnMut(R, isize)) {
        self.drain_live_while(&goes, &mut take);
        self.drain_negative_while(goes, take);
    }

    pub(crate) fn drain_live_while(&mut self, mut goes: impl FnMut(&R) -> bool, mut take: impl FnMut(R, isize)) {
        let mut drain = |chunk: &mut Chunk<R>| {
            let count = chunk.iter().take_while(|entry| goes(&entry.0)).count();
            chunk.drain(..count).for_each(|(row, count)| take(row, count));
            release(chunk);
            count
        };
        while let Some(more) = &mut self.more
            && let Some(mut first) = more.body.first_entry()
        {
            more.in_body -= drain(first.get_mut());
            if !first.get().is_empty() {
                return;
            }
            first.remove();
        }
        drain(&mut self.tail);
        self.tidy();
    }

    pub(crate) fn drain_negative_while(&mut self, goes: impl Fn(&R) -> bool, mut take: impl FnMut(R, isize)) {
        while let Some(first) = self.more.as_mut().and_then(|more| more.negative.first_entry())
            && goes(&first.key().0)
        {
            let (Key(row), count) = first.remove_entry();
            take(row, count);
        }
        self.tidy();
    }

    /// Makes room for so many more rows at the end.
    #[inline]
    pub(crate) fn reserve(&mut self, rows: usize) {
        self.tail.reserve_exact(rows.min(CHUNK.saturating_sub(self.tail.len())));
    }

    /// Whether any count is negative.
    #[inline]
    pub(crate) fn has_negative(&self) -> bool {
        self.more.as_ref().is_some_and(|more| !more.negative.is_empty())
    }

    /// Takes out the greatest live row.
    #[inline]
    pub(crate) fn pop_last(&mut self) -> Option<(R, isize)> {
        self.tail.pop().or_else(|| {
            let row = self.last()?.0.clone();
            Some((row.clone(), self.update_with(row, |_, _| 0).0))
        })
    }

    /// The row's count if that is negative, and otherwise 0.
    #[inline]
    pub(crate) fn negative(&self, row: &R) -> isize {
        self.more.as_ref().and_then(|more| more.negative.get(row)).copied().unwrap_or(0)
    }

    /// As [`update`](Self::update), where `recount` gives the new count for the old.
    #[inline(always)]
    pub(crate) fn update_with(&mut self, row: R, recount: impl FnOnce(&R, isize) -> isize) -> (isize, isize) {
        let has_room = self.tail.len() < self.tail.capacity().min(CHUNK) && !self.has_negative();
        if !(has_room && self.tail.last().map_or(self.more.is_none(), |last| last.0 < row)) {
            return self.edit(row, recount);
        }
        // Most rows come in order.
        let new = recount(&row, 0);
        match new > 0 {
            true => self.tail.push((row, new)),
            false => _ = self.edit(row, |_, _| new),
        }
        (0, new)
    }

    fn edit(&mut self, row: R, recount: impl FnOnce(&R, isize) -> isize) -> (isize, isize) {
        let owed = self.more.as_mut().and_then(|more| more.negative.remove(&row)).unwrap_or(0);
        let is_last = self.tail.last().is_some_and(|last| last.0 < row);
        let is_in_tail = is_last || self.tail.first().is_some_and(|first| first.0 <= row);
        let more = self.more.as_mut().filter(|_| !is_in_tail);
        let found = more.and_then(|more| more.body.range_mut::<R, _>(&row..).next());
        found.iter().for_each(|(_, chunk)| _ = prefetch(chunk));
        let (bound, chunk) = found.map_or((None, &mut self.tail), |(bound, chunk)| (Some(bound), chunk));
        let place = if is_last { Err(chunk.len()) } else { chunk.binary_search_by(|entry| entry.0.cmp(&row)) };
        let old = place.map_or(owed, |index| chunk[index].1);
        let (new, is_in_body) = (recount(&row, old), usize::from(bound.is_some()));
        match place {
            Ok(index) if new > 0 => chunk[index].1 = new,
            Err(index) if new > 0 => {
                let lower = insert(chunk, index, (row, new));
                if lower.is_some() || is_in_body + owed.unsigned_abs() > 0 {
                    self.file(lower, is_in_body);
                }
            }
            _ => {
                let emptied = place.ok().map(|index| {
                    chunk.remove(index);
                    release(chunk);
                    bound.filter(|_| chunk.is_empty()).cloned()
                });
                if let Some((more, emptied)) = self.more.as_mut().zip(emptied) {
                    more.in_body -= is_in_body;
                    emptied.map(|bound| more.body.remove(&bound));
                }
                if new < 0 {
                    self.more.get_or_insert_default().negative.insert(Key(row), new);
                }
                self.tidy();
            }
        }
        (old, new)
    }

    /// After an insert, which may have cut the `lower` part off its chunk.
    fn file(&mut self, lower: Option<Chunk<R>>, is_in_body: usize) {
        let more = self.more.get_or_insert_default();
        more.in_body += if is_in_body == 1 { 1 } else { lower.as_ref().map_or(0, Chunk::len) };
        more.body.extend(lower.map(|lower| (Key(lower[lower.len() - 1].0.clone()), lower)));
        self.tidy();
    }

    fn tidy(&mut self) {
        self.more.take_if(|more| more.body.is_empty() && more.negative.is_empty());
    }
}

/// For a chunk of the body, which is seldom in the cache. A binary search would meet its misses one after the other.
#[inline(always)]
fn prefetch<R>(chunk: &[(R, isize)]) -> &[(R, isize)] {
    let rows_in_a_line = (64 / size_of::<(R, isize)>()).max(1);
    (0..chunk.len()).step_by(2 * rows_in_a_line).for_each(|index| prefetch_index(chunk, index));
    chunk
}

#[inline]
fn entry<R>((row, count): &(R, isize)) -> (&R, isize) {
    (row, *count)
}

/// Returns the lower part of a chunk that was full.
#[inline]
fn insert<R>(chunk: &mut Chunk<R>, index: usize, entry: (R, isize)) -> Option<Chunk<R>> {
    if chunk.len() == CHUNK {
        return Some(cut_and_insert(chunk, index, entry));
    }
    // Most keys have few rows, so doubling would leave a third of all memory unused.
    if chunk.len() == chunk.capacity() {
        chunk.reserve_exact((chunk.len() / 3 + 2).min(CHUNK - chunk.len()));
    }
    if index == chunk.len() {
        chunk.push(entry)
    } else {
        chunk.insert(index, entry)
    }
    None
}

#[cold]
fn cut_and_insert<R>(chunk: &mut Chunk<R>, index: usize, entry: (R, isize)) -> Chunk<R> {
    // Rows that arrive in order leave full chunks behind.
    let mut lower = match index {
        CHUNK => mem::replace(chunk, Chunk::with_capacity(CHUNK)),
        _ => chunk.drain(..CHUNK / 2).collect(),
    };
    match index.checked_sub(lower.len()) {
        Some(index) => chunk.insert(index, entry),
        None => lower.insert(index, entry),
    }
    lower
}

/// Chunks are never merged, so one that has thinned out gives its memory back.
fn release<R>(chunk: &mut Chunk<R>) {
    if chunk.capacity() > 4 * chunk.len().max(1) {
        chunk.grow(2 * chunk.len());
    }
}

impl<R: Ord + Clone> Extend<(R, isize)> for NetCounts<R> {
    fn extend<I: IntoIterator<Item = (R, isize)>>(&mut self, changes: I) {
        changes.into_iter().for_each(|(row, diff)| _ = self.update(row, diff));
    }
}

impl<R: Ord + Clone> FromIterator<(R, isize)> for NetCounts<R> {
    fn from_iter<I: IntoIterator<Item = (R, isize)>>(changes: I) -> Self {
        let mut counts = Self::default();
        counts.extend(changes);
        counts
    }
}

impl<R: Ord + Clone> PartialEq for NetCounts<R> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<R: Ord + Clone> Eq for NetCounts<R> {}

impl<R: Ord + Clone + fmt::Debug> fmt::Debug for NetCounts<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

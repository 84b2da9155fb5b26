//! One session's rows in order, in chunks whose states spare a split from reading them.

use std::collections::VecDeque;
use std::mem;

use crate::aggregate::Aggregate;

/// The most distinct rows in a chunk.
const CAPACITY: usize = 256;
/// Merging so many bytes of state is taken to cost as much as one update.
const BYTES_PER_UPDATE: usize = 32;

/// An event time and a value.
pub(super) type Row<V> = (i64, V);

struct Chunk<V, A: Aggregate<V>> {
    /// Not empty, and no count is zero.
    rows: Vec<(Row<V>, isize)>,
    /// Only the last chunk may be without one, so that small sessions and appends do not pay for it.
    state: Option<A::State>,
}

impl<V, A: Aggregate<V>> Chunk<V, A> {
    fn of(rows: Vec<(Row<V>, isize)>) -> Self {
        Self { rows, state: None }
    }

    fn add_to(&self, aggregate: &A, total: &mut A::State) {
        match &self.state {
            Some(state) => aggregate.merge(total, state),
            None => self.rows.iter().for_each(|((_, value), count)| aggregate.update(total, value, *count)),
        }
    }

    fn append(&mut self, aggregate: &A, mut upper: Self) {
        if let Some(state) = &mut self.state {
            upper.add_to(aggregate, state);
        } else if let Some(mut state) = upper.state {
            self.add_to(aggregate, &mut state);
            self.state = Some(state);
        }
        self.rows.append(&mut upper.rows);
    }
}

pub(super) struct Chunks<V, A: Aggregate<V>> {
    chunks: VecDeque<Chunk<V, A>>,
    /// The number of distinct rows.
    len: usize,
}

impl<V: Ord, A: Aggregate<V>> Chunks<V, A> {
    pub(super) fn new() -> Self {
        Self { chunks: VecDeque::new(), len: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The first row that is not `below`, as (chunk, position). Past the last row, the chunk is one past the last too.
    fn seek(&self, below: impl Fn(&Row<V>) -> bool) -> (usize, usize) {
        let index = self.chunks.partition_point(|chunk| chunk.rows.last().is_some_and(|last| below(&last.0)));
        (index, self.chunks.get(index).map_or(0, |chunk| chunk.rows.partition_point(|entry| below(&entry.0))))
    }

    /// The latest event time before `time`, and the earliest from it on.
    pub(super) fn around(&self, time: i64) -> (Option<i64>, Option<i64>) {
        let (index, at) = self.seek(|row| row.0 < time);
        let before = match at {
            0 => index.checked_sub(1).and_then(|index| self.chunks[index].rows.last()),
            _ => self.chunks[index].rows.get(at - 1),
        };
        (before.map(|entry| entry.0.0), self.chunks.get(index).map(|chunk| chunk.rows[at].0.0))
    }

    pub(super) fn insert(&mut self, aggregate: &A, row: Row<V>, count: isize) {
        let (mut index, mut at) = self.seek(|other| *other < row);
        if index == self.chunks.len() {
            match self.chunks.back() {
                Some(last) if last.rows.len() < CAPACITY => (index, at) = (index - 1, last.rows.len()),
                _ => {
                    self.chunks.push_back(Chunk::of(vec![(row, count)]));
                    self.len += 1;
                    return self.summarize(aggregate, index.saturating_sub(1));
                }
            }
        }
        let chunk = &mut self.chunks[index];
        chunk.state.iter_mut().for_each(|state| aggregate.update(state, &row.1, count));
        match chunk.rows.get_mut(at).filter(|entry| entry.0 == row) {
            Some(entry) => entry.1 = entry.1.wrapping_add(count),
            None => {
                chunk.rows.insert(at, (row, count));
                self.len += 1;
            }
        }
        if chunk.rows.len() > CAPACITY {
            self.cut(index, CAPACITY / 2);
            self.summarize(aggregate, index);
            self.summarize(aggregate, index + 1);
        }
    }

    pub(super) fn count(&self, row: &Row<V>) -> isize {
        let (index, at) = self.seek(|other| other < row);
        self.chunks.get(index).map(|chunk| &chunk.rows[at]).filter(|entry| entry.0 == *row).map_or(0, |entry| entry.1)
    }

    /// Takes out a row that is there, and returns its count.
    pub(super) fn remove(&mut self, aggregate: &A, row: &Row<V>) -> isize {
        let (index, at) = self.seek(|other| other < row);
        let chunk = &mut self.chunks[index];
        let (_, count) = chunk.rows.remove(at);
        chunk.state.iter_mut().for_each(|state| aggregate.update(state, &row.1, count.wrapping_neg()));
        self.len -= 1;
        if chunk.rows.is_empty() {
            self.chunks.remove(index);
        }
        // Well below the capacity, so that one row that comes and goes does not cut and join each time.
        self.join_to_previous(aggregate, index + 1, CAPACITY * 3 / 4);
        self.join_to_previous(aggregate, index, CAPACITY * 3 / 4);
        count
    }

    /// Adds rows that are all later than these.
    pub(super) fn append(&mut self, aggregate: &A, mut upper: Self) {
        let seam = self.chunks.len();
        if seam < upper.chunks.len() {
            mem::swap(&mut self.chunks, &mut upper.chunks);
            upper.chunks.into_iter().rev().for_each(|chunk| self.chunks.push_front(chunk));
        } else {
            self.chunks.append(&mut upper.chunks);
        }
        self.len += upper.len;
        self.join_to_previous(aggregate, seam, CAPACITY);
        self.summarize(aggregate, seam.saturating_sub(1));
    }

    /// Takes off the rows from `time` on.
    pub(super) fn split_off(&mut self, aggregate: &A, time: i64) -> Self {
        let (mut index, at) = self.seek(|row| row.0 < time);
        if at > 0 {
            self.cut(index, at);
            index += 1;
            self.summarize(aggregate, index);
        }
        // Only the side with fewer chunks is moved and counted.
        let lower_is_fewer = 2 * index < self.chunks.len();
        let chunks = if lower_is_fewer { self.chunks.drain(..index).collect() } else { self.chunks.split_off(index) };
        let fewer = Self { len: chunks.iter().map(|chunk| chunk.rows.len()).sum(), chunks };
        self.len -= fewer.len;
        if lower_is_fewer { mem::replace(self, fewer) } else { fewer }
    }

    /// The state of all the rows.
    pub(super) fn fold(&self, aggregate: &A) -> A::State {
        let mut total = aggregate.make();
        self.chunks.iter().for_each(|chunk| chunk.add_to(aggregate, &mut total));
        total
    }

    /// Whether [`Self::fold`] should cost less than so many updates. It looks at no more chunks than that.
    pub(super) fn folds_within(&self, aggregate: &A, updates: usize) -> bool {
        let cost = |chunk: &Chunk<V, A>| match &chunk.state {
            Some(state) => 1 + aggregate.heap_bytes(state) / BYTES_PER_UPDATE,
            None => chunk.rows.len(),
        };
        self.chunks.iter().try_fold(updates, |left, chunk| left.checked_sub(cost(chunk))).is_some()
    }

    pub(super) fn retract_from(&self, aggregate: &A, total: &mut A::State) {
        let rows = self.chunks.iter().flat_map(|chunk| &chunk.rows);
        rows.for_each(|((_, value), count)| aggregate.update(total, value, count.wrapping_neg()));
    }

    /// The first chunk's state stands for all of them, which keeps this O(1).
    pub(super) fn heap_bytes(&self, aggregate: &A) -> usize {
        let state = self.chunks.front().and_then(|chunk| chunk.state.as_ref());
        let chunk = size_of::<Chunk<V, A>>() + state.map_or(0, |state| aggregate.heap_bytes(state));
        self.len * size_of::<(Row<V>, isize)>() + self.chunks.len() * chunk
    }

    /// Makes two chunks of one, and leaves both without a state.
    fn cut(&mut self, index: usize, at: usize) {
        let lower = &mut self.chunks[index];
        let upper = Chunk::of(lower.rows.split_off(at));
        lower.rows.shrink_to(CAPACITY);
        lower.state = None;
        self.chunks.insert(index + 1, upper);
    }

    fn join_to_previous(&mut self, aggregate: &A, index: usize, most_rows: usize) {
        if (1..self.chunks.len()).contains(&index)
            && self.chunks[index - 1].rows.len() + self.chunks[index].rows.len() <= most_rows
            && let Some(upper) = self.chunks.remove(index)
        {
            self.chunks[index - 1].append(aggregate, upper);
        }
    }

    /// Gives a chunk its state, if it needs one.
    fn summarize(&mut self, aggregate: &A, index: usize) {
        if index + 1 < self.chunks.len() && self.chunks[index].state.is_none() {
            let mut state = aggregate.make();
            self.chunks[index].add_to(aggregate, &mut state);
            self.chunks[index].state = Some(state);
        }
    }
}

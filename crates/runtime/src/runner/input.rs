//! From the caller's changes to the workers.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};

use timely::dataflow::InputHandleVec;

use super::shared::lock;

/// The most changes that a worker takes at once: enough to make taking them cheap, few enough to stay in its cache.
const LARGEST_CHUNK: usize = 2048;
/// Less than a chunk is cut into this many pieces for each worker, in case each change is a lot of work.
const PIECES_PER_WORKER: usize = 32;

type Chunk<D> = Vec<(D, isize)>;
pub(super) type Handle<D> = InputHandleVec<u64, (D, u64, isize)>;

/// Where changes to one collection wait for the next commit.
pub struct Input<D>(pub(super) Arc<Queue<D>>);

impl<D> Clone for Input<D> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<D> fmt::Debug for Input<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

impl<D> Input<D> {
    /// Adds a row.
    pub fn insert(&self, row: D) {
        self.update(row, 1);
    }

    /// Adds each row. The iterator must not use this input.
    pub fn insert_all(&self, rows: impl IntoIterator<Item = D>) {
        self.update_all(rows.into_iter().map(|row| (row, 1)));
    }

    /// Takes a row back.
    pub fn retract(&self, row: D) {
        self.update(row, -1);
    }

    /// Adds a row `diff` times, or takes it back if `diff` is negative.
    pub fn update(&self, row: D, diff: isize) {
        self.update_all([(row, diff)]);
    }

    /// Does [`update`](Self::update) for each (row, diff), more quickly. The iterator must not use this input.
    pub fn update_all(&self, changes: impl IntoIterator<Item = (D, isize)>) {
        let mut chunks = lock(&self.0.staged);
        for change in changes {
            match chunks.last_mut() {
                Some(chunk) if chunk.len() < LARGEST_CHUNK => chunk.push(change),
                Some(_) => chunks.push_mut(Vec::with_capacity(LARGEST_CHUNK)).push(change),
                None => chunks.push(vec![change]),
            }
        }
    }
}

pub(super) struct Queue<D> {
    staged: Mutex<Vec<Chunk<D>>>,
    /// Everything here belongs to the logical time that the workers are at.
    released: Mutex<VecDeque<Chunk<D>>>,
}

impl<D> Default for Queue<D> {
    fn default() -> Self {
        Self { staged: Mutex::default(), released: Mutex::default() }
    }
}

impl<D> Queue<D> {
    /// Releases the staged changes, and says whether there were any.
    pub(super) fn hand_over(&self, workers: usize) -> bool {
        let (mut staged, mut released) = (lock(&self.staged), lock(&self.released));
        let any = !staged.is_empty();
        match &mut staged[..] {
            [only] if workers > 1 => {
                let size = only.len().div_ceil(workers * PIECES_PER_WORKER);
                let mut changes = only.drain(..).peekable();
                released.extend(std::iter::from_fn(|| {
                    changes.peek().is_some().then(|| changes.by_ref().take(size).collect())
                }));
            }
            _ => released.extend(staged.drain(..)),
        }
        staged.clear();
        any
    }
}

/// One worker's end of an input, with the type of the rows hidden.
pub(super) trait Feeder {
    /// Sends one released chunk into the dataflow, if there is one.
    fn feed_chunk(&mut self) -> bool;
    fn has_more(&self) -> bool;
    fn advance_to(&mut self, time: u64);
}

pub(super) struct ChunkFeeder<D: Clone + 'static> {
    pub(super) queue: Arc<Queue<D>>,
    pub(super) handle: Handle<D>,
}

impl<D: Clone> Feeder for ChunkFeeder<D> {
    fn feed_chunk(&mut self) -> bool {
        let Some(chunk) = lock(&self.queue.released).pop_front() else { return false };
        let time = *self.handle.time();
        self.handle.send_batch(&mut chunk.into_iter().map(|(row, diff)| (row, time, diff)).collect());
        true
    }

    fn has_more(&self) -> bool {
        !lock(&self.queue.released).is_empty()
    }

    fn advance_to(&mut self, time: u64) {
        self.handle.advance_to(time);
    }
}

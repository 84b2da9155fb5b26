//! A checkpoint within a dataflow.
//!
//! A run that reads one takes each logical time in three steps, which are logical times of the runner. An operator
//! first gets the stored state that the changes will touch, and what that makes it emit is dropped. An upsert then gets
//! its changes in the second step, and an aggregate in the third.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use differential_dataflow::{AsCollection, Data};
use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_plan::RowRef;
use serde::de::DeserializeOwned;
use timely::dataflow::operators::vec::Filter;
use twox_hash::XxHash3_128;

use super::{Checkpoint, Entries, Shelves};
use crate::edge::{Batches, Changes, Level};

pub const STEPS: u64 = 3;
/// A worker's entries are written once there are so many bytes of them.
const FULL_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub enum Step {
    Upsert = 1,
    Aggregate = 2,
}

#[derive(Clone)]
pub struct Cache<'s> {
    pub checkpoint: Arc<Checkpoint>,
    /// It rises when the operators are to hand over what they have for the checkpoint.
    pub seal: Level<'s>,
    /// The logical time of this run's first commit.
    pub first_time: u64,
}

impl<'s> Cache<'s> {
    pub fn is_read(&self) -> bool {
        self.checkpoint.is_read
    }

    pub fn writer(&self, shelf: usize) -> Writer {
        Writer { shelves: self.checkpoint.shelves.clone(), shelf, entries: Entries::default() }
    }

    /// The same changes, at this `step` of their logical time.
    pub fn delayed<D: Clone + 'static>(&self, changes: Changes<'s, D>, step: Step) -> Changes<'s, D> {
        let first = self.first_time;
        changes.delay(move |&time| (time - time.saturating_sub(first) % STEPS + step as u64).max(time))
    }

    pub fn only_at<D: 'static>(&self, changes: Changes<'s, D>, step: Step) -> Changes<'s, D> {
        let first = self.first_time;
        changes.inner.filter(move |update| update.1.saturating_sub(first) % STEPS == step as u64).as_collection()
    }

    /// Passes on `batches` that the checkpoint cannot serve, and gives it up if this run has any.
    pub fn guarded(&self, batches: Batches<'s>) -> Batches<'s> {
        let (shelves, first) = (self.checkpoint.shelves.clone(), self.first_time);
        batches.inspect(move |(batch, time, _)| {
            if *time >= first && batch.changes().next().is_some() {
                shelves.give_up();
            }
        })
    }

    /// The entries of a shelf that have these `hashes`, each the first time that it is asked for.
    pub fn fetch<T: DeserializeOwned + 'static>(&self, shelf: usize, hashes: Changes<'s, u64>) -> Changes<'s, T> {
        let shelves = self.checkpoint.shelves.clone();
        let kernel =
            Fetch { find: Box::new(move |hashes| shelves.find(shelf, hashes)), seen: HashSet::new(), new: Vec::new() };
        // A worker gets a range of hashes, and so has pages of its own.
        let workers = hashes.scope().peers();
        Shell::new("Fetch", hashes).routed(move |&hash| crate::edge::worker_of(hash, workers) as u64, kernel).0
    }

    /// Passes `changes` on, and has `push` make an entry of each.
    pub fn shelved<D: Data>(
        &self,
        shelf: usize,
        changes: Changes<'s, D>,
        push: impl Fn(&D, isize, &mut Writer) + 'static,
    ) -> Changes<'s, D> {
        let kernel = Shelve { writer: self.writer(shelf), push: Box::new(push) };
        changes.clone().concat(Shell::new("Shelve", changes).watermark(&self.seal).in_place(kernel).0)
    }
}

/// That of a key, and of a pane or 0.
pub fn hash_of(key: RowRef, pane: i64) -> u64 {
    XxHash3_128::oneshot_with_seed(pane as u64, key.as_bytes()) as u64
}

/// One worker's additions to a shelf.
pub struct Writer {
    shelves: Arc<Shelves>,
    shelf: usize,
    entries: Entries,
}

impl Writer {
    #[inline]
    pub fn push(&mut self, hash: u64, value: &impl serde::Serialize) {
        self.entries.push(hash, value);
        if self.entries.bytes() >= FULL_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        self.shelves.add(self.shelf, mem::take(&mut self.entries));
    }

    /// What earlier runs have put on its shelf.
    pub fn find<T: DeserializeOwned>(&self, hashes: Vec<u64>) -> Vec<(u64, T)> {
        self.shelves.find(self.shelf, hashes)
    }
}

type Find<T> = dyn Fn(Vec<u64>) -> Vec<(u64, T)>;
type Push<D> = dyn Fn(&D, isize, &mut Writer);

struct Fetch<T> {
    find: Box<Find<T>>,
    seen: HashSet<u64>,
    new: Vec<u64>,
}

impl<T: 'static> Kernel for Fetch<T> {
    type In = u64;
    type Out = T;
    type Side = ();

    fn absorb(&mut self, hashes: impl Iterator<Item = (u64, isize)>) {
        self.new.extend(hashes.map(|(hash, _)| hash).filter(|&hash| self.seen.insert(hash)));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<T>, _: &mut impl Sink<()>) {
        out.emit_all((self.find)(mem::take(&mut self.new)).into_iter().map(|(_, entry)| (entry, 1)));
    }

    fn bytes(&self) -> usize {
        self.seen.capacity() * size_of::<u64>()
    }
}

/// It emits nothing. Its output only makes a commit wait for it.
struct Shelve<D> {
    writer: Writer,
    push: Box<Push<D>>,
}

impl<D: 'static> Kernel for Shelve<D> {
    type In = D;
    type Out = D;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (D, isize)>) {
        changes.for_each(|(change, diff)| (self.push)(&change, diff, &mut self.writer));
    }

    fn commit(&mut self, seal: i64, _: &mut impl Sink<D>, _: &mut impl Sink<()>) {
        if seal == i64::MAX {
            self.writer.flush();
        }
    }

    fn bytes(&self) -> usize {
        self.writer.entries.bytes()
    }
}

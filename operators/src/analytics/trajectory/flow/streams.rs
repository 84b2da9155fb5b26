//! What both kernels do with streams: sort changes into them, and free what the watermark has left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use crate::NetCounts;
use crate::base::event_time::is_late;
use crate::dataflow::shell::Sink;

/// The state of one stream.
pub(super) trait Stream: Default {
    type In: Ord;
    type Out;

    /// Takes one logical time's changes, sorted.
    fn apply(&mut self, changes: impl Iterator<Item = (Self::In, isize)>, emit: &mut impl FnMut(Self::Out, isize));

    /// The last slice of the earliest thing held. `None` means that nothing is held.
    fn due(&self) -> Option<i64>;

    /// The first slice of anything held.
    fn start(&self) -> Option<i64>;

    /// Frees one thing that is `due`, and returns it if it is worth announcing.
    fn free(&mut self) -> Option<Self::Out>;

    fn bytes(&self) -> usize;
}

pub(super) struct Streams<K, S: Stream> {
    pub(super) pending: Vec<((K, S::In), isize)>,
    streams: BTreeMap<K, S>,
    due: BTreeSet<(i64, K)>,
    starts: NetCounts<i64>,
    bytes: usize,
}

impl<K: Clone + Ord, S: Stream> Streams<K, S> {
    pub(super) fn new() -> Self {
        Self {
            pending: Vec::new(),
            streams: BTreeMap::new(),
            due: BTreeSet::new(),
            starts: NetCounts::default(),
            bytes: 0,
        }
    }

    /// Applies what is pending.
    pub(super) fn apply(&mut self, out: &mut impl Sink<(K, S::Out)>) {
        self.pending.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut pending = mem::take(&mut self.pending).into_iter().peekable();
        while let Some(key) = pending.peek().map(|((key, _), _)| key.clone()) {
            let changes = std::iter::from_fn(|| pending.next_if(|((next, _), _)| *next == key));
            let mut emit = |row, diff| out.emit((key.clone(), row), diff);
            self.edit(&key, |stream| stream.apply(changes.map(|((_, row), diff)| (row, diff)), &mut emit));
        }
    }

    /// Frees what no change at or after `watermark` can reach. A change reaches one slice back.
    pub(super) fn free(&mut self, watermark: i64, mut announce: impl FnMut(&K, S::Out)) {
        let is_final = |time: i64| is_late(time.saturating_add(1), watermark);
        while let Some((_, key)) = self.due.first().filter(|due| is_final(due.0)).cloned() {
            self.edit(&key, |stream| {
                while stream.due().is_some_and(is_final) {
                    if let Some(freed) = stream.free() {
                        announce(&key, freed);
                    }
                }
            });
        }
    }

    fn edit(&mut self, key: &K, edit: impl FnOnce(&mut S)) {
        let stream = self.streams.entry(key.clone()).or_default();
        let (was_due, old_start) = (stream.due(), stream.start());
        self.bytes -= stream.bytes();
        edit(stream);
        self.bytes += stream.bytes();
        let (due, start) = (stream.due(), stream.start());
        if start != old_start {
            self.starts.extend([old_start.zip(Some(-1)), start.zip(Some(1))].into_iter().flatten());
        }
        if due != was_due {
            was_due.map(|time| self.due.remove(&(time, key.clone())));
            self.due.extend(due.map(|time| (time, key.clone())));
        }
        if due.is_none() {
            self.streams.remove(key);
        }
    }

    pub(super) fn earliest(&self) -> Option<i64> {
        self.starts.live().next().map(|(start, _)| *start)
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes + self.streams.len() * (size_of::<(K, S)>() + size_of::<(i64, K)>())
    }
}

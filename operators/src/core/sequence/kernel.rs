//! Sorts each logical time's changes into their keys' sequences, and frees rows as the watermark passes them.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::mem;

use foldhash::HashMap;

use super::rows::Rows;
use super::stretch::{Entry, Reach};
use crate::Rejection;
use crate::base::event_time::{BEGINNING, END, is_late};
use crate::dataflow::shell::{Kernel, Sink};

/// How many buffers, and how many rows in each, are always worth keeping for the next logical time.
const SCRATCH: usize = 256;

type Changes<R> = Vec<(R, isize)>;

pub(crate) struct Neighbours<K, R> {
    reach: Reach,
    /// Absent when there is no watermark. It must not fall as rows rise.
    event_time: Option<fn(&R) -> i64>,
    watermark: i64,
    keys: HashMap<K, Keyed<R>>,
    /// The distinct rows of all keys.
    held: usize,
    /// The keys that may have rows to free, by their `Keyed::due`.
    due: BTreeSet<(i64, K)>,
    pending: HashMap<K, Changes<R>>,
    late: Changes<((K, R), Rejection)>,
    spare: Vec<Changes<R>>,
    stretch: Vec<Entry<R>>,
}

struct Keyed<R> {
    rows: Rows<R>,
    /// An event time at or before that of every row that the watermark has yet to pass.
    due: Option<i64>,
}

impl<K: Clone + Ord + Hash, R: Clone + Ord> Neighbours<K, R> {
    pub(crate) fn new(reach: Reach, event_time: Option<fn(&R) -> i64>) -> Self {
        Self {
            reach,
            event_time,
            watermark: BEGINNING,
            keys: HashMap::default(),
            held: 0,
            due: BTreeSet::new(),
            pending: HashMap::default(),
            late: Vec::new(),
            spare: Vec::new(),
            stretch: Vec::new(),
        }
    }

    /// Runs `edit` on a key's rows, then files the key under its due time, or frees it if it has no rows.
    fn edit(&mut self, key: &K, edit: impl FnOnce(&mut Keyed<R>, &mut Vec<Entry<R>>)) {
        let keyed = self.keys.entry(key.clone()).or_insert_with(|| Keyed { rows: Rows::new(), due: None });
        let was_due = keyed.due;
        self.held -= keyed.rows.len();
        edit(keyed, &mut self.stretch);
        self.held += keyed.rows.len();
        let due = if keyed.rows.len() > 0 { keyed.due } else { self.keys.remove(key).and(None) };
        if due != was_due {
            was_due.map(|time| self.due.remove(&(time, key.clone())));
            self.due.extend(due.map(|time| (time, key.clone())));
        }
    }

    fn apply(&mut self, key: &K, changes: &mut Changes<R>, out: &mut impl Sink<(K, (R, Option<R>))>) {
        consolidate(changes);
        let Some((first, _)) = changes.first() else { return };
        let (reach, earliest) = (self.reach, self.event_time.map(|event_time| event_time(first)));
        self.edit(key, |keyed, stretch| {
            keyed.due = keyed.due.into_iter().chain(earliest).min();
            keyed.rows.apply(changes.drain(..), reach, stretch, |row, neighbour, diff| {
                out.emit((key.clone(), (row.clone(), neighbour.cloned())), diff);
            });
        });
    }

    fn evict(&mut self) {
        let (Some(event_time), watermark) = (self.event_time, self.watermark) else { return };
        if watermark == END {
            self.keys.clear();
            self.due.clear();
            self.held = 0;
        }
        let keep = self.reach.places();
        while let Some((_, key)) = self.due.first().filter(|due| is_late(due.0, watermark)).cloned() {
            self.edit(&key, |keyed, _| {
                keyed.due = keyed.rows.evict(|row| is_late(event_time(row), watermark), keep).map(event_time);
            });
        }
    }
}

impl<K: Clone + Ord + Hash + 'static, R: Clone + Ord + 'static> Kernel for Neighbours<K, R> {
    type In = (K, R);
    type Out = (K, (R, Option<R>));
    type Side = (Self::In, Rejection);

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    #[inline]
    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((key, row), diff) in changes {
            if self.event_time.is_some_and(|event_time| is_late(event_time(&row), self.watermark)) {
                self.late.push((((key, row), Rejection::Late), diff));
            } else {
                self.pending.entry(key).or_insert_with(|| self.spare.pop().unwrap_or_default()).push((row, diff));
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>) {
        side.emit_all(self.late.drain(..));
        let mut pending = mem::take(&mut self.pending);
        let (touched, mut most) = (pending.len(), 0);
        self.spare.truncate(SCRATCH);
        for (key, mut changes) in pending.drain() {
            let count = changes.len();
            most = most.max(count);
            self.apply(&key, &mut changes, out);
            changes.shrink_to(4 * count + SCRATCH);
            self.spare.push(changes);
        }
        self.watermark = watermark;
        self.evict();

        // One large logical time must not make every later one pay, in memory or in draining the table.
        pending.shrink_to(4 * touched + SCRATCH);
        self.pending = pending;
        self.stretch.shrink_to(4 * most + SCRATCH);
        if self.keys.capacity() > 8 * self.keys.len() + SCRATCH {
            self.keys.shrink_to(2 * self.keys.len());
        }
    }

    fn bytes(&self) -> usize {
        self.held * size_of::<(R, usize)>()
            + self.keys.len() * size_of::<(K, Keyed<R>)>()
            + self.due.len() * size_of::<(i64, K)>()
    }
}

/// Sorts, sums the diffs of equal rows and drops those that come to 0. Unlike differential's, it wraps on overflow.
fn consolidate<R: Ord>(changes: &mut Changes<R>) {
    changes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    changes.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = kept.1.wrapping_add(next.1);
        }
        same
    });
    changes.retain(|change| change.1 != 0);
}

//! Sorts each logical time's changes into their keys' sequences, and frees rows as the watermark passes them.

use std::collections::BTreeSet;
use std::hash::Hash;

use serde::Serialize;

use crate::base::event_time::{BEGINNING, END, is_late};
use crate::dataflow::changes::{Changes, net, release};
use crate::dataflow::keyed::{KeyState, Keyed};
use crate::dataflow::shell::{Kernel, Sink};
use crate::{NetCounts, Rejection};

/// What gives each row of a sequence its result.
pub(crate) trait Scan<R>: 'static {
    type Out: 'static;
    /// What it keeps for a key beside the rows.
    type Memo: 'static;

    /// Applies `changes`, which are sorted and distinct, and emits the results that change.
    fn apply(
        &mut self,
        sequence: &mut Sequence<R, Self::Memo>,
        changes: &mut Changes<R>,
        emit: impl FnMut(&R, Self::Out, isize),
    );

    /// Frees the rows that no change at or above `watermark` can need. Returns an event time that the watermark must
    /// pass before any more can go.
    fn evict(&self, sequence: &mut Sequence<R, Self::Memo>, time: fn(&R) -> i64, watermark: i64) -> Option<i64>;

    /// Whether a change alters the results of earlier rows.
    fn looks_ahead(&self) -> bool {
        false
    }

    fn heap_bytes(&self, _memo: &Self::Memo) -> usize {
        0
    }
}

/// One key's rows.
pub(crate) struct Sequence<R, M> {
    pub(super) rows: NetCounts<R>,
    pub(super) memo: Option<M>,
    /// Where the key is filed in `Filing::due`.
    due: Option<i64>,
}

impl<R, M> Default for Sequence<R, M> {
    fn default() -> Self {
        Self { rows: NetCounts::default(), memo: None, due: None }
    }
}

impl<R: Ord + Clone, M> KeyState for Sequence<R, M> {
    fn entries(&self) -> usize {
        self.rows.len() + usize::from(self.memo.is_some())
    }
}

pub(crate) struct Sequences<K, R, S: Scan<R>> {
    keys: Keyed<K, Sequence<R, S::Memo>, R>,
    filing: Filing<K, R, S>,
    watermark: i64,
    late: Changes<((K, R), Rejection)>,
    /// One key's.
    changes: Changes<R>,
}

/// The scan, and what is known across the keys.
struct Filing<K, R, S> {
    scan: S,
    /// Absent when there is no watermark. It must not fall as rows rise.
    event_time: Option<fn(&R) -> i64>,
    /// The keys that may have rows to free, by the event time that the watermark must pass first.
    due: BTreeSet<(i64, K)>,
    /// The event time of each key's first row, if the scan looks ahead.
    firsts: NetCounts<i64>,
    memo_bytes: usize,
}

impl<K: Clone + Ord, R: Clone + Ord, S: Scan<R>> Filing<K, R, S> {
    /// Runs `edit`, which returns when the key is next due, and files the key again.
    #[inline]
    fn edit(
        &mut self,
        key: &K,
        sequence: &mut Sequence<R, S::Memo>,
        edit: impl FnOnce(&mut S, &mut Sequence<R, S::Memo>) -> Option<i64>,
    ) {
        let held_time = self.event_time.filter(|_| self.scan.looks_ahead());
        let first = |rows: &NetCounts<R>| held_time.and_then(|time| Some(time(rows.first()?.0)));
        let bytes = |scan: &S, memo: &Option<S::Memo>| memo.as_ref().map_or(0, |memo| scan.heap_bytes(memo));
        let old_first = first(&sequence.rows);
        self.memo_bytes -= bytes(&self.scan, &sequence.memo);
        let due = edit(&mut self.scan, sequence).filter(|_| !sequence.rows.is_empty());
        self.memo_bytes += bytes(&self.scan, &sequence.memo);
        if due != sequence.due {
            sequence.due.map(|time| self.due.remove(&(time, key.clone())));
            self.due.extend(due.map(|time| (time, key.clone())));
            sequence.due = due;
        }
        if old_first != first(&sequence.rows) {
            self.firsts.extend([old_first.zip(Some(-1)), first(&sequence.rows).zip(Some(1))].into_iter().flatten());
        }
    }
}

impl<K: Clone + Ord + Hash + Serialize, R: Clone + Ord + Serialize, S: Scan<R>> Sequences<K, R, S> {
    pub(crate) fn new(scan: S, event_time: Option<fn(&R) -> i64>) -> Self {
        let filing = Filing { scan, event_time, due: BTreeSet::new(), firsts: NetCounts::default(), memo_bytes: 0 };
        Self { keys: Keyed::new(), filing, watermark: BEGINNING, late: Vec::new(), changes: Vec::new() }
    }

    fn evict(&mut self) {
        let (Some(time), watermark, filing) = (self.filing.event_time, self.watermark, &mut self.filing) else {
            return;
        };
        if watermark == END {
            (self.keys, filing.due, filing.firsts, filing.memo_bytes) =
                (Keyed::new(), BTreeSet::new(), NetCounts::default(), 0);
        }
        while let Some((_, key)) = filing.due.first().filter(|due| is_late(due.0, watermark)).cloned() {
            self.keys.edit(&key, |own| filing.edit(&key, own, |scan, own| scan.evict(own, time, watermark)));
        }
    }
}

impl<K: Clone + Ord + Hash + Serialize + 'static, R: Clone + Ord + Serialize + 'static, S: Scan<R>> Kernel
    for Sequences<K, R, S>
{
    type In = (K, R);
    type Out = (K, (R, S::Out));
    type Side = (Self::In, Rejection);

    #[inline]
    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((key, row), diff) in changes {
            if self.filing.event_time.is_some_and(|time| is_late(time(&row), self.watermark)) {
                self.late.push((((key, row), Rejection::Late), diff));
            } else {
                self.keys.push(key, row, diff);
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>) {
        side.emit_all(self.late.drain(..));
        let changes = &mut self.changes;
        self.keys.drain(|key, sequence, group| {
            changes.clear();
            changes.extend(group.changes());
            net(changes);
            let earliest = self.filing.event_time.zip(changes.first()).map(|(time, (first, _))| time(first));
            self.filing.edit(key, sequence, |scan, sequence| {
                scan.apply(sequence, changes, |row, result, diff| out.emit((key.clone(), (row.clone(), result)), diff));
                sequence.due.into_iter().chain(earliest).min()
            });
        });
        release(changes);
        self.watermark = watermark;
        self.evict();
    }

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    fn earliest(&self) -> Option<i64> {
        self.filing.firsts.first().map(|(time, _)| *time)
    }

    fn bytes(&self) -> usize {
        self.keys.bytes::<R>() + self.filing.memo_bytes + self.filing.due.len() * size_of::<(i64, K)>()
    }
}

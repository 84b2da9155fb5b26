//! Merges each logical time's panes into their windows, and closes windows as the watermark passes them.

mod series;

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;
use serde::Serialize;
use smallvec::SmallVec;

use super::Windows;
use crate::Window;
use crate::aggregate::Aggregate;
use crate::base::event_time::BEGINNING;
use crate::base::heap::heap_of_all;
use crate::dataflow::changes::SCRATCH;
use crate::dataflow::fold::{Partial, Slot};
use crate::dataflow::shell::{Kernel, Sink};
use series::Series;

/// About how many changes go downstream together. A row in many windows makes far more than the cache holds.
const PART: usize = 1024;

/// A pane's changes, and the starts of the first and the last of its open windows.
struct Pane<S> {
    first: i64,
    last: i64,
    partial: Partial<S>,
}

/// What is kept for one key.
struct Keyed<V, A: Aggregate<V>> {
    series: Series<Slot<V, A>>,
    /// The panes touched in this logical time, as (start of the pane, index into `Panes::touched`).
    touched: SmallVec<[(i64, usize); 1]>,
}

pub(super) struct Panes<K, V, A: Aggregate<V>> {
    folder: Folder<V, A>,
    keys: HashMap<K, Keyed<V, A>>,
    touched_keys: Vec<K>,
    touched: Vec<Pane<A::State>>,
    /// The start of the earliest open window.
    open_from: i64,
    /// Each key, by the end of its earliest window. Absent when no watermark will ever close one.
    due: Option<BTreeMap<i64, Vec<K>>>,
    /// How many keys are listed there. A key stays listed under an end that is no longer its earliest.
    listed: usize,
}

/// Which outputs the caller wants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Emit {
    Results,
    ResultsAndClosed,
    Closed,
}

impl<K: Clone + Ord + Hash, V, A: Aggregate<V>> Panes<K, V, A> {
    pub(super) fn new(windows: Windows, aggregate: A, emit: Emit) -> Self {
        Self {
            folder: Folder {
                windows,
                aggregate,
                live: emit != Emit::Closed,
                bytes: 0,
                fresh: Vec::new(),
                spent: Vec::new(),
            },
            keys: HashMap::default(),
            touched_keys: Vec::new(),
            touched: Vec::new(),
            open_from: BEGINNING,
            due: (emit != Emit::Results).then(BTreeMap::new),
            listed: 0,
        }
    }

    /// Runs `edit` on a key's windows, then files the key under its earliest window, or frees it if it has none.
    fn edit(&mut self, key: K, edit: impl FnOnce(&mut Folder<V, A>, &mut Keyed<V, A>, &[Pane<A::State>], &K)) {
        let Some(keyed) = self.keys.get_mut(&key) else { return };
        let before = self.due.as_ref().and_then(|_| keyed.series.first_start());
        edit(&mut self.folder, keyed, &self.touched, &key);
        if let Some(due) = &mut self.due
            && let Some(start) = keyed.series.first_start().filter(|start| before != Some(*start))
        {
            due.entry(self.folder.windows.starting_at(start).end).or_default().push(key.clone());
            self.listed += 1;
        }
        if keyed.series.is_empty() {
            self.keys.remove(&key);
        }
    }
}

impl<K: Clone + Ord + Hash + Serialize + 'static, V: 'static, A: Aggregate<V>> Kernel for Panes<K, V, A> {
    type In = ((K, i64), Partial<A::State>);
    type Out = (K, (Window, A::Output));
    /// Closed windows.
    type Side = Self::Out;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (((key, start), partial), _) in changes {
            let fresh = || Keyed { series: Series::new(), touched: SmallVec::new() };
            let keyed = self.keys.entry(key.clone()).or_insert_with(fresh);
            if keyed.touched.is_empty() {
                self.touched_keys.push(key);
            }
            keyed.touched.push((start, self.touched.len()));
            let (first, last) = self.folder.windows.starts(start).into_inner();
            self.touched.push(Pane { first: first.max(self.open_from), last, partial });
        }
    }

    fn emit_part(&mut self, out: &mut impl Sink<Self::Out>) -> bool {
        let mut emitted = 0;
        while emitted < PART
            && let Some(key) = self.touched_keys.pop()
        {
            self.edit(key, |folder, keyed, panes, key| {
                folder.apply(keyed, panes, |window, result, diff| {
                    emitted += 1;
                    out.emit((key.clone(), (window, result)), diff);
                });
            });
        }
        !self.touched_keys.is_empty()
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, closed: &mut impl Sink<Self::Side>) {
        while self.emit_part(out) {}
        self.touched.clear();
        self.open_from = self.folder.windows.first_open_start(watermark);
        while let Some(keys) = self
            .due
            .as_mut()
            .and_then(BTreeMap::first_entry)
            .filter(|due| *due.key() <= watermark)
            .map(|due| due.remove())
        {
            self.listed -= keys.len();
            for key in keys {
                self.edit(key, |folder, keyed, _, key| {
                    folder.close(&mut keyed.series, watermark, |window, result| {
                        closed.emit((key.clone(), (window, result)), 1)
                    });
                });
            }
        }
        if let Some(due) = self.due.as_mut().filter(|_| self.listed > 2 * self.keys.len() + SCRATCH) {
            due.clear();
            for (key, start) in self.keys.iter().filter_map(|(key, keyed)| Some((key, keyed.series.first_start()?))) {
                due.entry(self.folder.windows.starting_at(start).end).or_default().push(key.clone());
            }
            self.listed = self.keys.len();
        }
    }

    fn bytes(&self) -> usize {
        self.folder.bytes + self.keys.len() * size_of::<(K, Keyed<V, A>)>() + heap_of_all(self.keys.keys())
    }
}

/// The work on one key's windows.
struct Folder<V, A: Aggregate<V>> {
    windows: Windows,
    aggregate: A,
    /// Whether results are read as they change, or only when they close.
    live: bool,
    bytes: usize,
    /// Windows to add to and remove from a series once the walk over it is done.
    fresh: Vec<(i64, Slot<V, A>)>,
    spent: Vec<i64>,
}

impl<V, A: Aggregate<V>> Folder<V, A> {
    /// Visits each window that holds a touched pane once, in order, and merges all of its panes before reading it.
    fn apply(
        &mut self,
        keyed: &mut Keyed<V, A>,
        panes: &[Pane<A::State>],
        mut emit: impl FnMut(Window, A::Output, isize),
    ) {
        let Self { windows, aggregate, live, bytes, fresh, spent } = self;
        keyed.touched.sort_unstable();
        // Both ends of a pane's run of windows rise with the pane, so runs that overlap are neighbours.
        for mut run in keyed.touched.chunk_by(|a, b| panes[b.1].first <= panes[a.1].last) {
            let mut start = panes[run[0].1].first;
            let mut existing = keyed.series.iter_from(start).peekable();
            while !run.is_empty() {
                let slot = match existing.next_if(|(found, _)| *found == start) {
                    Some((_, slot)) => {
                        *bytes -= slot.bytes(aggregate);
                        slot
                    }
                    None => &mut fresh.push_mut((start, Slot::new(aggregate))).1,
                };
                for pane in run.iter().map(|touched| &panes[touched.1]).take_while(|pane| pane.first <= start) {
                    slot.merge(aggregate, &pane.partial);
                }
                slot.settle(aggregate);
                if *live {
                    let window = windows.starting_at(start);
                    slot.refresh(aggregate, &window.into(), |result, diff| emit(window, result, diff));
                }
                if slot.is_zero(aggregate) {
                    spent.push(start);
                } else {
                    *bytes += slot.bytes(aggregate);
                }
                run = &run[run.iter().take_while(|touched| panes[touched.1].last == start).count()..];
                start = windows.next_start(start);
            }
        }
        keyed.touched.clear();
        keyed.series.expect(fresh.len());
        fresh.drain(..).for_each(|(start, slot)| keyed.series.insert(start, slot));
        spent.drain(..).for_each(|start| drop(keyed.series.remove(start)));
    }

    fn close(&mut self, series: &mut Series<Slot<V, A>>, watermark: i64, mut emit: impl FnMut(Window, A::Output)) {
        while let Some(window) = series.first_start().map(|start| self.windows.starting_at(start))
            && window.end <= watermark
            && let Some(slot) = series.remove(window.start)
        {
            self.bytes -= slot.bytes(&self.aggregate);
            if let Some(result) = slot.close(&self.aggregate, &window.into()) {
                emit(window, result);
            }
        }
    }
}

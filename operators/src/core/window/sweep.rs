//! Overlapping windows that are read only when they close.
//!
//! A state is kept for each pane, not for each window, so a row is held once however many windows it is in. As a key's
//! windows close, one running total slides over its panes.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::marker::PhantomData;

use foldhash::HashMap;
use serde::Serialize;

use super::Windows;
use crate::Window;
use crate::aggregate::Aggregate;
use crate::base::event_time::BEGINNING;
use crate::base::heap::heap_of_all;
use crate::dataflow::fold::Partial;
use crate::dataflow::shell::{Kernel, Sink};

pub(super) struct Sweep<K, V, A: Aggregate<V>> {
    windows: Windows,
    aggregate: A,
    keys: HashMap<K, Keyed<V, A>>,
    /// Each key, by the start of its next window to close.
    due: BTreeSet<(i64, K)>,
    /// The start of the earliest open window.
    open_from: i64,
    bytes: usize,
}

/// What is kept for one key.
struct Keyed<V, A: Aggregate<V>> {
    /// The panes that are in an open window and are not zero, by their starts.
    panes: BTreeMap<i64, Partial<A::State>>,
    /// The total of the panes that start before `until`, which is the end of the last window to close.
    running: Option<Partial<A::State>>,
    until: i64,
    /// Where the key is filed in `Sweep::due`.
    due: Option<i64>,
    /// What the panes hold.
    pane_bytes: usize,
    values: PhantomData<V>,
}

impl<K: Clone + Ord + Hash, V, A: Aggregate<V>> Sweep<K, V, A> {
    pub(super) fn new(windows: Windows, aggregate: A) -> Self {
        Self { windows, aggregate, keys: HashMap::default(), due: BTreeSet::new(), open_from: BEGINNING, bytes: 0 }
    }

    /// Runs `edit` on a key's panes, then files the key under its next window, or frees it if it has none.
    fn edit(&mut self, key: K, edit: impl FnOnce(&mut Keyed<V, A>, &Windows, &A)) {
        let keyed = self.keys.entry(key.clone()).or_insert_with(Keyed::new);
        self.bytes -= keyed.bytes(&self.aggregate);
        edit(keyed, &self.windows, &self.aggregate);
        let next = keyed.next_window(&self.windows, self.open_from);
        if next != keyed.due {
            keyed.due.map(|start| self.due.remove(&(start, key.clone())));
            self.due.extend(next.map(|start| (start, key.clone())));
            keyed.due = next;
        }
        match next {
            Some(_) => self.bytes += keyed.bytes(&self.aggregate),
            None => drop(self.keys.remove(&key)),
        }
    }
}

impl<K: Clone + Ord + Hash + Serialize + 'static, V: 'static, A: Aggregate<V>> Kernel for Sweep<K, V, A> {
    type In = ((K, i64), Partial<A::State>);
    /// Nothing is emitted here: open windows have no results.
    type Out = (K, (Window, A::Output));
    /// Closed windows.
    type Side = Self::Out;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (((key, start), partial), _) in changes {
            self.edit(key, |keyed, _, aggregate| keyed.merge(aggregate, start, &partial));
        }
    }

    fn commit(&mut self, watermark: i64, _: &mut impl Sink<Self::Out>, closed: &mut impl Sink<Self::Side>) {
        let open_from = self.windows.first_open_start(watermark);
        self.open_from = open_from;
        while let Some((start, key)) = self.due.first().filter(|due| due.0 < open_from).cloned() {
            self.edit(key.clone(), |keyed, windows, aggregate| {
                let mut next = Some(start);
                while let Some(start) = next.filter(|&start| start < open_from) {
                    let (window, following) = (windows.starting_at(start), windows.next_start(start));
                    if let Some(result) = keyed.read(aggregate, window) {
                        closed.emit((key.clone(), (window, result)), 1);
                    }
                    keyed.drop_before(aggregate, following);
                    next = keyed.next_window(windows, following);
                }
            });
        }
    }

    fn bytes(&self) -> usize {
        self.bytes + self.keys.len() * size_of::<(K, Keyed<V, A>)>() + heap_of_all(self.keys.keys())
    }
}

impl<V, A: Aggregate<V>> Keyed<V, A> {
    fn new() -> Self {
        Self { panes: BTreeMap::new(), running: None, until: BEGINNING, due: None, pane_bytes: 0, values: PhantomData }
    }

    /// The start of the first window from `from` on that holds a pane.
    fn next_window(&self, windows: &Windows, from: i64) -> Option<i64> {
        self.panes.keys().next().map(|&pane| from.max(*windows.starts(pane).start()))
    }

    /// Adds changes to the pane that begins at `start`.
    fn merge(&mut self, aggregate: &A, start: i64, changes: &Partial<A::State>) {
        let pane = self.panes.entry(start).and_modify(|pane| self.pane_bytes -= pane.heap_bytes(aggregate));
        let pane = pane.or_insert_with(|| Partial::new(aggregate));
        pane.merge(aggregate, changes);
        pane.settle(aggregate);
        if pane.is_zero(aggregate) {
            self.panes.remove(&start);
        } else {
            self.pane_bytes += pane.heap_bytes(aggregate);
        }
        if start < self.until {
            self.running.get_or_insert_with(|| Partial::new(aggregate)).merge(aggregate, changes);
        }
    }

    /// The result of the next window to close, before which no pane starts.
    fn read(&mut self, aggregate: &A, window: Window) -> Option<A::Output> {
        let running = self.running.get_or_insert_with(|| Partial::new(aggregate));
        self.panes.range(self.until..window.end).for_each(|(_, pane)| running.merge(aggregate, pane));
        self.until = window.end;
        running.settle(aggregate);
        running.read(aggregate, &window.into())
    }

    /// Frees the panes before `start`, which are all in the running total.
    fn drop_before(&mut self, aggregate: &A, start: i64) {
        let gone = self.panes.range(..start).map(|(_, pane)| pane);
        if gone.clone().next().is_none() {
            return;
        }
        let rest = self.panes.range(start..self.until).map(|(_, pane)| pane);
        match &mut self.running {
            Some(running) if rest.clone().next().is_some() => running.unmerge(aggregate, gone, rest),
            running => *running = None,
        }
        while let Some(pane) = self.panes.first_entry().filter(|pane| *pane.key() < start) {
            self.pane_bytes -= pane.remove().heap_bytes(aggregate);
        }
    }

    fn bytes(&self, aggregate: &A) -> usize {
        let running = self.running.as_ref().map_or(0, |running| running.heap_bytes(aggregate));
        running + self.pane_bytes + self.panes.len() * size_of::<(i64, Partial<A::State>)>()
    }
}

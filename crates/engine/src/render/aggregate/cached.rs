//! An aggregate whose states and results a checkpoint has.

use std::mem;
use std::sync::Arc;

use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_operators::{ToCollection, Windows};
use recant_plan::operators::Aggregate;
use recant_plan::{Cell, Row, Rows};
use timely::dataflow::operators::ToStream;

use super::combine::Partials;
use super::keys::Keys;
use super::measures::Measures;
use super::part::{Accumulator, Merge, State};
use crate::checkpoint::{Cache, Checkpoint, Step, Writer, hash_of};
use crate::edge::{Changes, Chunks, Level, worker_of_key};
use crate::render::pile::Pile;

/// A message has the states of so many keys.
const MOST_KEYS: usize = 1024;

/// A key, its pane, its net number of rows, whether its states are for a result that is read once, and those.
type Entry<States> = (Row, i64, isize, bool, States);

pub struct Cached<'s> {
    cache: Cache<'s>,
    /// Its index in the cover.
    index: usize,
    measures: Measures,
    /// Those that it would have if its result were read once, unless these are they.
    read_once: Option<Measures>,
}

impl<'s> Cached<'s> {
    pub fn new(cache: Cache<'s>, index: usize, measures: Measures, read_once: Option<Measures>) -> Self {
        Self { cache, index, measures, read_once }
    }

    /// What the operator is to merge. Where nobody sees a result before the `end`, the states wait here and not there.
    pub fn states(
        &self,
        partials: Changes<'s, Partials>,
        aggregate: &Aggregate,
        end: &Level<'s>,
    ) -> Changes<'s, Partials> {
        let (shelf, is_read_once) = (Checkpoint::shelves_of(self.index)[0], self.read_once.is_none());
        let accumulators = self.measures.accumulators().into_iter().map(|(accumulator, _)| accumulator).collect();
        let worker = partials.scope().index();
        let kernel =
            Gather { keys: Keys::default(), accumulators, writer: self.cache.writer(shelf), is_read_once, worker };
        let shell = Shell::new("Gather", partials.clone()).watermark(if is_read_once { end } else { &self.cache.seal });
        let (gathered, _) = shell.routed(|partials| partials.worker as u64, kernel);
        let Some(read_once) = self.read_once.clone() else { return gathered };
        if !self.cache.is_read() {
            return partials.concat(gathered);
        }
        let windows = aggregate.windowing.as_ref().and_then(|it| Some((it.fixed()?.clone(), it.length)));
        let hashes = partials.clone().flat_map(move |Partials { keys, panes, .. }| {
            let of_key = |((key, _), &pane)| neighbours(pane, windows.as_ref()).map(move |pane| hash_of(key, pane));
            Vec::from_iter(keys.iter().zip(&panes).flat_map(of_key))
        });
        let (measures, workers) = (self.measures.clone(), partials.scope().peers());
        let stored =
            self.cache.fetch::<Entry<Vec<State>>>(shelf, hashes).map(move |(key, pane, rows, is_read_once, states)| {
                let (mut keys, states) =
                    (Rows::default(), if is_read_once { measures.adopt(&read_once, &states) } else { states });
                keys.push(key.as_ref(), rows);
                Partials { worker: worker_of_key(key.as_ref(), workers), keys, panes: vec![pane], states }
            });
        self.cache.delayed(partials, Step::Aggregate).concatenate([stored, gathered])
    }

    /// The operator's output, from the `chunks` that it has made.
    pub fn results(&self, chunks: Chunks<'s>) -> Chunks<'s> {
        let fresh = if self.cache.is_read() { self.cache.only_at(chunks, Step::Aggregate) } else { chunks };
        let kernel = Keep(Pile::default(), self.cache.writer(Checkpoint::shelves_of(self.index)[1]));
        let (kept, _) = Shell::new("Keep", fresh.clone()).watermark(&self.cache.seal).in_place(kernel);
        let (scope, checkpoint, index) = (fresh.scope(), Arc::clone(&self.cache.checkpoint), self.index);
        let own = (scope.index()..checkpoint.results[index].len()).step_by(scope.peers());
        fresh.concatenate([
            own.map(move |at| checkpoint.results[index][at].clone()).to_stream(scope).to_collection(),
            kept,
        ])
    }
}

/// The starts of the panes that share a window with this one, among `windows` of some length.
fn neighbours(pane: i64, windows: Option<&(Windows, i64)>) -> impl Iterator<Item = i64> {
    let overlapping = windows.filter(|(windows, _)| windows.overlap() > 1);
    let others = overlapping.into_iter().flat_map(move |(windows, length)| {
        let (first, last) =
            (pane.saturating_sub(*length - 1).max(*windows.times().start()), pane.saturating_add(*length - 1));
        let panes = std::iter::successors(windows.pane(first).ok(), |before| windows.pane(before.end).ok());
        panes.map(|pane| pane.start).skip_while(move |&start| start < first).take_while(move |&start| start <= last)
    });
    others.chain([pane])
}

/// Merges the states of each key and pane, and puts them on their shelf when its watermark rises.
struct Gather {
    /// Each is a pane and then a key.
    keys: Keys,
    accumulators: Vec<Box<dyn Accumulator>>,
    writer: Writer,
    /// If so, it also emits them then.
    is_read_once: bool,
    worker: usize,
}

impl Kernel for Gather {
    type In = Partials;
    type Out = Partials;
    type Side = ();

    fn absorb(&mut self, partials: impl Iterator<Item = (Partials, isize)>) {
        for (Partials { keys, panes, states, .. }, _) in partials {
            let mut placed = Rows::with_capacity(keys.len(), keys.bytes() + 16 * keys.len());
            for ((key, rows), &pane) in keys.iter().zip(&panes) {
                placed.push_cell(&Cell::from(pane));
                placed.push(key, rows);
            }
            let (groups, width) = (self.keys.count(&placed), self.accumulators.len());
            let merges = Merge::in_turn(&groups);
            for (index, accumulator) in self.accumulators.iter_mut().enumerate() {
                accumulator.resize(self.keys.entries().len());
                accumulator.merge(&merges, &states[index..], width);
                accumulator.settle(&groups);
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Partials>, _: &mut impl Sink<()>) {
        if watermark < i64::MAX {
            return;
        }
        let entries = mem::take(&mut self.keys).into_entries();
        for (first, entries) in (0..).step_by(MOST_KEYS).zip(entries.chunks(MOST_KEYS)) {
            let mut all =
                Partials { worker: self.worker, keys: Rows::default(), panes: Vec::new(), states: Vec::new() };
            for (group, (placed, rows)) in (first..).zip(entries) {
                let Some((pane, key)) = placed.as_ref().split_first() else { continue };
                let (pane, start) = (pane.integer().unwrap_or(0), all.states.len());
                all.states.extend(self.accumulators.iter_mut().map(|accumulator| accumulator.take(group)));
                let entry: Entry<&[State]> = (key.to_row(), pane, *rows, self.is_read_once, &all.states[start..]);
                self.writer.push(hash_of(key, pane), &entry);
                all.keys.push(key, *rows);
                all.panes.push(pane);
            }
            out.emit_all(self.is_read_once.then_some((all, 1)));
        }
        self.accumulators.clear();
        self.writer.flush();
    }

    fn bytes(&self) -> usize {
        self.keys.bytes() + self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum::<usize>()
    }
}

/// Nets the changes to the result, and puts them on their shelf. Its output only makes a commit wait for it.
struct Keep(Pile, Writer);

impl Kernel for Keep {
    type In = Rows;
    type Out = Rows;
    type Side = ();

    fn absorb(&mut self, chunks: impl Iterator<Item = (Rows, isize)>) {
        chunks.for_each(|(rows, _)| self.0.add(rows));
    }

    fn commit(&mut self, seal: i64, _: &mut impl Sink<Rows>, _: &mut impl Sink<()>) {
        if seal == i64::MAX {
            mem::take(&mut self.0).into_chunks().iter().for_each(|chunk| self.1.push(0, chunk));
            self.1.flush();
        }
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

//! What a dataflow is built from.

use std::hash::Hash;
use std::sync::Arc;

use differential_dataflow::{AsCollection, VecCollection};
use recant_operators::{Lateness, Timed, TimedRows, Watermark};
use timely::dataflow::Scope;

use super::Input;
use super::drains::Drains;
use super::input::{ChunkFeeder, Feeder, Handle, Queue};
use super::shared::Shared;

type Row<K, V> = (K, (i64, V));

/// Makes the inputs and outputs of a [`Runner`](super::Runner)'s dataflow.
pub struct Flow<'s> {
    scope: Scope<'s, u64>,
    pub(super) shared: Arc<Shared>,
    ports: usize,
    pub(super) feeders: Vec<Box<dyn Feeder>>,
    pub(super) end: Handle<i64>,
    end_levels: VecCollection<'s, u64, i64>,
    pub(super) drains: Drains,
}

impl<'s> Flow<'s> {
    pub(super) fn new(scope: Scope<'s, u64>, shared: Arc<Shared>) -> Self {
        let (mut end, drains) = (Handle::new(), Drains::default());
        let end_levels = end.to_stream(scope).as_collection();
        // So a commit waits until every worker has fed its inputs, even where no output depends on them.
        drains.add(end_levels.clone(), Vec::clear);
        Self { scope, shared, ports: 0, feeders: Vec::new(), end, end_levels, drains }
    }

    /// timely's own scope, for whatever else the dataflow needs.
    pub fn scope(&self) -> Scope<'s, u64> {
        self.scope
    }

    /// The logical time of this run's first commit. It is 0 unless the run goes on from a store.
    pub fn first_time(&self) -> u64 {
        self.shared.resumed_at.unwrap_or(0)
    }

    /// A new input, and the collection that it fills.
    pub fn input<D: Clone + Send + 'static>(&mut self) -> (Input<D>, VecCollection<'s, u64, D>) {
        let (mut handle, queue) = (Handle::new(), self.port::<Queue<D>>());
        if self.scope.index().is_multiple_of(self.shared.workers) {
            let (queue, workers) = (queue.clone(), self.shared.workers);
            self.shared.on_hand_over(move || queue.hand_over(workers));
        }
        let rows = handle.to_stream(self.scope).as_collection();
        let input = Input(Arc::clone(&queue));
        self.feeders.push(Box::new(ChunkFeeder { queue, handle }));
        (input, rows)
    }

    /// A new input of rows (key, (event time, value)), under a watermark that follows them and that
    /// [`Runner::finish`](super::Runner::finish) raises to the end.
    pub fn timed_input<K: Clone + Hash + Send + 'static, V: Clone + Hash + Send + 'static>(
        &mut self,
        lateness: &Lateness,
    ) -> (Input<Row<K, V>>, Timed<'s, u64, K, V>) {
        let (input, rows) = self.input();
        (input, rows.timed(lateness.clone()).ended_by(self.end_of_input()))
    }

    /// A watermark that stays at the beginning until [`Runner::finish`](super::Runner::finish) raises it to the end.
    ///
    /// Use it alone, or with another: `rows.watermark(lateness).max(flow.end_of_input())`.
    pub fn end_of_input(&mut self) -> Watermark<'s, u64> {
        Watermark::from_levels_on_each_worker(self.end_levels.clone())
    }

    pub(super) fn port<P: Default + Send + Sync + 'static>(&mut self) -> Arc<P> {
        self.ports += 1;
        self.shared.port(self.ports - 1)
    }
}

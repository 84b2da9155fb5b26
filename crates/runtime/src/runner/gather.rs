//! From the workers to the caller's side, one whole logical time after another.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex};

use differential_dataflow::{AsCollection, ExchangeData, VecCollection};
use timely::dataflow::operators::Exchange;

use super::Flow;
use super::drains::Updates;
use super::shared::{Publish, lock};

/// The caller's side of an output.
pub(super) trait Reader<D>: Default + Send + 'static {
    /// Takes all the changes of some logical times, of which `last` is the latest. Those before `first` are a replay's.
    fn take(&mut self, updates: Updates<D>, first: u64, last: u64);

    /// The runner has gone.
    fn close(&mut self) {}
}

/// Holds changes back until their logical time is committed. They can come sooner: from `delay`, after a `feed`, or from
/// a process that has started on the next time.
struct Port<D, R> {
    arrived: Mutex<Updates<D>>,
    ahead: Mutex<BTreeMap<u64, Updates<D>>>,
    reader: Arc<Mutex<R>>,
}

impl<D, R: Default> Default for Port<D, R> {
    fn default() -> Self {
        Self { arrived: Mutex::default(), ahead: Mutex::default(), reader: Arc::default() }
    }
}

impl<D: Send, R: Reader<D>> Publish for Port<D, R> {
    fn publish(&self, first: u64, last: u64) {
        let (mut updates, mut ahead) = (mem::take(&mut *lock(&self.arrived)), lock(&self.ahead));
        for update in updates.extract_if(.., |update| update.1 > last) {
            ahead.entry(update.1).or_default().push(update);
        }
        updates.extend(ahead.extract_if(..=last, |_, _| true).flat_map(|(_, updates)| updates));
        lock(&self.reader).take(updates, first, last);
    }

    fn close(&self) {
        lock(&self.reader).close();
    }
}

impl<'s> Flow<'s> {
    /// Sends each row to the reader in its `process`.
    pub(super) fn gather<D: ExchangeData, R: Reader<D>>(
        &mut self,
        mut rows: VecCollection<'s, u64, D>,
        process: impl Fn(&D) -> usize + 'static,
    ) -> Arc<Mutex<R>> {
        let (port, workers) = (self.port::<Port<D, R>>(), self.shared.workers);
        let (processes, seat) = (rows.scope().peers() / workers, rows.scope().index() % workers);
        if processes > 1 {
            let route = move |update: &(D, u64, isize)| (process(&update.0) % processes * workers + seat) as u64;
            rows = rows.inner.exchange(route).as_collection();
        }
        if seat == 0 {
            self.shared.add_output(port.clone());
        }
        let reader = port.reader.clone();
        self.drains.add(rows, move |updates| lock(&port.arrived).append(updates));
        reader
    }
}

//! How much state the operators hold.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use differential_dataflow::logging::{DifferentialEvent, DifferentialEventBuilder, MergeEvent};
use timely::WorkerConfig;
use timely::worker::Worker;

const CONFIG_KEY: &str = "recant/state_meter";
/// Differential tells how many changes it has arranged, and not their size. This suits a short key and a short value.
const ARRANGED_BYTES: usize = 96;

/// An estimate of the bytes that this library's operators keep, over all the workers of a process.
///
/// What keys and values point to is judged by a sample.
#[derive(Clone, Debug, Default)]
pub struct StateMeter(Arc<Totals>);

#[derive(Debug, Default)]
struct Totals {
    now: AtomicUsize,
    peak: AtomicUsize,
    by_name: Mutex<BTreeMap<&'static str, Arc<AtomicUsize>>>,
}

impl StateMeter {
    /// Has the workers that start with `config` report to this meter.
    pub fn install(&self, config: &mut WorkerConfig) {
        config.set(CONFIG_KEY.to_owned(), self.clone());
    }

    /// Also counts the arrangements that this `worker` builds from now on, as for `iterate` and indexed joins. It takes
    /// the place of any other logger of differential's.
    pub fn watch_arrangements(worker: &Worker) {
        let (mut share, mut changes) = (Share::new(worker.config(), "Arrange"), 0_usize);
        let Some(mut register) = worker.log_register() else { return };
        register.insert::<DifferentialEventBuilder, _>("differential/arrange", move |_, events| {
            for (_, event) in events.iter().flatten() {
                changes = match *event {
                    DifferentialEvent::Batch(ref batch) => changes + batch.length,
                    DifferentialEvent::Drop(ref batch) => changes.saturating_sub(batch.length),
                    DifferentialEvent::Merge(MergeEvent { length1, length2, complete: Some(merged), .. }) => {
                        (changes + merged).saturating_sub(length1 + length2)
                    }
                    _ => changes,
                };
            }
            share.report(changes * ARRANGED_BYTES);
        });
    }

    /// The bytes held after the latest logical time.
    pub fn bytes(&self) -> usize {
        self.0.now.load(Relaxed)
    }

    /// The most bytes held after any logical time.
    pub fn peak_bytes(&self) -> usize {
        self.0.peak.load(Relaxed)
    }

    /// The name of the kind of operator that holds the most, and its bytes.
    pub fn largest(&self) -> Option<(&'static str, usize)> {
        self.by_name().iter().map(|(&name, bytes)| (name, bytes.load(Relaxed))).max_by_key(|&(_, bytes)| bytes)
    }

    fn by_name(&self) -> MutexGuard<'_, BTreeMap<&'static str, Arc<AtomicUsize>>> {
        self.0.by_name.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One operator's share of the meter, if one is installed.
pub(super) struct Share {
    /// With the total of the operators that have its name.
    meter: Option<(StateMeter, Arc<AtomicUsize>)>,
    bytes: usize,
}

impl Share {
    pub(super) fn new(config: &WorkerConfig, name: &'static str) -> Self {
        let named = |meter: &StateMeter| (meter.clone(), meter.by_name().entry(name).or_default().clone());
        Self { meter: config.get(CONFIG_KEY).map(named), bytes: 0 }
    }

    pub(super) fn report(&mut self, bytes: usize) {
        let growth = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        if let Some((StateMeter(totals), named)) = self.meter.as_ref().filter(|_| growth != 0) {
            named.fetch_add(growth, Relaxed);
            totals.peak.fetch_max(totals.now.fetch_add(growth, Relaxed).wrapping_add(growth), Relaxed);
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.report(0);
    }
}

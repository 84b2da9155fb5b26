//! How much state the operators hold.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use timely::WorkerConfig;

const CONFIG_KEY: &str = "recant/state_meter";

/// An estimate of the bytes that this library's operators keep, over all the workers of a process.
///
/// It leaves out differential's own arrangements, and so joins of indexed collections, and what values point to.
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

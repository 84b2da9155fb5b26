//! How much state the operators hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use timely::WorkerConfig;

const CONFIG_KEY: &str = "recant/state_meter";

/// An estimate of the bytes that this library's operators keep, over all the workers of a process.
///
/// It leaves out differential's own arrangements, and so joins of indexed collections, and what keys and values point to.
#[derive(Clone, Debug, Default)]
pub struct StateMeter(Arc<Totals>);

#[derive(Debug, Default)]
struct Totals {
    now: AtomicUsize,
    peak: AtomicUsize,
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
}

/// One operator's share of the meter, if one is installed.
pub(super) struct Share {
    meter: Option<StateMeter>,
    bytes: usize,
}

impl Share {
    pub(super) fn new(config: &WorkerConfig) -> Self {
        Self { meter: config.get::<StateMeter>(CONFIG_KEY).cloned(), bytes: 0 }
    }

    pub(super) fn report(&mut self, bytes: usize) {
        let growth = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        if let Some(StateMeter(totals)) = self.meter.as_ref().filter(|_| growth != 0) {
            totals.peak.fetch_max(totals.now.fetch_add(growth, Relaxed).wrapping_add(growth), Relaxed);
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.report(0);
    }
}

//! What a run tells whoever watches it.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use recant_plan::Error;

pub trait Console: Send + Sync {
    fn note(&self, note: &str);

    /// A pipe has no size.
    fn begin_progress(&self, total_bytes: Option<u64>);

    fn show_progress(&self, bytes: u64, rows: u64);

    fn end_progress(&self);

    /// Calls `write`, which may print the output on the same screen.
    fn aside(&self, write: &mut dyn FnMut());

    fn show_stats(&self, stats: &Stats);

    /// Ends the process at once, for a failure that cannot wait until the workers are done. It is as safe as a kill.
    fn abort(&self, failure: &Error) -> !;
}

pub struct Stats {
    pub began: Instant,
    pub rows: u64,
    pub late_rows: u64,
    pub peak_bytes: usize,
    /// In nanoseconds, from the end of a logical time's input to the end of its output.
    latencies: Histogram<u64>,
}

impl Stats {
    pub(crate) fn start() -> Self {
        let latencies = Histogram::new_with_max(u64::MAX, 2).expect("these bounds are valid");
        Self { began: Instant::now(), rows: 0, late_rows: 0, peak_bytes: 0, latencies }
    }

    pub(crate) fn count_time(&mut self, latency: Duration) {
        self.latencies.saturating_record(latency.as_nanos() as u64);
    }

    pub fn logical_times(&self) -> u64 {
        self.latencies.len()
    }

    pub fn latency(&self, quantile: f64) -> Duration {
        Duration::from_nanos(self.latencies.value_at_quantile(quantile))
    }
}

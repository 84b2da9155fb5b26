//! The figures of `--stats`.

use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use indicatif::HumanBytes;

pub struct Stats {
    began: Instant,
    rows: u64,
    /// In nanoseconds, from the end of a logical time's input to the end of its output.
    latencies: Histogram<u64>,
}

impl Stats {
    pub fn start() -> Self {
        let latencies = Histogram::new_with_max(u64::MAX, 2).expect("these bounds are valid");
        Self { began: Instant::now(), rows: 0, latencies }
    }

    pub fn count_rows(&mut self, rows: usize) {
        self.rows += rows as u64;
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn count_time(&mut self, latency: Duration) {
        self.latencies.saturating_record(latency.as_nanos() as u64);
    }

    pub fn report(&self, late: u64, peak_bytes: usize) -> String {
        let elapsed = self.began.elapsed();
        let latency = |q| Duration::from_nanos(self.latencies.value_at_quantile(q));
        let lines = [
            format!("rows           {}", self.rows),
            format!("late rows      {late}"),
            format!("rate           {:.0} rows/s over {elapsed:.2?}", self.rows as f64 / elapsed.as_secs_f64()),
            format!("logical times  {}", self.latencies.len()),
            format!("latency        p50 {:.2?}, p95 {:.2?}, p99 {:.2?}", latency(0.5), latency(0.95), latency(0.99)),
            format!("peak state     {}", HumanBytes(peak_bytes as u64)),
        ];
        lines.join("\n")
    }
}

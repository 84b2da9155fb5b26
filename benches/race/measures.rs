//! What the tables read from a lap.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::Result;
use crate::lap::Lap;
use crate::report::{self, Measure, Target};
use crate::rounds::median;

pub const RATE: Measure<Lap> = Measure { unit: "M changes/s", read: |lap| lap.changes_in as f64 / lap.seconds() / 1e6 };
pub const CORRECTION: Measure<Lap> =
    Measure { unit: "µs", read: |lap| median(lap.corrections.iter().map(Duration::as_secs_f64)) * 1e6 };

pub fn latency_heading() {
    let columns = ["Job", "p50", "p95", "p99", "Target, p99", "Verdict"];
    report::heading("A logical time of 10,000 changes (ms)", &columns);
}

/// All rounds go into one histogram, because one round has too few logical times for a p99.
pub fn latency_row(job: &str, laps: &[Lap], target: Target) -> Result<()> {
    let milliseconds = quantiles_in_ms(laps.iter().flat_map(|lap| &lap.batches), [0.5, 0.95, 0.99])?;
    let ([p50, p95, p99], [target, verdict]) = (milliseconds.map(report::figure), target.judge(milliseconds[2], " ms"));
    report::row(&[job, &p50, &p95, &p99, &target, &verdict]);
    Ok(())
}

pub fn quantiles_in_ms<'a, const N: usize>(
    times: impl IntoIterator<Item = &'a Duration>,
    quantiles: [f64; N],
) -> Result<[f64; N]> {
    let mut nanoseconds = Histogram::<u64>::new(3)?;
    for time in times {
        nanoseconds.record(time.as_nanos().try_into()?)?;
    }
    Ok(quantiles.map(|quantile| nanoseconds.value_at_quantile(quantile) as f64 / 1e6))
}

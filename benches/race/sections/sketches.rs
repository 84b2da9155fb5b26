//! Sum, p99 and HyperLogLog together: how long a logical time takes, and how large a window grows.

use ::recant::prelude::*;

use crate::checksum::agreed;
use crate::contestants::recant;
use crate::driver::drive;
use crate::load::{Load, SIZE};
use crate::measures::{latency_heading, latency_row};
use crate::report::{self, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const P99_MILLISECONDS: Target = Target::Under(15.0);
const MEGABYTES: Target = Target::Under(1.0);

pub fn run(options: &Options) -> Result<()> {
    report::line(format_args!("## Sum, p99 and HyperLogLog together, over {} changes\n", options.changes));
    let (job, load) = ("all three", Load::values_and_users(options.changes));
    let [one, two] = interleave(options.rounds, [1, 2], |&workers| drive(recant::all_three, &load, workers))?;
    let from_scratch = drive(recant::all_three, &load.remaining_rows(), 1)?;
    report::agreement(job, agreed(job, one.iter().chain(&two).chain([&from_scratch]).map(|lap| lap.result))?);
    latency_heading();
    latency_row("1 worker", &one, P99_MILLISECONDS)?;
    latency_row("2 workers", &two, P99_MILLISECONDS)?;

    let values = 5 * options.changes as i64;
    let megabytes = window_bytes(values)? as f64 / 1e6;
    let [target, verdict] = MEGABYTES.judge(megabytes, " MB");
    report::heading("State for one key and window", &["Distinct values", "MB", "Target", "Verdict"]);
    report::row(&[&values.to_string(), &report::figure(megabytes), &target, &verdict]);
    Ok(())
}

/// By the operators' own meter, which counts what their states have allocated.
fn window_bytes(values: i64) -> Result<usize> {
    let (spec, aggregate) = (Tumbling::new(SIZE)?, (Sum, Quantiles::new([0.99])?, Distinct::default()));
    let (mut run, input) = Runner::with_workers(1).build(move |flow| {
        let (input, rows) = flow.input::<((), (i64, i64))>();
        flow.output(rows.window(spec, aggregate.clone()).results);
        input
    })?;
    for first in (0..values).step_by(10_000) {
        input.insert_all((first..values.min(first + 10_000)).map(|value| ((), (0, value))));
        run.commit()?;
    }
    Ok(run.state().bytes())
}

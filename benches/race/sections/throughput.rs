//! Recant against stock differential, and against itself, on the standard workload.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::checksum::agreed;
use crate::contestants::bare::{self, Loop};
use crate::contestants::{recant, stock};
use crate::driver::{Dataflow, Lap, drive};
use crate::load::{Load, SLIDE};
use crate::report::{self, Comparison, Measure, Target};
use crate::rounds::{interleave, median};
use crate::{Options, Result};

struct Job {
    name: &'static str,
    load: fn(usize) -> Load,
    recant: Dataflow,
    stock: Dataflow,
    bare: Option<Loop>,
    against_stock: Target,
    two_workers_against_one: Target,
}

const JOBS: &[Job] = &[
    Job {
        name: "sum",
        load: Load::standard,
        recant: recant::sum::<SLIDE>,
        stock: stock::sum::<SLIDE>,
        bare: None,
        against_stock: Target::AtLeast(3.0),
        two_workers_against_one: Target::None,
    },
    Job {
        name: "p99",
        load: Load::standard,
        recant: recant::p99,
        stock: stock::p99,
        bare: Some(bare::p99),
        against_stock: Target::AtLeast(3.0),
        two_workers_against_one: Target::AtLeast(1.3),
    },
    Job {
        name: "p99 with 90% on one key",
        load: Load::skewed,
        recant: recant::p99,
        stock: stock::p99,
        bare: None,
        against_stock: Target::None,
        two_workers_against_one: Target::None,
    },
    Job {
        name: "distinct",
        load: Load::users,
        recant: recant::distinct,
        stock: stock::distinct,
        bare: None,
        against_stock: Target::AtLeast(2.0),
        two_workers_against_one: Target::None,
    },
    Job {
        name: "lag",
        load: Load::standard,
        recant: recant::lag,
        stock: stock::lag,
        bare: Some(bare::lag),
        against_stock: Target::AtLeast(3.0),
        two_workers_against_one: Target::AtLeast(1.3),
    },
];

const AGAINST_NO_ENGINE: Target = Target::AtLeast(0.5);
const CORRECTION_AGAINST_STOCK: Target = Target::Under(1.0);
const P95_MILLISECONDS: Target = Target::Under(15.0);
const FLOATS_AGAINST_INTEGERS: Target = Target::AtLeast(0.4);

pub const RATE: Measure<Lap> = Measure { unit: "M changes/s", read: |lap| lap.changes_in as f64 / lap.seconds() / 1e6 };
const CORRECTION: Measure<Lap> =
    Measure { unit: "µs", read: |lap| median(lap.corrections.iter().map(Duration::as_secs_f64)) * 1e6 };

/// A job's laps on one number of workers.
struct Heat {
    job: &'static Job,
    name: String,
    recant: Vec<Lap>,
    stock: Vec<Lap>,
}

pub fn job_names() -> Vec<&'static str> {
    JOBS.iter().map(|job| job.name).collect()
}

pub fn run(options: &Options) -> Result<()> {
    println!("## Throughput, over {} changes\n", options.changes);
    let wanted = |name| options.job.as_deref().is_none_or(|job| job == name);
    let jobs = JOBS.iter().filter(|job| wanted(job.name));
    let (heats, loops): (Vec<_>, Vec<_>) = jobs.map(|job| race(job, options)).collect::<Result<_>>()?;
    let floats = wanted("sum").then(|| race_floats(options)).transpose()?;

    let table = Comparison::begin("Against stock differential", ["Recant", "Stock"], RATE);
    for heat in heats.as_flattened() {
        table.row(&heat.name, &heat.recant, &heat.stock, heat.job.against_stock);
    }
    let table = Comparison::begin("Two workers against one", ["2 workers", "1 worker"], RATE);
    for [one, two] in &heats {
        table.row(one.job.name, &two.recant, &one.recant, one.job.two_workers_against_one);
    }
    if loops.iter().any(Option::is_some) {
        let table = Comparison::begin("Against the loop with no engine", ["Recant", "Loop"], RATE);
        for (heats, laps) in heats.iter().zip(&loops) {
            let Some(laps) = laps else { continue };
            heats.iter().for_each(|heat| table.row(&heat.name, &heat.recant, laps, AGAINST_NO_ENGINE));
        }
    }
    if let Some([floats, integers]) = floats {
        let table = Comparison::begin("Floats against integers", ["Floats", "Integers"], RATE);
        table.row("sum, 1 worker", &floats, &integers, FLOATS_AGAINST_INTEGERS);
    }

    let table = Comparison::begin("One correction, median", ["Recant", "Stock"], CORRECTION);
    for heat in heats.as_flattened() {
        table.row(&heat.name, &heat.recant, &heat.stock, CORRECTION_AGAINST_STOCK);
    }
    let columns = ["Job", "Contestant", "p50", "p95", "p99", "Target, p95", "Verdict"];
    report::heading("A logical time of 10,000 changes (ms)", &columns);
    for heat in heats.as_flattened() {
        latency_row(&heat.name, "Recant", &heat.recant, P95_MILLISECONDS)?;
        latency_row(&heat.name, "Stock", &heat.stock, Target::None)?;
    }
    Ok(())
}

/// The heats on one and on two workers, and the laps of the loop with no engine, if the job has one.
fn race(job: &'static Job, options: &Options) -> Result<([Heat; 2], Option<Vec<Lap>>)> {
    let load = &(job.load)(options.changes);
    let on = |dataflow, workers| move || drive(dataflow, load, workers).map(Some);
    let bare = || Ok(job.bare.map(|run| run(load)));
    let entries: [&dyn Fn() -> Result<Option<Lap>>; 5] =
        [&on(job.recant, 1), &on(job.stock, 1), &on(job.recant, 2), &on(job.stock, 2), &bare];
    let laps = interleave(options.rounds, entries, |entry| entry())?;
    let laps = laps.map(|laps| laps.into_iter().flatten().collect::<Vec<_>>());
    report::agreement(job.name, agreed(job.name, laps.iter().flatten().map(|lap| lap.checksum))?);
    let heat = |workers, recant, stock| Heat { job, name: format!("{}, {workers}", job.name), recant, stock };
    let [recant_on_one, stock_on_one, recant_on_two, stock_on_two, bare] = laps;
    let heats = [heat("1 worker", recant_on_one, stock_on_one), heat("2 workers", recant_on_two, stock_on_two)];
    Ok((heats, job.bare.and(Some(bare))))
}

fn race_floats(options: &Options) -> Result<[Vec<Lap>; 2]> {
    let (name, load) = ("sum with floats or integers", Load::standard(options.changes));
    let entries: [Dataflow; 2] = [recant::float_sum, recant::sum::<SLIDE>];
    let laps = interleave(options.rounds, entries, |&dataflow| drive(dataflow, &load, 1))?;
    report::agreement(name, agreed(name, laps.iter().flatten().map(|lap| lap.checksum))?);
    Ok(laps)
}

/// All rounds go into one histogram, because one round has too few logical times for a p99.
fn latency_row(job: &str, contestant: &str, laps: &[Lap], target: Target) -> Result<()> {
    let mut nanoseconds = Histogram::<u64>::new(3)?;
    for latency in laps.iter().flat_map(|lap| &lap.batches) {
        nanoseconds.record(latency.as_nanos().try_into()?)?;
    }
    let milliseconds = |quantile| nanoseconds.value_at_quantile(quantile) as f64 / 1e6;
    let [p50, p95, p99] = [0.5, 0.95, 0.99].map(milliseconds).map(report::figure);
    let [target, verdict] = target.judge(milliseconds(0.95), " ms");
    report::row(&[job, contestant, &p50, &p95, &p99, &target, &verdict]);
    Ok(())
}

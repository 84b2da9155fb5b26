//! Recant against stock differential and dbsp, and against itself, on the standard workload.

use crate::checksum::agreed;
use crate::contestants::bare::{self, Loop};
use crate::contestants::{dbsp, recant, stock};
use crate::driver::{Dataflow, drive};
use crate::lap::Lap;
use crate::load::{Load, SLIDE};
use crate::measures::{CORRECTION, RATE, latency_heading, latency_row};
use crate::report::{self, Comparison, Measure, Target};
use crate::rounds::interleave;
use crate::{Options, Result, chart};

struct Job {
    name: &'static str,
    load: fn(usize) -> Load,
    recant: Dataflow,
    stock: Dataflow,
    /// The same job with a sketch for its exact aggregate, and so with other answers.
    sketched: Option<Dataflow>,
    bare: Option<Loop>,
    against_peers: Target,
    two_workers_against_one: Target,
}

const SUM: Job = Job {
    name: "sum",
    load: Load::standard,
    recant: recant::sum::<SLIDE>,
    stock: stock::sum::<SLIDE>,
    sketched: None,
    bare: Some(bare::sum),
    against_peers: Target::AtLeast(8.0),
    two_workers_against_one: Target::None,
};
const P99: Job = Job {
    name: "p99",
    recant: recant::p99,
    stock: stock::p99,
    bare: Some(bare::p99),
    against_peers: Target::AtLeast(12.0),
    two_workers_against_one: Target::AtLeast(1.7),
    ..SUM
};
const SKEWED: Job = Job {
    name: "skewed-p99",
    load: Load::skewed,
    bare: None,
    against_peers: Target::None,
    two_workers_against_one: Target::AtLeast(1.4),
    ..P99
};
const DISTINCT: Job = Job {
    name: "distinct",
    load: Load::users,
    recant: recant::distinct,
    stock: stock::distinct,
    sketched: Some(recant::hyperloglog),
    bare: Some(bare::distinct),
    against_peers: Target::AtLeast(6.0),
    ..SUM
};
const LAG: Job = Job { name: "lag", recant: recant::lag, stock: stock::lag, bare: Some(bare::lag), ..P99 };
const JOIN: Job = Job {
    name: "join",
    load: Load::by_user,
    recant: recant::join,
    stock: stock::join,
    bare: None,
    against_peers: Target::AtLeast(2.0),
    ..SUM
};
const TOP_TEN: Job = Job {
    name: "top-10",
    load: Load::standard,
    recant: recant::top_ten,
    stock: stock::top_ten,
    against_peers: Target::AtLeast(3.0),
    ..JOIN
};
const ROLLING_SUM: Job = Job {
    name: "rolling-sum",
    load: Load::distinct_times,
    recant: recant::rolling_sum,
    stock: stock::rolling_sum,
    ..TOP_TEN
};
const INTERVAL_JOIN: Job =
    Job { name: "interval-join", recant: recant::interval_join, stock: stock::interval_join, ..TOP_TEN };
const JOBS: &[Job] = &[SUM, P99, SKEWED, DISTINCT, LAG, JOIN, TOP_TEN, ROLLING_SUM, INTERVAL_JOIN];

const SKETCH_AGAINST_PEERS: Target = Target::AtLeast(5.0);
const AGAINST_NO_ENGINE: Target = Target::AtLeast(0.8);
const CORRECTION_AGAINST_PEERS: Target = Target::AtMost(0.5);
const FLOATS_AGAINST_INTEGERS: Target = Target::AtLeast(0.6);

/// A job's laps on one number of workers. A contestant that did not run has none.
struct Heat {
    job: &'static Job,
    workers: &'static str,
    recant: Vec<Lap>,
    stock: Vec<Lap>,
    dbsp: Vec<Lap>,
    sketched: Vec<Lap>,
    bare: Vec<Lap>,
    from_scratch: Vec<Lap>,
}

impl Heat {
    fn name(&self) -> String {
        format!("{}, {}", self.job.name, self.workers)
    }

    fn peers(&self) -> impl Iterator<Item = (&str, &[Lap])> {
        [("stock", &self.stock[..]), ("dbsp", &self.dbsp[..])].into_iter().filter(|peer| !peer.1.is_empty())
    }
}

pub fn job_names() -> impl Iterator<Item = &'static str> {
    JOBS.iter().map(|job| job.name)
}

pub fn run(options: &Options) -> Result<()> {
    report::line(format_args!("## Throughput, over {} changes\n", options.changes));
    let jobs = JOBS.iter().filter(|job| options.wants(job.name));
    let pairs = jobs.map(|job| race(job, options)).collect::<Result<Vec<_>>>()?;
    let floats = options.wants("sum").then(|| race_floats(options)).transpose()?;

    against_peers(pairs.as_flattened());
    against_itself(&pairs);
    if let Some([floats, integers]) = floats {
        let table = Comparison::begin("Floats against integers", ["Floats", "Integers"], RATE);
        table.row("sum, 1 worker", &floats, &integers, FLOATS_AGAINST_INTEGERS);
    }
    latency_heading();
    pairs.iter().flatten().try_for_each(|heat| latency_row(&heat.name(), &heat.recant, Target::None))?;

    let charted = || pairs.iter().map(|[_, two]| two).filter(|heat| heat.job.name != SKEWED.name);
    let contestants = &["Recant", "Stock differential", "dbsp"][..if options.without_dbsp { 2 } else { 3 }];
    for (file, title, measure) in [
        ("throughput.svg", "Million changes a second", RATE),
        ("correction.svg", "Microseconds for one correction", CORRECTION),
    ] {
        let figures = |heat: &Heat| {
            let laps = [&heat.recant[..]].into_iter().chain(heat.peers().map(|peer| peer.1));
            (heat.job.name, laps.map(|laps| measure.median(laps)).collect())
        };
        let title = format!("{title}, on two workers");
        chart::bars(&options.out.join(file), &title, contestants, &charted().map(figures).collect::<Vec<_>>())?;
    }
    Ok(())
}

/// A target is for the faster peer, so it must be met against each.
fn against_peers(heats: &[Heat]) {
    let table = Comparison::begin("Against the peers", ["Recant", "Peer"], RATE);
    for heat in heats {
        for (peer, laps) in heat.peers() {
            table.row(&format!("{}, {peer}", heat.name()), &heat.recant, laps, heat.job.against_peers);
            table.row(&format!("HyperLogLog, {}, {peer}", heat.workers), &heat.sketched, laps, SKETCH_AGAINST_PEERS);
        }
    }
    let table = Comparison::begin("One correction, median", ["Recant", "Peer"], CORRECTION);
    for heat in heats {
        for (peer, laps) in heat.peers() {
            table.row(&format!("{}, {peer}", heat.name()), &heat.recant, laps, CORRECTION_AGAINST_PEERS);
        }
    }
}

fn against_itself(pairs: &[[Heat; 2]]) {
    let table = Comparison::begin("Two workers against one", ["2 workers", "1 worker"], RATE);
    for [one, two] in pairs {
        table.row(one.job.name, &two.recant, &one.recant, one.job.two_workers_against_one);
    }
    if pairs.iter().any(|[one, _]| !one.bare.is_empty()) {
        let table = Comparison::begin("Against the loop with no engine", ["Recant", "Loop"], RATE);
        pairs.iter().for_each(|[one, _]| table.row(&one.name(), &one.recant, &one.bare, AGAINST_NO_ENGINE));
    }
    // A run from scratch has one batch, and no corrections.
    let update = Measure {
        unit: "µs",
        read: |lap: &Lap| if lap.corrections.is_empty() { lap.seconds() * 1e6 } else { (CORRECTION.read)(lap) },
    };
    let table = Comparison::begin("A run from scratch against one correction", ["From scratch", "Correction"], update);
    for heat in pairs.as_flattened() {
        table.row(&heat.name(), &heat.from_scratch, &heat.recant, Target::None);
    }
}

/// The heats on one and on two workers.
fn race(job: &'static Job, options: &Options) -> Result<[Heat; 2]> {
    type Entry<'a> = &'a dyn Fn(usize) -> Option<Result<Lap>>;
    let load = &(job.load)(options.changes);
    let remaining = &load.remaining_rows();
    let contestants: [Entry; 6] = [
        &|workers| Some(drive(job.recant, load, workers)),
        &|workers| Some(drive(job.stock, load, workers)),
        &|workers| (!options.without_dbsp).then(|| dbsp::run(job.name, options.changes, workers)),
        &|workers| job.sketched.map(|sketched| drive(sketched, load, workers)),
        &|workers| job.bare.filter(|_| workers == 1).map(|run| Ok(run(load))),
        &|workers| Some(drive(job.recant, remaining, workers)),
    ];
    let entries: [_; 12] = std::array::from_fn(|entry| (contestants[entry % 6], 1 + entry / 6));
    let laps = interleave(options.rounds, entries, |(run, workers)| run(*workers).transpose())?;
    let mut laps = laps.into_iter().map(|laps| laps.into_iter().flatten().collect());
    let heats = ["1 worker", "2 workers"].map(|workers| {
        let [recant, stock, dbsp, sketched, bare, from_scratch] = [(); 6].map(|()| laps.next().unwrap_or_default());
        Heat { job, workers, recant, stock, dbsp, sketched, bare, from_scratch }
    });

    let exact = || heats.iter().flat_map(|heat| [&heat.recant, &heat.stock, &heat.dbsp, &heat.bare]).flatten();
    let from_scratch = heats.iter().flat_map(|heat| &heat.from_scratch);
    agreed(&format!("{} from scratch", job.name), exact().chain(from_scratch).map(|lap| lap.result))?;
    report::agreement(job.name, agreed(job.name, exact().map(|lap| lap.checksum))?);
    if let Some(sketched) = job.sketched {
        let results = heats.iter().flat_map(|heat| &heat.sketched).map(|lap| lap.result);
        report::agreement(
            "HyperLogLog",
            agreed("HyperLogLog", results.chain([drive(sketched, remaining, 1)?.result]))?,
        );
    }
    Ok(heats)
}

fn race_floats(options: &Options) -> Result<[Vec<Lap>; 2]> {
    let (name, load) = ("sum with floats or integers", Load::standard(options.changes));
    let entries: [Dataflow; 2] = [recant::float_sum, recant::sum::<SLIDE>];
    let laps = interleave(options.rounds, entries, |&dataflow| drive(dataflow, &load, 1))?;
    report::agreement(name, agreed(name, laps.iter().flatten().map(|lap| lap.checksum))?);
    Ok(laps)
}

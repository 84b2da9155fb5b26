//! dbsp in the race: `dbsp-peer JOB CHANGES WORKERS` prints its lap as JSON.

#[path = "../../race/buckets.rs"]
mod buckets;
#[allow(dead_code, reason = "the race compares the checksums")]
#[path = "../../race/checksum.rs"]
mod checksum;
mod circuit;
#[allow(dead_code, reason = "some queries are not raced")]
#[path = "../../../examples/nexmark/events.rs"]
mod events;
mod histogram;
mod jobs;
#[allow(dead_code, reason = "the race reads the laps")]
#[path = "../../race/lap.rs"]
mod lap;
#[allow(dead_code, reason = "some loads are for Recant alone")]
#[path = "../../race/load.rs"]
mod load;
mod nexmark;
#[allow(dead_code, reason = "the files are for other peers")]
#[path = "../../../examples/generate/workload.rs"]
mod workload;

use load::Load;

#[global_allocator]
static ALLOCATOR: dbsp::mimalloc::MiMalloc = dbsp::mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [job, changes, workers] = &arguments[..] else { return Err("usage: dbsp-peer JOB CHANGES WORKERS".into()) };
    let (changes, workers) = (changes.parse()?, workers.parse()?);
    let lap = match job.as_str() {
        "sum" => jobs::sum(&Load::standard(changes), workers),
        "p99" => jobs::p99(&Load::standard(changes), workers),
        "skewed-p99" => jobs::p99(&Load::skewed(changes), workers),
        "distinct" => jobs::distinct(&Load::users(changes), workers),
        "lag" => jobs::lag(&Load::standard(changes), workers),
        "join" => jobs::join(&Load::by_user(changes), workers),
        "top-10" => jobs::top_ten(&Load::standard(changes), workers),
        "rolling-sum" => jobs::rolling_sum(&Load::distinct_times(changes), workers),
        "interval-join" => jobs::interval_join(&Load::standard(changes), workers),
        "q3" => nexmark::q3(&Load::nexmark(changes), workers),
        "q4" => nexmark::q4(&Load::nexmark(changes), workers),
        "q5" => nexmark::q5(&Load::nexmark(changes), workers),
        "q7" => nexmark::q7(&Load::nexmark(changes), workers),
        "q8" => nexmark::q8(&Load::nexmark(changes), workers),
        "q9" => nexmark::q9(&Load::nexmark(changes), workers),
        "q15" => nexmark::q15(&Load::nexmark(changes), workers),
        "q18" => nexmark::q18(&Load::nexmark(changes), workers),
        "q19" => nexmark::q19(&Load::nexmark(changes), workers),
        other => Err(format!("there is no job {other:?}").into()),
    }?;
    Ok(serde_json::to_writer(std::io::stdout(), &lap)?)
}

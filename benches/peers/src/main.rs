//! dbsp in the race: `dbsp-peer JOB CHANGES WORKERS` prints its lap as JSON.

#[path = "../../race/buckets.rs"]
mod buckets;
#[allow(dead_code, reason = "the race compares the checksums")]
#[path = "../../race/checksum.rs"]
mod checksum;
mod circuit;
mod histogram;
mod jobs;
#[allow(dead_code, reason = "the race reads the laps")]
#[path = "../../race/lap.rs"]
mod lap;
#[allow(dead_code, reason = "some loads are for Recant alone")]
#[path = "../../race/load.rs"]
mod load;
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
        other => Err(format!("there is no job {other:?}").into()),
    }?;
    Ok(serde_json::to_writer(std::io::stdout(), &lap)?)
}

//! Durable adds to the service from several clients, against `--state` from a file.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use crate::checksum::agreed;
use crate::command::{self, Run, SECONDS};
use crate::contestants::service::Service;
use crate::files::write_rows;
use crate::measures::quantiles_in_ms;
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const AGAINST_A_FILE: Target = Target::AtLeast(0.1);
const P95_MILLISECONDS_BEYOND_SYNC: Target = Target::Under(15.0);

const CLIENTS: usize = 4;
const ROWS_IN_AN_ADD: usize = 1000;

pub fn run(options: &Options) -> Result<()> {
    let rows = options.changes / 2;
    report::line(format_args!("## The service, over {rows} rows from {CLIENTS} clients\n"));
    let input = write_rows(rows)?;
    let adds = split(&fs::read_to_string(&input)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;

    let [file, service] = interleave(options.rounds, [false, true], |&is_served| {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        match is_served {
            true => runtime.block_on(serve(folder.path(), &adds)),
            false => Ok((command::durable(&input, &[], folder.path())?, Vec::new())),
        }
    })?;
    let (service, latencies): (Vec<_>, Vec<_>) = service.into_iter().unzip();
    let file: Vec<_> = file.into_iter().map(|(run, _)| run).collect();
    let job = "count, sum and p99";
    report::agreement(job, agreed(job, file.iter().chain(&service).map(|run| run.output.checksum))?);
    Comparison::begin("Time", ["`--state` from a file", "The service"], SECONDS).row(
        job,
        &file,
        &service,
        AGAINST_A_FILE,
    );

    let [p50, p95] = quantiles_in_ms(latencies.iter().flatten(), [0.5, 0.95])?;
    let [sync] = quantiles_in_ms(&syncs(adds[0].as_bytes())?, [0.5])?;
    let [target, verdict] = P95_MILLISECONDS_BEYOND_SYNC.judge(p95 - sync, " ms");
    let columns = ["p50", "p95", "The disk's sync", "Target, p95 beyond the sync", "Verdict"];
    report::heading("From an add to a subscriber, at that rate (ms)", &columns);
    report::row(&[&report::figure(p50), &report::figure(p95), &report::figure(sync), &target, &verdict]);
    Ok(())
}

/// Each add has the header.
fn split(file: &str) -> Arc<[String]> {
    let lines: Vec<_> = file.split_inclusive('\n').collect();
    lines[1..].chunks(ROWS_IN_AN_ADD).map(|rows| [lines[0], &rows.concat()].concat()).collect()
}

/// Each client sends its next add once its last is answered. Also returns how long each add took to reach a subscriber.
async fn serve(folder: &Path, adds: &Arc<[String]>) -> Result<(Run, Vec<Duration>)> {
    let service = Service::start(folder).await?;
    let (mut subscription, (arrived, mut arrivals)) =
        (service.subscribe().await?, tokio::sync::mpsc::unbounded_channel());
    tokio::spawn(async move {
        while let Ok(Some(message)) = subscription.message().await {
            let _ = message.complete.then(|| arrived.send((message.logical_time, Instant::now())));
        }
    });

    let (mut clients, next, began) = (JoinSet::new(), Arc::new(AtomicUsize::new(0)), Instant::now());
    for _ in 0..CLIENTS {
        let (mut client, adds, next) = (service.client().await?, adds.clone(), next.clone());
        clients.spawn(async move {
            let mut sent = Vec::new();
            while let Some(rows) = adds.get(next.fetch_add(1, Ordering::Relaxed)) {
                let at = Instant::now();
                sent.push((client.add(rows).await?, at));
            }
            Ok::<_, tonic::Status>(sent)
        });
    }
    let sent = clients.join_all().await.into_iter().collect::<std::result::Result<Vec<_>, _>>()?.concat();
    let seconds = began.elapsed().as_secs_f64();

    let (mut received, mut latencies) = (BTreeMap::new(), Vec::new());
    for (time, at) in sent {
        while !received.contains_key(&time) {
            received.extend([arrivals.recv().await.ok_or("the subscription has ended")?]);
        }
        latencies.push(received[&time] - at);
    }
    Ok((Run { seconds, peak_kib: f64::NAN, output: service.summary().await? }, latencies))
}

/// How long the disk takes to append so much and sync it.
fn syncs(bytes: &[u8]) -> Result<Vec<Duration>> {
    let mut file = tempfile::tempfile_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut sync = || {
        let began = Instant::now();
        file.write_all(bytes).and_then(|()| file.sync_all()).map(|()| began.elapsed())
    };
    Ok((0..200).map(|_| sync()).collect::<std::io::Result<_>>()?)
}

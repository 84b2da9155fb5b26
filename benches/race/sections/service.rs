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
use crate::{Options, Result};

/// The service must take this share of the file's rows a second, and be prompt while it does.
const SHARE_OF_A_FILE: f64 = 0.1;
const P95_MILLISECONDS_BEYOND_SYNC: Target = Target::Under(15.0);

/// In rows a second. At this rate the service is seldom busy, so it shows what an add itself takes.
const STEADY_RATE: f64 = 100_000.0;

const CLIENTS: usize = 4;
const ROWS_IN_AN_ADD: usize = 1000;

pub fn run(options: &Options) -> Result<()> {
    let rows = options.changes / 2;
    report::line(format_args!("## The service, over {rows} rows from {CLIENTS} clients\n"));
    let input = write_rows(rows)?;
    let adds = split(&fs::read_to_string(&input)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;

    let (mut file, mut service, mut flat_out, mut paced) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut checksums, mut easy) = (Vec::new(), Vec::new());
    for _ in 0..options.rounds {
        let folder = || tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"));
        let from_file = file.push_mut(command::durable(&input, &[], folder()?.path())?);
        let pace = Duration::from_secs_f64(from_file.seconds / SHARE_OF_A_FILE / adds.len() as f64);
        let fastest = runtime.block_on(serve(folder()?.path(), &adds, None, &mut flat_out))?;
        let steady = runtime.block_on(serve(folder()?.path(), &adds, Some(pace), &mut paced))?;
        let pace = Duration::from_secs_f64(ROWS_IN_AN_ADD as f64 / STEADY_RATE);
        let slow = runtime.block_on(serve(folder()?.path(), &adds, Some(pace), &mut easy))?;
        checksums.extend([&*from_file, &fastest, &steady, &slow].map(|run| run.output.checksum));
        service.push(fastest);
    }
    let job = "count, sum and p99";
    report::agreement(job, agreed(job, checksums)?);
    let table = Comparison::begin("Time", ["`--state` from a file", "The service"], SECONDS);
    table.row(job, &file, &service, Target::AtLeast(SHARE_OF_A_FILE));

    let [sync] = quantiles_in_ms(&syncs(adds[0].as_bytes())?, [0.5])?;
    let columns = ["Rate", "p50", "p95", "The disk's sync", "Target, p95 beyond the sync", "Verdict"];
    report::heading("From an add to a subscriber (ms)", &columns);
    let rates = [format!("{STEADY_RATE} rows/s"), format!("{SHARE_OF_A_FILE}x the file's"), "all that it takes".into()];
    for (rate, latencies) in rates.iter().zip([easy, paced, flat_out]) {
        let [p50, p95] = quantiles_in_ms(&latencies, [0.5, 0.95])?;
        let [target, verdict] = P95_MILLISECONDS_BEYOND_SYNC.judge(p95 - sync, " ms");
        report::row(&[rate, &report::figure(p50), &report::figure(p95), &report::figure(sync), &target, &verdict]);
    }
    Ok(())
}

/// Each add has the header.
fn split(file: &str) -> Arc<[String]> {
    let lines: Vec<_> = file.split_inclusive('\n').collect();
    lines[1..].chunks(ROWS_IN_AN_ADD).map(|rows| [lines[0], &rows.concat()].concat()).collect()
}

/// Each client sends its next add once its last is answered, and notes how long each took to reach a subscriber.
///
/// With a `pace`, an add waits until it is due, and its latency counts from then even if every client was still busy.
async fn serve(
    folder: &Path,
    adds: &Arc<[String]>,
    pace: Option<Duration>,
    latencies: &mut Vec<Duration>,
) -> Result<Run> {
    let service = Service::start(folder).await?;
    let (mut subscription, (arrived, mut arrivals)) =
        (service.subscribe().await?, tokio::sync::mpsc::unbounded_channel());
    tokio::spawn(async move {
        while let Ok(Some(message)) = subscription.message().await {
            let _ = message.complete.then(|| arrived.send((message.logical_time, Instant::now())));
        }
    });

    let mut connected = Vec::new();
    for _ in 0..CLIENTS {
        connected.push(service.client().await?);
    }
    let (mut clients, next, began) = (JoinSet::new(), Arc::new(AtomicUsize::new(0)), Instant::now());
    for mut client in connected {
        let (adds, next) = (adds.clone(), next.clone());
        clients.spawn(async move {
            let mut sent = Vec::new();
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(rows) = adds.get(index)
            {
                let due = pace.map_or_else(Instant::now, |pace| began + pace * index as u32);
                if due > Instant::now() {
                    tokio::time::sleep_until(due.into()).await;
                }
                sent.push((client.add(rows).await?, due));
            }
            Ok::<_, tonic::Status>(sent)
        });
    }
    let sent = clients.join_all().await.into_iter().collect::<std::result::Result<Vec<_>, _>>()?.concat();
    let seconds = began.elapsed().as_secs_f64();

    let mut received = BTreeMap::new();
    for (time, at) in sent {
        while !received.contains_key(&time) {
            received.extend([arrivals.recv().await.ok_or("the subscription has ended")?]);
        }
        latencies.push(received[&time] - at);
    }
    Ok(Run { seconds, peak_kib: f64::NAN, output: service.summary().await? })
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

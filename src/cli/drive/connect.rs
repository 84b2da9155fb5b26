//! Meets the other processes, and checks that they are about to do the same.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use recant::{Connected, Peers, Runner, Store, StoreError};

use super::console::Console;
use super::saved::Saved;
use crate::cli::args::{RunArgs, identity};
use crate::cli::inputs::Inputs;
use crate::cli::intake::Admission;
use crate::cli::zone;
use crate::failure::{Failure, Result};

/// How often to name a process that keeps this one waiting again and again.
const REMINDER: Duration = Duration::from_secs(60);

pub fn connect(args: &RunArgs, console: &Console) -> Result<Connected> {
    // The intake reports what is rejected, once, where it knows the line.
    let (mut runner, cluster) = (Runner::with_workers(args.workers()).ignore_rejections(), args.cluster.cluster()?);
    if let Some(folder) = &args.state {
        runner = runner.store(open_store(folder, &args.job_text)?.saved_by_hand());
    }
    let Some(cluster) = cluster else { return Ok(runner.connect()?) };
    Ok(runner.cluster(cluster.job(shared_job(args)?).on_wait(reminder(args, console))).connect()?)
}

/// In version 1, `--accuracy 0.01` was a default, and so no part of a job's text.
fn open_store(folder: &Path, job: &str) -> Result<Store, StoreError> {
    Store::open(folder, job).or_else(|error| match job.replace(" --accuracy 0.01 ", " ") {
        without if without != job => Store::open(folder, &without).ok().filter(began_in_version_1).ok_or(error),
        _ => Err(error),
    })
}

fn began_in_version_1(store: &Store) -> bool {
    Saved::from_bookmark(store.latest_bookmark()).is_ok_and(|saved| saved.began_in_version_1)
}

/// The job, with the flags that leave its result alone, but not its dataflow and its commits.
fn shared_job(args: &RunArgs) -> Result<String> {
    let emit = args.emit.to_possible_value().expect("every variant has a name");
    let mut job = format!("{} --emit {}", args.job_text, emit.get_name());
    job.extend(args.finish.then_some(" --finish"));
    let sides = [" --snapshot=left", " --snapshot=right"].into_iter().enumerate();
    job.extend(sides.filter(|&(side, _)| args.input.known.of_input(side).is_snapshot()).map(|(_, flag)| flag));
    job.extend(zone::rules(args.input.clock()?.zone()).map(|rules| format!(" (with the zone rules {rules})")));
    Ok(job)
}

pub fn check_files(peers: &Peers, args: &RunArgs, inputs: &Inputs) -> Result<()> {
    check_columns(peers, inputs)?;
    check_rejects(peers, args)
}

fn reminder(args: &RunArgs, console: &Console) -> impl Fn(usize) + Send + Sync + 'static {
    let (addresses, console) = (args.cluster.peers.clone(), console.clone());
    let named = Mutex::new(BTreeMap::<usize, Instant>::new());
    move |process| {
        if let Ok(mut named) = named.lock()
            && named.get(&process).is_none_or(|at| at.elapsed() > REMINDER)
        {
            named.insert(process, Instant::now());
            console.note(&format!("waiting for process {process} ({})", addresses[process]));
        }
    }
}

/// Where a job has several inputs, their headers shape its dataflow as the flags do.
fn check_columns(peers: &Peers, inputs: &Inputs) -> Result<()> {
    for (side, admission) in inputs.admissions().into_iter().enumerate() {
        let columns: Vec<_> = inputs.kept_columns(side).iter().map(|name| name.trim().to_lowercase()).collect();
        let diff = if matches!(admission, Admission::Checked) { " and that of --diff" } else { "" };
        let all = peers.all_gather(&format!("the columns {columns:?}{diff}"))?;
        if let Some(other) = all.iter().position(|columns| *columns != all[0]) {
            return Err(Failure::Run(format!(
                "input {} has {} on process 0, but {} on process {other}; give them the same header",
                side + 1,
                all[0],
                all[other]
            )));
        }
    }
    Ok(())
}

/// Of two processes that write one file, one would lose its rows.
fn check_rejects(peers: &Peers, args: &RunArgs) -> Result<()> {
    let files = peers.all_gather(&args.rejects.as_deref().and_then(identity).map(|file| file.display().to_string()))?;
    let mut writers = BTreeMap::new();
    for (process, file) in files.iter().enumerate().filter_map(|(process, file)| Some((process, file.as_ref()?))) {
        if let Some(other) = writers.insert((args.cluster.host(process), file), process) {
            return Err(Failure::Usage(format!(
                "processes {other} and {process} both have --rejects {file}; give each a file of its own"
            )));
        }
    }
    Ok(())
}

//! Meets the other processes, and checks that they are about to do the same.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use recant::{Connected, Peers, Runner, Store};

use super::console::Console;
use crate::cli::args::{RunArgs, identity};
use crate::cli::inputs::Inputs;
use crate::cli::intake::Admission;
use crate::failure::{Failure, Result};

/// How often to name a process that keeps this one waiting again and again.
const REMINDER: Duration = Duration::from_secs(60);

pub fn connect(args: &RunArgs, console: &Console) -> Result<Connected> {
    let (mut runner, cluster) = (Runner::with_workers(args.workers()), args.cluster.cluster()?);
    if let Some(folder) = &args.state {
        runner = runner.store(Store::open(folder, &args.job_text)?.saved_by_hand());
    }
    let Some(cluster) = cluster else { return Ok(runner.connect()?) };
    // These leave the result alone, but not the dataflow and its commits.
    let emit = args.emit.to_possible_value().expect("every variant has a name");
    let job = format!("{} --emit {}{}", args.job_text, emit.get_name(), if args.finish { " --finish" } else { "" });
    Ok(runner.cluster(cluster.job(job).on_wait(reminder(args, console))).connect()?)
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

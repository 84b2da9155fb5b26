//! Meets the other processes, and checks that they are about to do the same.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use recant_engine::Emit;
use recant_plan::{Error, Plan, Result};
use recant_runtime::{Cluster, Connected, Peers, Runner, Secret, Store};

use crate::console::Console;
use crate::options::{PeerOptions, RunOptions};
use crate::zone;

/// Which job a store has is in its bookmark, since that can change. This is part of the stored format.
const STORE_NAME: &str = "the command line";
/// How often to name a process that keeps this one waiting again and again.
const REMINDER: Duration = Duration::from_secs(60);
/// The rest of a file is not read, since a device has no end.
const MOST_SECRET_BYTES: u64 = 64 << 10;

pub fn connect(plan: &Plan, options: &RunOptions, console: &Arc<dyn Console>) -> Result<Connected> {
    // The session reports what is rejected, once, where it knows the line.
    let mut runner = Runner::with_workers(options.workers).ignore_rejections();
    if let Some(folder) = &options.state {
        runner = runner.store(open_store(folder, &options.former_names)?.saved_by_hand());
    }
    if options.has_peers() {
        runner =
            runner.cluster(cluster(&options.peers)?.job(shared_job(plan, options)).on_wait(reminder(options, console)));
    }
    runner.connect().map_err(Error::run)
}

fn cluster(peers: &PeerOptions) -> Result<Cluster> {
    let cluster = peers.timeout.into_iter().fold(Cluster::new(&peers.addresses, peers.process), Cluster::deadline);
    let cluster = peers.secret.as_deref().map(secret).transpose()?.into_iter().fold(cluster, Cluster::secret);
    match cluster.exposed() {
        Some(address) => Err(Error::Usage(format!(
            "--peers {address} is not a loopback address, so the links need a secret; make one with `openssl rand -hex 32 \
             > secret`, and give every process a copy in --peer-secret"
        ))),
        None => Ok(cluster),
    }
}

fn secret(path: &Path) -> Result<Secret> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_SECRET_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| Error::io(path.display(), error))?;
    Secret::new(bytes).map_err(|why| Error::Usage(format!("{}: {why}", path.display())))
}

/// A store of version 1 is known by its job's flags.
fn open_store(folder: &Path, former_names: &[String]) -> Result<Store> {
    let former = || former_names.iter().find_map(|name| Store::open(folder, name).ok());
    Store::open(folder, STORE_NAME).or_else(|error| Ok(former().ok_or(Error::run(error))?.renamed(STORE_NAME)))
}

/// The plan, with the options that leave its result alone, but not its dataflow and its commits.
fn shared_job(plan: &Plan, options: &RunOptions) -> String {
    let emit = match options.emit {
        Emit::Result | Emit::Standing => "result",
        Emit::Changes => "changes",
        Emit::Closed => "closed",
    };
    let mut job = format!("{plan} --emit {emit}");
    job.extend(options.finishes.then_some(" --finish"));
    job.extend(options.why.as_ref().map(|_| " --why"));
    let snapshots = plan.sources().into_iter().zip(&options.inputs).filter(|(_, input)| input.known.is_snapshot);
    job.extend(snapshots.map(|(source, _)| format!(" --snapshot={}", source.name)));
    job.extend(options.follows().then_some(" --follow"));
    job.extend(options.origins.iter().map(|(table, origin)| format!(" ({table} from {origin})")));
    job.extend(zone::rules(plan.clock().zone()).map(|rules| format!(" (with the zone rules {rules})")));
    job
}

/// The plan must have its inputs' outlines.
pub fn check_files(peers: &Peers, plan: &Plan, options: &RunOptions) -> Result<()> {
    check_columns(peers, plan)?;
    check_rejects(peers, options)
}

fn reminder(options: &RunOptions, console: &Arc<dyn Console>) -> impl Fn(usize) + Send + Sync + 'static {
    let (addresses, console) = (options.peers.addresses.clone(), console.clone());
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
fn check_columns(peers: &Peers, plan: &Plan) -> Result<()> {
    for (side, source) in plan.sources().into_iter().enumerate() {
        let kept = source.outline.iter().flat_map(|outline| &outline.kept);
        let columns: Vec<_> = kept.map(|name| name.trim().to_lowercase()).collect();
        let diff = if source.is_checked() { " and that of --diff" } else { "" };
        let all = peers.all_gather(&format!("the columns {columns:?}{diff}")).map_err(Error::run)?;
        if let Some(other) = all.iter().position(|columns| *columns != all[0]) {
            return Err(Error::Run(format!(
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
fn check_rejects(peers: &Peers, options: &RunOptions) -> Result<()> {
    let files = peers
        .all_gather(&options.rejects.as_deref().and_then(RunOptions::identity).map(|file| file.display().to_string()))
        .map_err(Error::run)?;
    let host = |process: usize| Some(options.peers.addresses.get(process)?.rsplit_once(':')?.0);
    let mut writers = BTreeMap::new();
    for (process, file) in files.iter().enumerate().filter_map(|(process, file)| Some((process, file.as_ref()?))) {
        if let Some(other) = writers.insert((host(process), file), process) {
            return Err(Error::Usage(format!(
                "processes {other} and {process} both have --rejects {file}; give each a file of its own"
            )));
        }
    }
    Ok(())
}

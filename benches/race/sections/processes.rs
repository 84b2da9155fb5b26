//! Two processes of one worker each, linked over loopback, against two workers in one process.

use std::env;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use ::recant::{Cluster, Runner, RunnerBuilder, Secret};

use crate::checksum::agreed;
use crate::contestants::recant;
use crate::driver::{drive, share};
use crate::lap::{Lap, Output};
use crate::load::Load;
use crate::measures::RATE;
use crate::report::{self, Comparison, Target};
use crate::rounds::interleave;
use crate::{Options, Result};

const AGAINST_THREADS: Target = Target::AtLeast(0.7);

pub fn run(options: &Options) -> Result<()> {
    let load = &Load::standard(options.changes);
    if !options.second_of.is_empty() {
        return take_part(&options.second_of, 1, options.sealed, load).map(drop);
    }
    report::line(format_args!("## Several processes, over {} changes\n", options.changes));
    let entries: [&dyn Fn() -> Result<Lap>; 4] = [
        &|| lead(options, false, load),
        &|| lead(options, true, load),
        &|| feed(Runner::with_workers(2), load),
        &|| drive(recant::p99, load, 2),
    ];
    let laps = interleave(options.rounds, entries, |entry| entry())?;
    report::agreement("p99", agreed("p99", laps.iter().flatten().map(|lap| lap.checksum))?);

    let [processes, sealed, runner, timely] = &laps;
    let table = Comparison::begin("Two processes against two threads", ["2 processes", "2 threads"], RATE);
    table.row("p99, both through `Runner`", processes, runner, AGAINST_THREADS);
    table.row("The same with a secret", sealed, runner, AGAINST_THREADS);
    table.row("p99, threads that feed themselves", processes, timely, AGAINST_THREADS);
    Ok(())
}

/// Is process 0, and starts this program again as process 1.
fn lead(options: &Options, is_sealed: bool, load: &Load) -> Result<Lap> {
    let listeners = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
    let addresses = [listeners[0].local_addr()?.to_string(), listeners[1].local_addr()?.to_string()];
    drop(listeners);

    let flags = format!("processes --changes {} --second-of {}", options.changes, addresses.join(","));
    let flags = flags + if is_sealed { " --sealed" } else { "" };
    let mut second = Command::new(env::current_exe()?).args(flags.split(' ')).stdout(Stdio::null()).spawn()?;
    let lap = take_part(&addresses, 0, is_sealed, load);
    second.wait()?;
    lap
}

fn take_part(addresses: &[String], process: usize, is_sealed: bool, load: &Load) -> Result<Lap> {
    let secret = is_sealed.then(|| Secret::new([1; 32])).transpose()?;
    let cluster = secret.into_iter().fold(Cluster::new(addresses, process), Cluster::secret);
    feed(Runner::with_workers(1).cluster(cluster), load)
}

/// Feeds this process's share of each logical time. All of the output crosses to process 0, as it does for a user.
fn feed(builder: RunnerBuilder, load: &Load) -> Result<Lap> {
    let (mut run, (input, answers)) = builder.build(|flow| {
        let (input, rows) = flow.input();
        (input, flow.output(recant::p99(rows)))
    })?;
    let (process, processes) = (run.peers().process(), run.peers().processes());
    run.peers().all_gather(&())?;

    let mut output = Output::default();
    Lap::run(load, |changes| {
        input.update_all(share(changes, process, processes).iter().copied());
        run.commit()?;
        answers.changes().iter().for_each(|change| output.take(change.payload, change.diff));
        Ok(output)
    })
}

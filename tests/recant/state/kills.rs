//! Runs that are killed at random moments and resumed write the bytes of an unbroken run.
//!
//! `RECANT_KILLS` sets how many kills each test makes.

use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use rand::{Rng, RngExt};

use super::workload::{JOBS, NAMES, csv, epochs, random};
use crate::cluster::free_addresses;
use crate::command::{Folder, RECANT, Run};

const LOGS: [&str; 2] = ["log", "rejects"];

pub fn kills_wanted() -> usize {
    env::var("RECANT_KILLS").map_or(40, |count| count.parse().unwrap())
}

fn start(folder: &Folder, line: &str) -> Child {
    let mut command = Command::new(RECANT);
    command.args(line.split_whitespace()).current_dir(folder.path("")).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns at a moment in the start of a run, or soon after its log has grown by a random amount.
fn await_moment(folder: &Folder, children: &mut [Child], whole_log: u64, random: &mut impl Rng) {
    if random.random_bool(0.7) {
        let length = || fs::metadata(folder.path("log")).map_or(0, |log| log.len());
        let goal = length() + random.random_range(1..whole_log / 2);
        while length() < goal && children[0].try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(200));
        }
        thread::sleep(Duration::from_micros(random.random_range(0..3_000)));
    } else {
        thread::sleep(Duration::from_micros(random.random_range(0..40_000)));
    }
}

/// Starts the processes again and again until all succeed, and returns how often one was killed.
fn kill_until_done<R: Rng>(
    folder: &Folder,
    whole_log: usize,
    random: &mut R,
    lines: impl Fn(usize) -> Vec<String>,
) -> usize {
    for kills in 0.. {
        let lines = lines(random.random_range(1..=3));
        let mut children: Vec<_> = lines.iter().map(|line| start(folder, line)).collect();
        await_moment(folder, &mut children, whole_log as u64, random);
        children[random.random_range(0..lines.len())].kill().unwrap();
        // A peer would wait out its deadline for a process that was killed before they met.
        if lines.len() > 1 {
            thread::sleep(Duration::from_millis(100));
            children.iter_mut().for_each(|child| child.kill().unwrap());
        }
        let runs: Vec<Run> = children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect();
        if runs.iter().all(|run| run.code == Some(0)) {
            return kills;
        }
        let is_explained = |run: &Run| matches!(run.code, None | Some(0)) || run.stderr.contains("process");
        assert!(runs.iter().any(|run| run.code.is_none()), "{lines:?}: {}", runs[0].stderr);
        assert!(runs.iter().all(|run| is_explained(run) && !run.stderr.contains("state:")), "{}", runs[0].stderr);
    }
    unreachable!()
}

#[test]
fn one_process() {
    let (mut random, mut kills, mut round) = (random(1), 0, 0);
    while kills < kills_wanted() || round < JOBS.len() {
        let job = format!("{} --epoch epoch --on-error skip", JOBS[round % JOBS.len()]);
        let folder = Folder::new()
            .with("rows.csv", csv(&epochs(round as u64, 40, 25, 0.2)))
            .with("inserts.csv", csv(&epochs(round as u64, 40, 25, 0.0)))
            .with("names.csv", NAMES);
        folder.run(&format!("{job} -o log.unbroken --rejects rejects.unbroken"), "").rows();

        let line = |workers| vec![format!("{job} -o log --rejects rejects --state state --finish -w {workers}")];
        kills += kill_until_done(&folder, folder.read("log.unbroken").len(), &mut random, line);
        for log in LOGS {
            assert!(folder.read(log) == folder.read(&format!("{log}.unbroken")), "{log} differs for {job}");
        }
        round += 1;
    }
    println!("{kills} kills in {round} runs");
}

#[test]
fn one_of_two_processes() {
    let jobs = [JOBS[0], JOBS[1], JOBS[2], JOBS[5], JOBS[8]];
    let (mut random, mut kills, mut round) = (random(2), 0, 0);
    while kills < kills_wanted() || round < jobs.len() {
        let job = format!("{} --epoch epoch --on-error skip", jobs[round % jobs.len()]);
        let epochs = epochs(round as u64, 40, 25, 0.2);
        let lines = epochs.iter().flat_map(|epoch| epoch.split_inclusive('\n')).map(String::from).enumerate();
        let (even, odd): (Vec<_>, Vec<_>) = lines.partition(|(number, _)| number % 2 == 0);
        let half = |lines: Vec<(usize, String)>| csv(&lines.into_iter().map(|line| line.1).collect::<Vec<_>>());
        let folder = Folder::new().with("0.csv", half(even)).with("1.csv", half(odd));
        let lines = |log: &str, state: &str, workers| -> Vec<_> {
            let peers = free_addresses(2).join(",");
            let line = |(process, output)| {
                let line = format!("{job} {output} {state} -w {workers} --peers {peers} --process #");
                line.replace("rows.csv", "#.csv").replace('#', &format!("{process}"))
            };
            [format!("-o {log}"), String::new()].into_iter().enumerate().map(line).collect()
        };
        let unbroken: Vec<_> = lines("log.unbroken", "", 1).iter().map(|line| start(&folder, line)).collect();
        unbroken.into_iter().for_each(|child| drop(Run::from(child.wait_with_output().unwrap()).rows()));

        let killed = |workers| lines("log", "--state state# --finish", workers);
        kills += kill_until_done(&folder, folder.read("log.unbroken").len(), &mut random, killed);
        assert!(folder.read("log") == folder.read("log.unbroken"), "the log differs for {job}");
        round += 1;
    }
    println!("{kills} kills in {round} runs");
}

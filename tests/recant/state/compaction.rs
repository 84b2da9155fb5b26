//! The store follows what is still needed, and what it drops changes no result.

use std::fs;

use super::workload::{JOBS, csv, epochs};
use crate::command::Folder;

fn stored_bytes(folder: &Folder) -> u64 {
    fs::metadata(folder.path("state/state.sqlite")).unwrap().len()
}

/// Runs a job on ever more of its input, checks the log against one run's, and returns the store's size after each.
fn sizes(job: &str, epochs: &[String], ends: [usize; 3]) -> [u64; 3] {
    let (folder, line) = (Folder::new(), format!("{job} --epoch epoch --on-error skip"));
    let sizes = ends.map(|end| {
        for name in ["rows.csv", "inserts.csv"] {
            fs::write(folder.path(name), csv(&epochs[..end])).unwrap();
        }
        let finish = if end == epochs.len() { "--finish" } else { "" };
        folder.run(&format!("{line} --state state -o log {finish}"), "").rows();
        stored_bytes(&folder)
    });
    assert!(folder.read("log") == folder.run(&line, "").stdout, "the log differs for {job}");
    sizes
}

#[test]
fn rows_of_closed_windows_are_dropped() {
    let sliding = "window rows.csv --diff diff --time time --size 3000 --slide 1000 --lateness 40 --agg sum:value";
    let append_only = "window inserts.csv --append-only --time time --size 1000 --lateness 40 --agg tdigest-p50:value";
    for (job, retracted_share) in [(sliding, 0.1), (append_only, 0.0)] {
        let epochs = epochs(7, 100, 500, retracted_share);
        let [early, _, late] = sizes(&format!("{job} --emit changes"), &epochs, [20, 61, 100]);
        assert!(late <= early + (100 << 10), "{early} bytes grew to {late} for {job}");
    }
}

#[test]
fn a_session_that_never_ends_keeps_only_its_own_rows() {
    let sessions = "window rows.csv --diff diff --time time --key id --session 2000 --lateness 40 --agg sum:value";
    let mut epochs = epochs(8, 100, 500, 0.0);
    for (epoch, lines) in epochs.iter_mut().enumerate() {
        let recode = |line: &str| {
            let [epoch, diff, _, _, time, value] = line.split(',').collect::<Vec<_>>()[..] else { unreachable!() };
            format!("{epoch},{diff},{},k,{time},{value}\n", time.parse::<u32>().unwrap() / 500)
        };
        *lines = lines.lines().map(recode).collect::<String>() + &format!("{epoch},1,on,k,{},1\n", 600 + epoch * 500);
    }
    let [early, _, late] = sizes(&format!("{sessions} --emit closed"), &epochs, [20, 61, 100]);
    assert!(late <= early + (100 << 10), "{early} bytes grew to {late} for sessions");
}

#[test]
fn dropping_rows_changes_no_window_job() {
    for job in JOBS.iter().filter(|job| job.starts_with("window")) {
        let retracted_share = if job.contains("rows.csv") { 0.2 } else { 0.0 };
        sizes(job, &epochs(9, 40, 300, retracted_share), [21, 33, 40]);
    }
}

#[test]
fn retracted_rows_are_dropped() {
    let [early, _, late] = sizes(JOBS[5], &epochs(10, 100, 500, 0.5), [20, 61, 100]);
    assert!(late <= early + (100 << 10), "{early} bytes grew to {late}");
}

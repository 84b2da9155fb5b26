//! Stores that earlier releases wrote still open, whole.
//!
//! Each folder of `fixtures/version-N` is the state of one job after the first 12 epochs of the files beside it.
//! They are never written again: a new format version gets a folder of its own from `todays_version`.

use std::fs;
use std::path::Path;

use super::workload::{JOBS, NAMES, csv, epochs, net};
use crate::command::Folder;

/// Jobs that store what none of [`JOBS`] does.
const MORE_JOBS: [&str; 4] = [
    "repair rows.csv --diff diff --order time --value key --ties value --width 2 --emit changes",
    "trajectory rows.csv --diff diff --time time --position id --emit changes",
    "sql -f types.sql --diff diff --emit changes",
    "sql -f windows.sql --emit changes",
];

/// The files that do not grow.
const FIXED: [(&str, &str); 4] = [
    ("names.csv", NAMES),
    (
        "types.csv",
        "key,count,price,ratio,is_open,day,seen,note\n\
        k0,-3,1.25,1e-300,true,2026-01-05,2026-01-05T09:00:00.000001Z,\"a, é\"\n\
        k1,,,,,,,\n\
        k2,9223372036854775807,-0.05,2.5e300,false,1969-12-31,1969-12-31T23:59:59Z,b\n",
    ),
    (
        "types.sql",
        "SELECT types.*, total FROM 'types.csv' AS types\n\
        LEFT JOIN (SELECT key, sum(value) AS total FROM 'rows.csv' GROUP BY key) AS totals USING (key)\n",
    ),
    (
        "windows.sql",
        "CREATE TABLE latest (id BIGINT PRIMARY KEY, key TEXT) WITH (path = 'inserts.csv');\n\
        CREATE TABLE events (id BIGINT, time BIGINT, value DOUBLE)\n\
        WITH (path = 'rows.csv', diff = 'diff', time = 'time', lateness = '40');\n\
        SELECT key, window_start, median(value) AS middle FROM tumble(events, time, 50) JOIN latest USING (id) GROUP BY ALL\n",
    ),
];

fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) {
    fs::create_dir_all(to.as_ref().parent().unwrap()).unwrap();
    fs::copy(from, to).unwrap();
}

/// Only the state of a query has them.
fn copy_types(from: &Path, to: &Path) {
    if from.join("types.json").exists() {
        copy(from.join("types.json"), to.join("types.json"));
    }
}

/// Puts a packed store in the folder, as `state`.
pub fn unpack(folder: Folder, packed: &Path) -> Folder {
    fs::create_dir(folder.path("state")).unwrap();
    folder.with("state/state.sqlite", zstd::decode_all(fs::File::open(packed).unwrap()).unwrap())
}

/// Each job, with a folder that has its state, its log and all its input.
fn jobs(version: &Path) -> Vec<(String, Folder)> {
    let folder = |number: usize| {
        let saved = version.join(number.to_string());
        let folder = unpack(Folder::new(), &saved.join("state.sqlite.zst"));
        let inputs = fs::read_dir(version).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
        inputs.for_each(|input| copy(input.path(), folder.path("").join(input.file_name())));
        copy(saved.join("log"), folder.path("log"));
        copy_types(&saved, &folder.path("state"));
        folder
    };
    let jobs = fs::read_to_string(version.join("jobs.txt")).unwrap();
    jobs.lines().enumerate().map(|(number, job)| (job.to_owned(), folder(number))).collect()
}

fn assert_goes_on_as_one_run(version: &Path) {
    for (job, folder) in jobs(version) {
        folder.run(&format!("{job} --state state -o log --finish"), "").rows();
        assert!(folder.read("log") == folder.run(&job, "").stdout, "{job} differs");
    }
}

/// The cells of each of `rows` in these columns of the `header`, for those of them that it has.
fn cells<'a>(header: &str, rows: impl IntoIterator<Item = &'a str>, names: &[&str]) -> Vec<Vec<&'a str>> {
    let names_in_rows = || header.lines().next().unwrap().trim_start_matches("epoch,diff,").split(',');
    let picked = |row: &'a str| row.split(',').zip(names_in_rows()).filter(|(_, name)| names.contains(name));
    rows.into_iter().map(|row| picked(row).map(|(cell, _)| cell).collect()).collect()
}

/// Version 1 dropped every row behind the watermark, so its windows differ from those of a fresh run. They stay as
/// they were, and the later ones are a fresh run's.
fn assert_windows_go_on(job: &str, header: &str, [old, resumed, all, fresh]: [Vec<&str>; 4]) {
    const LAST_STORED_TIME: i64 = 196;
    let exact = |rows| cells(header, rows, &["key", "path", "window_start", "window_end", "count"]);
    assert!(!old.is_empty());
    assert_eq!(exact(resumed), exact(old), "{job}");
    let is_later =
        |row: &&str| cells(header, [*row], &["window_start"])[0][0].parse::<i64>().unwrap() > LAST_STORED_TIME;
    assert!(all.into_iter().filter(is_later).eq(fresh.into_iter().filter(is_later)), "{job} differs");
}

#[test]
fn version_1() {
    for (job, folder) in jobs("tests/recant/state/fixtures/version-1".as_ref()) {
        let (old, go_on) =
            (folder.read("log"), |log| folder.run(&format!("{job} --state state -o {log} --finish"), ""));
        let settings = match job.split(' ').next().unwrap() {
            "window" | "group" => "--accuracy 0.01",
            "compare" if job.contains("--order") => "--ties value",
            _ => "",
        };
        let guard = if job.contains("--lateness") && !job.contains("--max-jump") { "--max-jump none" } else { "" };
        let fresh = folder.run(&format!("{job} {settings} {guard}"), "").stdout;
        if job.contains("--emit closed") {
            go_on("log").rows();
            let all = folder.read("log");
            assert!(all.starts_with(&old) && all.lines().count() > old.lines().count());
            let [old, all, fresh] = [&old, &all, &fresh].map(|log| log.lines().skip(1).collect::<Vec<_>>());
            assert_windows_go_on(&job, &folder.read("log"), [old.clone(), old, all, fresh]);
            continue;
        }
        go_on("log").fails(1, &["log", "name a new file", "whole result"]);
        go_on("new").rows();
        let new = folder.read("new");
        assert_eq!(folder.read("log"), old);
        if job.contains("--lateness") {
            let resumed: String = new.split_inclusive('\n').filter(|line| line.starts_with("11,")).collect();
            assert_windows_go_on(&job, &old, [&old, &resumed, &new, &fresh].map(|log| net(log).into_keys().collect()));
        } else {
            assert_eq!(net(&new), net(&fresh), "{job}");
        }
    }
}

#[test]
fn version_2() {
    assert_goes_on_as_one_run("tests/recant/state/fixtures/version-2".as_ref());
}

/// `RECANT_FIXTURES=FOLDER cargo test state::fixtures::todays_version` keeps what this writes.
#[test]
fn todays_version() {
    let scratch = Folder::new();
    let version = std::env::var_os("RECANT_FIXTURES").map_or(scratch.path("fixtures"), Into::into);
    fs::create_dir(&version).expect("fixtures are never written twice");
    let (rows, inserts) = (epochs(11, 16, 8, 0.2), epochs(12, 16, 8, 0.0));
    let growing = |end| [("rows.csv", csv(&rows[..end])), ("inserts.csv", csv(&inserts[..end]))];
    let inputs = |end| FIXED.map(|(name, text)| (name, text.to_owned())).into_iter().chain(growing(end));
    let jobs = Vec::from_iter(JOBS.iter().chain(&MORE_JOBS).map(|job| format!("{job} --epoch epoch --on-error skip")));
    for (number, job) in jobs.iter().enumerate() {
        let folder = inputs(12).fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
        folder.run(&format!("{job} --state state -o log"), "").rows();
        let saved = version.join(number.to_string());
        copy(folder.path("log"), saved.join("log"));
        copy_types(&folder.path("state"), &saved);
        let state = fs::File::open(folder.path("state/state.sqlite")).unwrap();
        fs::write(saved.join("state.sqlite.zst"), zstd::encode_all(state, 9).unwrap()).unwrap();
    }
    inputs(16).for_each(|(name, text)| fs::write(version.join(name), text).unwrap());
    fs::write(version.join("jobs.txt"), jobs.join("\n") + "\n").unwrap();
    assert_goes_on_as_one_run(&version);
}

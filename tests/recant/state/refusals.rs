//! A store that cannot be used gets a clear error, and stays as it is.

use std::fs;
use std::process::Command;

use recant::Store;

use super::workload::{JOBS, csv, epochs};
use crate::command::{Folder, RECANT, Run};

const SUMS: &str = "group --key k --agg sum:v --batch 1 --state state";
const FILE: &str = "state/state.sqlite";

fn used() -> Folder {
    let folder = Folder::new();
    folder.run(SUMS, "k,v\napples,1\npears,2\n").rows();
    folder
}

#[track_caller]
fn assert_refused(folder: &Folder, line: &str, parts: &[&str]) {
    let before = fs::read(folder.path(FILE)).unwrap();
    folder.run(line, "k,v\nplums,3\n").fails(1, parts);
    assert!(fs::read(folder.path(FILE)).unwrap() == before, "the store has changed");
}

fn altered_by(statement: &str) -> Folder {
    let folder = used();
    rusqlite::Connection::open(folder.path(FILE)).unwrap().execute_batch(statement).unwrap();
    folder
}

#[test]
fn another_job() {
    let folder = used();
    assert_refused(&folder, &SUMS.replace("sum:v", "sum:w"), &["another job", "no column `w number`", "v number"]);
    assert_eq!(folder.run(&format!("{SUMS} -w 2 --output csv --stats"), "k,v\n").rows().len(), 2);
}

#[test]
fn a_second_process() {
    let folder = Folder::new();
    let first = Store::open(folder.path("state"), "some job").unwrap();
    folder.run(SUMS, "k,v\n").fails(1, &["state", "another run is using"]);
    drop(first);
    folder.run(SUMS, "k,v\n").rows();
}

#[test]
fn a_newer_format() {
    assert_refused(&altered_by("PRAGMA user_version = 3"), SUMS, &["format version 3", "later release"]);
}

#[test]
fn damage() {
    for statement in [
        "UPDATE segments SET bytes = zeroblob(length(bytes)) WHERE time = 0",
        "UPDATE segments SET time = 0",
        "DELETE FROM segments WHERE time = 0",
        "INSERT INTO segments SELECT * FROM segments",
        "UPDATE saves SET head = zeroblob(length(head))",
        "DELETE FROM saves WHERE time = 2",
        "DELETE FROM saves",
        "DROP TABLE segments",
        "PRAGMA application_id = 7",
    ] {
        assert_refused(&altered_by(statement), SUMS, &["damaged"]);
    }
    let whole = fs::read(used().path(FILE)).unwrap();
    for bytes in [&whole[..whole.len() / 2], &whole[..50], b"not a database, but long enough to be read as one"] {
        assert_refused(&used().with(FILE, bytes), SUMS, &["damaged"]);
    }
}

#[test]
fn flags_that_need_a_state_or_cannot_have_one() {
    let folder = Folder::new().with("file", "");
    folder.run("group --agg count --finish", "k\n").fails(2, &["--state"]);
    folder.run("group --agg count --state file", "k\n").fails(1, &["file", "cannot read or write"]);
}

/// A limit on the size of files fails a write as a full disk does.
#[test]
#[cfg(unix)]
fn a_full_disk_is_an_error_and_the_store_stays_usable() {
    let folder = Folder::new().with("rows.csv", csv(&epochs(3, 60, 200, 0.1)));
    let line = format!("{} --epoch epoch", JOBS[5]);
    for blocks in [300, 700] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec {RECANT} {line} --state state -o log");
        let run = Command::new("sh").args(["-c", &script]).current_dir(folder.path("")).output().unwrap();
        Run::from(run).fails(1, &["cannot read or write the state", "still holds"]);
    }
    folder.run(&format!("{line} --state state -o log"), "").rows();
    assert!(folder.read("log") == folder.run(&line, "").stdout);
}

//! Stores that earlier releases wrote still open, whole.
//!
//! Each folder of `fixtures/version-N` is the state of one job after the first 12 epochs of the CSV files beside it.
//! They are never written again: a new format version gets a folder of its own from `todays_version`.

use std::fs;
use std::path::Path;

use super::workload::{JOBS, NAMES, csv, epochs};
use crate::command::Folder;

const INPUTS: [&str; 3] = ["rows.csv", "inserts.csv", "names.csv"];

fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) {
    fs::create_dir_all(to.as_ref().parent().unwrap()).unwrap();
    fs::copy(from, to).unwrap();
}

fn assert_goes_on_as_one_run(version: &Path) {
    for (number, job) in fs::read_to_string(version.join("jobs.txt")).unwrap().lines().enumerate() {
        let (folder, saved) = (Folder::new(), version.join(number.to_string()));
        INPUTS.iter().for_each(|name| copy(version.join(name), folder.path(name)));
        copy(saved.join("log"), folder.path("log"));
        let packed = fs::File::open(saved.join("state.sqlite.zst")).unwrap();
        fs::create_dir(folder.path("state")).unwrap();
        fs::write(folder.path("state/state.sqlite"), zstd::decode_all(packed).unwrap()).unwrap();

        folder.run(&format!("{job} --state state -o log --finish"), "").rows();
        assert!(folder.read("log") == folder.run(job, "").stdout, "{} differs", saved.display());
    }
}

#[test]
fn version_1() {
    assert_goes_on_as_one_run("tests/recant/state/fixtures/version-1".as_ref());
}

/// `RECANT_FIXTURES=FOLDER cargo test todays_version` keeps what this writes.
#[test]
fn todays_version() {
    let scratch = Folder::new();
    let version = std::env::var_os("RECANT_FIXTURES").map_or(scratch.path("fixtures"), Into::into);
    fs::create_dir(&version).expect("fixtures are never written twice");
    let (rows, inserts) = (epochs(11, 16, 8, 0.2), epochs(12, 16, 8, 0.0));
    let inputs = |end| INPUTS.into_iter().zip([csv(&rows[..end]), csv(&inserts[..end]), NAMES.into()]);
    let jobs = JOBS.map(|job| format!("{job} --epoch epoch --on-error skip"));
    for (number, job) in jobs.iter().enumerate() {
        let folder = inputs(12).fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
        folder.run(&format!("{job} --state state -o log"), "").rows();
        let saved = version.join(number.to_string());
        copy(folder.path("log"), saved.join("log"));
        let state = fs::File::open(folder.path("state/state.sqlite")).unwrap();
        fs::write(saved.join("state.sqlite.zst"), zstd::encode_all(state, 9).unwrap()).unwrap();
    }
    inputs(16).for_each(|(name, text)| fs::write(version.join(name), text).unwrap());
    fs::write(version.join("jobs.txt"), jobs.join("\n") + "\n").unwrap();
    assert_goes_on_as_one_run(&version);
}

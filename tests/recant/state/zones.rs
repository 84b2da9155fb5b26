//! A zone's rules come from the machine, and may differ between runs and between processes.
#![cfg(unix)]

use std::fs;
use std::process::{Child, Command, Stdio};

use crate::cluster::free_addresses;
use crate::command::{Folder, RECANT, Run};

const JOB: &str = "window rows.csv --time t --calendar day --timezone Test/Town --agg count";

/// Has two zone databases, `1` and `2`, in which the town is so many hours east.
fn folder() -> Folder {
    let folder = Folder::new().with("rows.csv", "t\n2026-01-05T22:30:00Z\n");
    for hours in [1, 2_u32] {
        // RFC 8536, version 1: no transitions, one type of local time, and four bytes of names.
        let counts = [0, 0, 0, 0, 1, 4_u32].map(u32::to_be_bytes).concat();
        let zone = [b"TZif", &[0; 16][..], &counts, &(hours * 3600).to_be_bytes(), b"\0\0TST\0"].concat();
        fs::create_dir_all(folder.path(&format!("{hours}/Test"))).unwrap();
        fs::write(folder.path(&format!("{hours}/Test/Town")), zone).unwrap();
    }
    folder
}

fn start(folder: &Folder, database: &str, flags: &str) -> Child {
    let mut command = Command::new(RECANT);
    command.args(format!("{JOB} {flags}").split(' ')).current_dir(folder.path("")).env("TZDIR", folder.path(database));
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Run {
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_state_refuses_other_rules() {
    let folder = folder();
    let run = |database| finish(start(&folder, database, "--state state"));
    let day = ["2026-01-05T00:00:00+01:00,2026-01-06T00:00:00+01:00,1"];
    assert_eq!(run("1").rows(), day);
    run("2").fails(1, &["Test/Town", "TZDIR"]);
    assert_eq!(run("1").rows(), day);
}

#[test]
fn processes_with_other_rules_refuse_to_meet() {
    let (folder, peers) = (folder(), free_addresses(2).join(","));
    let children = [("1", 0), ("2", 1)]
        .map(|(database, process)| start(&folder, database, &format!("--peers {peers} --process {process}")));
    children.map(finish).iter().for_each(|run| run.fails(1, &["zone rules"]));
}

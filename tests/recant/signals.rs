//! SIGINT and SIGTERM.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command};

use crate::command::{Folder, Run};
use crate::streams::spawn;

/// Signals the child once it has printed so many lines, and returns all that it printed.
fn interrupt(mut child: Child, signal: &str, lines: usize) -> Run {
    let (input, mut output, mut stdout) =
        (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()), String::new());
    (0..lines).for_each(|_| assert_ne!(output.read_line(&mut stdout).unwrap(), 0));
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    output.read_to_string(&mut stdout).unwrap();
    let run = Run { stdout, ..child.wait_with_output().unwrap().into() };
    drop(input);
    run.says(&["stopped by a signal"]);
    run
}

#[test]
fn a_silent_pipe_ends_with_its_whole_rows() {
    for signal in ["INT", "TERM"] {
        let mut child = spawn("group --agg sum:v --epoch e --emit changes");
        child.stdin.as_mut().unwrap().write_all(b"e,v\n1,1\n2,20\n2,300\n2,4").unwrap();
        assert_eq!(interrupt(child, signal, 2).rows(), ["1,1,1", "2,-1,1", "2,1,321"]);
    }
}

#[test]
fn files_stop_at_the_end_of_a_logical_time() {
    // The output is far more than a pipe holds, so the run cannot end before the signal.
    let rows = |step: usize| -> String { (0..40_000).step_by(step).map(|n| format!("{},{n}\n", n / 100)).collect() };
    let folder =
        Folder::new().with("all.csv", format!("e,k\n{}", rows(1))).with("few.csv", format!("e,k\n{}", rows(50)));
    let [all, few] = ["all.csv", "few.csv"].map(|name| folder.path(name).display().to_string());
    for job in [
        format!("group {all} --key k --agg count --batch 100 --emit changes"),
        format!("join {all} {few} --on k --kind left --epoch e --emit changes"),
    ] {
        let run = interrupt(spawn(&job), "TERM", 2);
        let rows = run.rows();
        assert!(rows.len() < 40_000 && rows.len().is_multiple_of(100), "{} rows from {job}", rows.len());
    }
}

#[test]
fn a_live_join_of_a_pipe_and_a_file_ends() {
    let folder = Folder::new().with("right.csv", "k,w\n1,x\n");
    let mut child = spawn(&format!("join - {} --on k --emit changes", folder.path("right.csv").display()));
    child.stdin.as_mut().unwrap().write_all(b"k,v\n1,a\n").unwrap();
    assert_eq!(interrupt(child, "INT", 2).rows(), ["0,1,1,a,x"]);
}

//! SIGINT and SIGTERM.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Child;

use crate::command::{Folder, Run};
use crate::streams::spawn;

/// Signals the child once it has printed so many lines, and returns all that it printed.
fn interrupt(mut child: Child, signal: &str, lines: usize) -> Run {
    let (input, mut output, mut stdout) =
        (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()), String::new());
    (0..lines).for_each(|_| assert_ne!(output.read_line(&mut stdout).unwrap(), 0));
    crate::command::signal(&child, signal);
    output.read_to_string(&mut stdout).unwrap();
    let run = Run { stdout, ..child.wait_with_output().unwrap().into() };
    drop(input);
    run.fails(if signal == "INT" { 130 } else { 143 }, &["stopped by a signal"]);
    run
}

fn rows(run: &Run) -> Vec<&str> {
    run.stdout.lines().skip(1).collect()
}

/// Starts a run, and returns once it is reading: a pipe holds far less than these rows.
fn fed(line: &str) -> Child {
    let mut child = spawn(line);
    child.stdin.as_mut().unwrap().write_all(format!("t\n{}", "1\n".repeat(200_000)).as_bytes()).unwrap();
    child
}

#[test]
fn a_silent_pipe_ends_with_its_whole_rows() {
    for signal in ["INT", "TERM"] {
        let mut child = spawn("group --agg sum:v --epoch e --emit changes");
        child.stdin.as_mut().unwrap().write_all(b"e,v\n1,1\n2,20\n2,300\n2,4").unwrap();
        assert_eq!(rows(&interrupt(child, signal, 2)), ["1,1,1", "2,-1,1", "2,1,321"]);
    }
}

#[test]
fn files_stop_at_the_end_of_a_logical_time() {
    // The output is far more than a pipe holds, so the run cannot end before the signal.
    let lines = |step: usize| -> String { (0..40_000).step_by(step).map(|n| format!("{},{n}\n", n / 100)).collect() };
    let folder =
        Folder::new().with("all.csv", format!("e,k\n{}", lines(1))).with("few.csv", format!("e,k\n{}", lines(50)));
    let [all, few] = ["all.csv", "few.csv"].map(|name| folder.path(name).display().to_string());
    for job in [
        format!("group {all} --key k --agg count --batch 100 --emit changes"),
        format!("join {all} {few} --on k --kind left --epoch e --emit changes"),
    ] {
        let run = interrupt(spawn(&job), "TERM", 2);
        let rows = rows(&run);
        assert!(rows.len() < 40_000 && rows.len().is_multiple_of(100), "{} rows from {job}", rows.len());
    }
}

#[test]
fn a_live_join_of_a_pipe_and_a_file_ends() {
    let folder = Folder::new().with("right.csv", "k,w\n1,x\n");
    let mut child = spawn(&format!("join - {} --on k --emit changes", folder.path("right.csv").display()));
    child.stdin.as_mut().unwrap().write_all(b"k,v\n1,a\n").unwrap();
    assert_eq!(rows(&interrupt(child, "INT", 2)), ["0,1,1,a,x"]);
}

#[test]
fn no_file_is_replaced_by_a_part_of_the_result() {
    let names = ["out.csv", "chart.svg", "rejects.jsonl"];
    let folder = names.iter().fold(Folder::new(), |folder, name| folder.with(name, "older"));
    let [out, chart, rejects] = names.map(|name| folder.path(name).display().to_string());
    let run = interrupt(fed(&format!("group --agg count -o {out} --plot {chart} --rejects {rejects}")), "TERM", 0);
    assert_eq!(run.says(&["no result was written"]).stdout, "");
    assert!(names.iter().all(|name| folder.read(name) == "older") && folder.file_count() == names.len());
}

#[test]
fn the_result_of_a_live_pipe_still_goes_to_standard_output() {
    let folder = Folder::new().with("chart.svg", "older");
    let run = interrupt(fed(&format!("group --agg max:t --plot {}", folder.path("chart.svg").display())), "INT", 0);
    assert_eq!((rows(&run), folder.read("chart.svg")), (vec!["1"], "older".into()));
}

#[test]
fn no_window_closes() {
    let run = interrupt(fed("window --time t --size 10 --lateness 5 --agg count --emit closed"), "TERM", 0);
    assert_eq!(rows(&run), [""; 0]);
}

#[test]
fn no_part_of_a_snapshot_is_taken() {
    let folder = Folder::new();
    let line = format!("group --agg sum:t --state {}", folder.path("state").display());
    folder.run(&line, "t\n7\n").rows();
    assert_eq!(interrupt(fed(&format!("{line} --snapshot")), "TERM", 0).stdout, "");
    assert_eq!(folder.run(&line, "t\n").rows(), ["7"]);
}

//! Whatever goes wrong with one process ends them all, with the reason.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use super::{free_addresses, run, start};
use crate::command::{Folder, Run, recant, signal};

const LIVE: &str = "group --agg sum:v --epoch e --emit changes --linger 10ms -w 1";

fn files(first: &str, second: &str) -> Folder {
    Folder::new().with("0.csv", first).with("1.csv", second)
}

#[track_caller]
fn all_fail(folder: &Folder, lines: [&str; 2], code: i32, parts: &[&str]) -> Vec<Run> {
    let runs = run(folder, &lines);
    runs.iter().for_each(|run| run.fails(code, parts));
    runs
}

/// Three processes that have ended one logical time together, and whose inputs are open and silent.
fn under_way(folder: &Folder, flags: &str) -> Vec<Child> {
    let mut children = start(folder, &[&*format!("{LIVE} {flags}"); 3]);
    children.iter_mut().for_each(|child| child.stdin.as_mut().unwrap().write_all(b"e,v\n1,5\n").unwrap());
    let printed = BufReader::new(children[0].stdout.as_mut().unwrap()).lines().nth(1);
    assert_eq!(printed.unwrap().unwrap(), "1,1,15");
    children
}

fn finish_with_open_input(mut child: Child) -> Run {
    let _input = child.stdin.take();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_missing_process_is_named() {
    let peers = free_addresses(2);
    let run = recant(&format!("group --agg count --peers {} --process 0 --peer-timeout 1", peers.join(",")), "");
    run.fails(1, &[&format!("process 1 ({}) could not be reached within 1s", peers[1])]);
}

#[test]
fn an_address_beyond_loopback_needs_a_secret() {
    // The flags are refused before any socket is opened.
    for (peers, process) in [("127.0.0.1:1,0.0.0.0:2", 0), ("127.0.0.1:1,0.0.0.0:2", 1), ("0.0.0.0:2,[::1]:1", 1)] {
        let run = recant(&format!("group --agg count --peers {peers} --process {process}"), "");
        run.fails(2, &["0.0.0.0:2 is not a loopback address", "--peer-secret"]);
    }
}

#[test]
fn processes_run_together_only_with_the_same_secret() {
    let folder = files("v\n1\n", "v\n2\n").with("a", "a".repeat(32)).with("copy", "a".repeat(32) + "\r\n");
    let folder = folder.with("b", "b".repeat(32)).with("short", "password");
    let with = |flags: [&str; 2]| flags.map(|flag| format!("group #.csv --agg sum:v --peer-timeout 300 {flag}"));
    let [first, second] = with(["--peer-secret a", "--peer-secret copy"]);
    assert_eq!(run(&folder, &[&first, &second])[0].rows(), ["3"]);
    for [first, second] in [["--peer-secret a", "--peer-secret b"], ["--peer-secret a", ""]].map(with) {
        all_fail(&folder, [&first, &second], 1, &["secret", "give all the same"]);
    }
    all_fail(&folder, [&with(["--peer-secret short"; 2])[0]; 2], 2, &["short: a secret needs 32 bytes"]);
}

#[test]
fn callers_without_the_secret_neither_stop_nor_hold_up_a_run() {
    let (folder, peers) = (files("v\n1\n", "v\n2\n").with("a", "a".repeat(32)), free_addresses(2));
    let line = |at| format!("group {at}.csv --agg sum:v --peer-secret a --peers {} --process {at}", peers.join(","));
    std::thread::scope(|scope| {
        let first = scope.spawn(|| folder.run(&line(0), ""));
        let call =
            || (0..3000).find_map(|_| TcpStream::connect(&peers[0]).map_err(|_| sleep(Duration::from_millis(10))).ok());
        let _strangers = [&b""[..], b"GET / HTTP/1.1\r\n", b"recant\r\n", b"recant*\n\0\x01x"].map(|bytes| {
            let mut stranger = call().unwrap();
            stranger.write_all(bytes).map(|()| stranger).unwrap()
        });
        assert_eq!(folder.run(&line(1), "").code, Some(0));
        assert_eq!(first.join().unwrap().rows(), ["3"]);
    });
}

#[test]
fn a_killed_process_ends_the_others_while_they_wait_for_input() {
    let folder = Folder::new();
    let mut children = under_way(&folder, "");
    let mut victim = children.remove(1);
    victim.kill().and_then(|()| victim.wait()).unwrap();
    children.into_iter().for_each(|child| finish_with_open_input(child).fails(1, &["process 1", "is lost"]));
}

#[test]
#[cfg(unix)]
fn a_frozen_process_ends_the_others_at_the_deadline() {
    let folder = Folder::new();
    let mut children = under_way(&folder, "--peer-timeout 3");
    let mut victim = children.remove(2);
    signal(&victim, "STOP");
    let runs: Vec<_> = children.into_iter().map(finish_with_open_input).collect();
    victim.kill().and_then(|()| victim.wait()).unwrap();
    runs.iter().for_each(|run| run.fails(1, &["process 2", "no sign of life for 3s"]));
}

#[test]
#[cfg(unix)]
fn a_signal_to_one_process_stops_all_before_the_next_logical_time() {
    let folder = Folder::new();
    let mut children = under_way(&folder, "");
    signal(&children[1], "TERM");
    [0, 2].into_iter().for_each(|process| children[process].stdin.as_mut().unwrap().write_all(b"2,1\n").unwrap());
    let runs: Vec<_> = children.into_iter().map(finish_with_open_input).collect();
    assert!(runs.iter().all(|run| run.code == Some(143) && run.stdout.is_empty()));
    runs[0].says(&["stopped by a signal"]);
}

#[test]
fn the_others_say_whose_silent_input_they_wait_for() {
    let folder = Folder::new();
    let mut children = under_way(&folder, "");
    children.iter_mut().take(2).for_each(|child| child.stdin = None);
    let mut notes = BufReader::new(children[1].stderr.as_mut().unwrap()).lines();
    assert!(notes.any(|note| note.unwrap().starts_with("note: waiting for process 2 (127.0.0.1:")));
    children[2].stdin.take().unwrap().write_all(b"2,1\n").unwrap();
    let runs: Vec<_> = children.into_iter().map(finish_with_open_input).collect();
    assert!(runs.iter().all(|run| run.code == Some(0)));
    assert_eq!(runs[0].stdout, "2,-1,15\n2,1,16\n");
}

#[test]
fn processes_that_differ_say_how_and_write_nothing() {
    let folder = files("t,v\n1,2\n", "v,t\n3,2026-03-02\n").with("log", "older");
    let differ = |lines: [&str; 2], parts: &[&str]| all_fail(&folder, lines, 1, parts);
    let job = "group #.csv --agg count --emit changes -o log";
    differ([job, &format!("{job} --key v")], &["| group: count --emit", "| group by v: count --emit"]);
    differ([job, "group #.csv --agg count"], &["--emit changes`", "--emit result`"]);
    differ([&format!("{job} -w 1"), &format!("{job} -w 3")], &["worker count of 1", "worker count of 3"]);
    differ(["join 0.csv #.csv --on v"; 2], &[r#"input 2 has the columns ["t", "v"] on process 0"#, r#"["v", "t"]"#]);
    differ(["window #.csv --time t --size 1d --agg count"; 2], &["numbers on process 0 and dates on process 1"]);
    all_fail(&folder, ["group #.csv --agg count --rejects log"; 2], 2, &["give each a file of its own"]);
    assert_eq!(folder.read("log"), "older");
}

#[test]
fn a_bad_row_anywhere_stops_the_output_before_its_logical_time() {
    let job = "group #.csv --agg sum:v --epoch e --emit changes";
    for (second, place) in
        [("2,x\n", "1.csv:3: column \"v\""), ("2,\"3\n", "1.csv:3: a quote"), ("1,x\n0,1\n", "1.csv:3")]
    {
        let runs = all_fail(&files("e,v\n0,1\n2,1\n", &format!("e,v\n0,1\n{second}")), [job; 2], 1, &[place]);
        runs[0].says(&["process 1", "failed"]);
        assert!("epoch,diff,sum_v\n0,1,2\n".starts_with(&runs[0].stdout), "{}", runs[0].stdout);
    }
}

#[test]
fn nobody_succeeds_unless_the_result_is_written() {
    let folder = files("d,k\n1,a\n", "d,k\n2000000,a\n");
    all_fail(&folder, ["group #.csv --agg count -o no/such/folder.csv"; 2], 1, &["no/such/folder.csv"]);
    all_fail(&folder, ["join #.csv #.csv --on k --diff d"; 2], 1, &["over a million"]);
}

#[test]
fn diffs_that_pass_the_limit_only_together_are_refused() {
    let half = "d\n5000000000000000000\n";
    all_fail(&files(half, half), ["group #.csv --agg count --diff d"; 2], 1, &["add up past 2^63"]);
}

#[test]
fn what_cannot_run_on_several_processes_is_refused_at_once() {
    let refused = |line: &str, parts: &[&str]| recant(line, "").fails(2, parts);
    let several = |job| format!("{job} --peers {} --process 0", free_addresses(2).join(","));
    refused(&several("group --agg count --upsert id"), &["an upsert needs --version"]);
    refused(&several("window --time t --size 1 --agg count --lateness 1"), &["needs --epoch"]);
    refused(&several("drift --time t --size 1 --lateness 1"), &["needs --epoch"]);
    refused(&several("compare --value v"), &["needs --order"]);
    refused(&several("similar"), &["or --id"]);
    refused(&several("trajectory A.txt"), &["--peers is for pixel rows"]);

    let own = &free_addresses(1)[0];
    refused(&format!("group --agg count --peers {own}"), &["--process"]);
    refused(&format!("group --agg count --peers {own} --process 1"), &["--process 1 is not in --peers"]);
    refused(&format!("group --agg count --peers {own},{own} --process 0"), &["twice"]);
    refused("group --agg count --peers 127.0.0.1 --process 0", &["expected HOST:PORT"]);
}

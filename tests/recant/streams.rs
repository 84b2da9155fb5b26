//! Change logs, pipes, and the same bytes however the work is divided.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::command::{Folder, RECANT, Run, recant};

const LOG: &str = "e,d,k,v\n-5,1,b,1\n-5,1,a,2\n7,-1,a,2\n7,1,a,3\n7,1,b,0\n9,-1,a,3\n";

#[test]
fn changes_are_consolidated_and_sorted_with_retractions_first() {
    let run = recant("group --key k --agg sum:v --epoch e --diff d --emit changes", LOG);
    assert_eq!(run.stdout, "epoch,diff,k,sum_v\n-5,1,a,2\n-5,1,b,1\n7,-1,a,2\n7,1,a,3\n9,-1,a,3\n");
    let chained = recant("group --agg sum:sum_v --epoch epoch --diff diff --emit changes", &run.stdout);
    assert_eq!(chained.rows(), ["-5,1,3", "7,-1,3", "7,1,4", "9,-1,4", "9,1,1"]);
}

#[test]
fn output_is_the_same_for_any_workers_and_batches() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut input, mut live) = (String::from("d,t,k,v\n"), Vec::new());
    for _ in 0..3000 {
        if !live.is_empty() && random.random_bool(0.3) {
            input += &format!("-1,{}\n", live.swap_remove(random.random_range(0..live.len())));
        } else {
            let value = random.random::<f64>() * 10f64.powi(random.random_range(-9..9));
            let row = format!("{},{},{value}", random.random_range(0..200), random.random_range(0..5));
            input += &format!("1,{}\n", live.push_mut(row));
        }
    }
    let folder = Folder::new().with("log.csv", input).with("final.csv", format!("t,k,v\n{}", live.join("\n")));
    let job = "window --time t --key k --size 50 --slide 20 --agg count,sum:v,stddev:v,min:v,median:v,p90:v";
    let fresh = folder.run(&format!("{job} final.csv"), "");
    assert_eq!(fresh.rows().len(), 5 * 12);
    for flags in ["-w 1", "-w 2 --batch 7", "-w 3 --batch 500", "-w 3 --trust-diffs"] {
        assert_eq!(folder.run(&format!("{job} log.csv --diff d {flags}"), "").rows(), fresh.rows(), "{flags}");
    }
}

pub fn spawn(line: &str) -> Child {
    let mut command = Command::new(RECANT);
    command.args(line.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_live_pipe_gets_its_changes_while_it_is_still_open() {
    let mut child = spawn("group --key k --agg count --emit changes --linger 10ms");
    let (mut input, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut next = || lines.next().unwrap().unwrap();
    input.write_all(b"k,v\na,1\n").unwrap();
    assert_eq!([next(), next()], ["epoch,diff,k,count", "0,1,a,1"]);
    input.write_all(b"a,2\n").unwrap();
    assert_eq!([next(), next()], ["1,-1,a,1", "1,1,a,2"]);
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let mut child = spawn("group --key k --agg count");
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"k\na\n").unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
}

#[test]
fn stats_count_rows_and_logical_times() {
    let run = recant("group --key k --agg sum:v --epoch e --diff d --stats", LOG);
    assert_eq!(run.says(&["rows           6\n", "logical times  3\n", "p99", "peak state"]).rows(), ["b,1"]);
}

#[test]
#[cfg(unix)]
fn a_live_join_does_not_wait_for_a_silent_pipe() {
    let folder = Folder::new();
    let fifo = folder.path("right");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let mut child = spawn(&format!("join - {} --on k --emit changes --linger 10ms", fifo.display()));
    let (mut left, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    left.write_all(b"k,v\n1,a\n").unwrap();
    let mut right = std::fs::File::create(fifo).unwrap();
    right.write_all(b"k,w\n1,x\n").unwrap();
    assert!(lines.nth(1).unwrap().unwrap().ends_with(",1,1,a,x"));
    left.write_all(b"1,b\n").unwrap();
    assert!(lines.next().unwrap().unwrap().ends_with(",1,1,b,x"));
    drop((left, right));
    assert!(child.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_closed_pipe_for_rejects_is_an_error() {
    let folder = Folder::new();
    let mut child =
        spawn(&format!("group --agg sum:v --on-error skip --rejects - -o {}", folder.path("out").display()));
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"v\nx\n").unwrap();
    Run::from(child.wait_with_output().unwrap()).fails(1, &["pipe"]);
}

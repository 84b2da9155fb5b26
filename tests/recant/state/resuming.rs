//! One run after another, each of which ends by itself.

use std::fs;

use super::workload::{JOBS, NAMES, csv, epochs};
use crate::command::Folder;

const SUMS: &str = "group --key k --agg sum:v --state state";

#[test]
fn todays_corrections_emit_only_what_they_change() {
    let folder = Folder::new()
        .with("monday.csv", "k,v,d\na,1,1\na,900,1\nb,2,1\n")
        .with("tuesday.csv", "D;V;K\n-1;900;a\n1;9;a\n-1;2;b\n1;2;b\n");
    assert_eq!(folder.run(&format!("{SUMS} --diff d monday.csv"), "").rows(), ["a,901", "b,2"]);
    let run = folder.run(&format!("{SUMS} --diff d tuesday.csv --emit changes -w 3"), "");
    assert_eq!(run.rows(), ["1,-1,a,901", "1,1,a,10"]);
    assert_eq!(folder.run(&format!("{SUMS} --diff d monday.csv tuesday.csv"), "").rows(), ["a,10", "b,2"]);
    folder.run(&format!("{SUMS} --diff d"), "k,v,d\na,900,-1\n").fails(1, &[":2", "no live row"]);
}

#[test]
fn standard_input_is_always_new_and_its_epochs_must_be_later() {
    let (folder, line) = (Folder::new(), format!("{SUMS} --epoch e"));
    assert_eq!(folder.run(&line, "e,k,v\n6,a,1\n7,a,1\n").rows(), ["a,2"]);
    folder.run(&line, "e,k,v\n7,a,1\n").fails(1, &["7"]);
    assert_eq!(folder.run(&line, "e,k,v\n8,a,1\n").says(&["2 rows", "epoch 7"]).rows(), ["a,3"]);
}

#[test]
fn the_watermark_outlasts_a_restart() {
    let folder = Folder::new();
    let line = "window --time t --size 10 --lateness 0 --agg count --batch 1 --emit closed --state state";
    assert_eq!(folder.run(line, "t\n3\n25\n").rows(), ["0,10,1"]);
    assert_eq!(folder.run(&format!("{line} --finish"), "t\n4\n26\n").says(&["1 late row"]).rows(), ["20,30,2"]);
    folder.run(line, "t\n99\n").fails(1, &["--finish"]);
    assert_eq!(folder.run(&format!("{line} --finish"), "t\n").rows(), [""; 0]);
    assert_eq!(folder.run(&line.replace("closed", "result"), "t\n").rows(), ["0,10,1", "20,30,2"]);
}

#[test]
fn a_result_closes_no_window_and_times_keep_their_spelling() {
    let (folder, line) = (Folder::new(), "window --time t --size 1d --lateness 0 --agg count --state state");
    let day = |count| [format!("2026-01-05T00:00:00Z,2026-01-06T00:00:00Z,{count}")];
    assert_eq!(folder.run(line, "t\n2026-01-05 10:00\n").rows(), day(1));
    assert_eq!(folder.run(line, "t\n2026-01-05 11:00\n").rows(), day(2));
    assert_eq!(folder.run(&format!("{line} --emit closed --finish"), "t\n").rows(), day(2));
}

#[test]
fn diffs_of_all_the_runs_count_towards_their_limit() {
    let (folder, rows) = (Folder::new(), "k,v,d\na,0,5000000000000000000\n");
    folder.run(&format!("{SUMS} --diff d"), rows).rows();
    folder.run(&format!("{SUMS} --diff d"), rows).fails(1, &["2^63"]);
}

#[test]
fn a_bad_row_loses_nothing_and_the_mended_file_goes_on() {
    let line = format!("{SUMS} a.csv --batch 2 --emit changes -o log.csv");
    let folder = Folder::new().with("a.csv", "k,v\na,1\na,2\na,4\na,eight\n");
    folder.run(&line, "").fails(1, &["a.csv:5"]);
    let folder = folder.with("a.csv", "k,v\na,1\na,2\na,4\na,8\n");
    folder.run(&line, "").rows();
    assert_eq!(folder.read("log.csv"), "epoch,diff,k,sum_v\n0,1,a,3\n1,-1,a,3\n1,1,a,15\n");
}

#[test]
fn a_log_is_continued_or_begun_and_never_overwritten() {
    let folder = Folder::new().with("mine.csv", "precious\n");
    let run = |flags: &str, rows: &str| folder.run(&format!("{SUMS} --emit changes {flags}"), rows);
    run("-o mine.csv", "k,v\na,1\n").fails(1, &["mine.csv", "not empty"]);
    run("-o log.csv", "k,v\na,1\n").rows();
    run("-o mine.csv", "k,v\nb,2\n").fails(1, &["mine.csv", "does not begin with"]);
    run("-o log.csv --output jsonl", "k,v\nb,2\n").fails(1, &["log.csv", "changes as csv"]);
    assert_eq!(folder.read("mine.csv"), "precious\n");

    fs::write(folder.path("log.csv"), folder.read("log.csv") + "1,1,torn").unwrap();
    run("-o log.csv", "k,v\nb,2\n").rows();
    assert_eq!(folder.read("log.csv"), "epoch,diff,k,sum_v\n0,1,a,1\n1,1,b,2\n");
    run("-o next.csv", "k,v\nc,3\n").rows();
    assert_eq!(folder.read("next.csv"), "epoch,diff,k,sum_v\n2,1,c,3\n");

    run("", "k,v\nd,4\n").rows();
    run("-o next.csv", "k,v\ne,5\n").fails(1, &["next.csv", "not a log that this state was writing"]);
}

#[test]
fn a_growing_file_ends_in_the_result_and_the_chart_of_one_run() {
    let (rows, inserts) = (epochs(5, 24, 25, 0.2), epochs(6, 24, 25, 0.0));
    for job in JOBS {
        let plot = if job.starts_with("join") || job.starts_with("similar") { "" } else { "--plot chart.svg" };
        let line = format!("{job} --epoch epoch --on-error skip {plot}");
        let as_result = line.replace("--emit changes", "").replace("--emit closed", "");
        let mut folder = Folder::new().with("names.csv", NAMES).with("chart.svg", "");
        for (end, line) in [(8, &line), (16, &as_result), (24, &line)] {
            folder = folder.with("rows.csv", csv(&rows[..end])).with("inserts.csv", csv(&inserts[..end]));
            folder.run(&format!("{line} --state state"), "").rows();
        }
        let result = folder.run(&format!("{as_result} --state state"), "");
        folder.run(&format!("{line} --state state --finish"), "").rows();
        let chart = folder.read("chart.svg");
        assert_eq!(result.rows(), folder.run(&as_result, "").rows(), "{job}");
        assert!(chart == folder.read("chart.svg"), "the chart differs for {job}");
    }
}

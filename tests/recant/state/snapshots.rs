//! `--snapshot`: whole tables in, and only their differences out.

use std::collections::BTreeMap;

use rand::RngExt;

use super::workload::{net, random};
use crate::command::Folder;
use crate::real_data::load;

/// A few values in each column, so that rows repeat, and some of them null.
fn table(random: &mut impl rand::Rng) -> String {
    let mut cell = |values: &[&'static str]| values[random.random_range(0..values.len())];
    let rows = cell(&["", "1234", "123456789012"]).chars().map(|_| {
        format!(
            "{},{},{},{}\n",
            cell(&["1", "2", "3", "4"]),
            cell(&["a", "b", ""]),
            cell(&["3", "14"]),
            cell(&["0.1", "7", ""])
        )
    });
    format!("id,k,t,v\n{}", rows.collect::<String>())
}

#[test]
fn each_snapshot_gives_what_a_fresh_run_on_it_gives() {
    let jobs = [
        "group --key k --agg count,sum:v,min:v,distinct:v",
        "group --key k --agg count,max:v,distinct:v --accuracy 0.01",
        "group --upsert id --key k --agg count,sum:v",
        "window --time t --size 10 --slide 5 --agg count,median:v",
        "join - names.csv --on k --kind left",
        "compare --value v --key k",
        "profile",
    ];
    for (seed, job) in jobs.into_iter().enumerate() {
        let (folder, mut random) = (Folder::new().with("names.csv", "k,name\na,first\n"), random(seed as u64));
        let mut log = String::new();
        for day in 0..8 {
            let (table, workers) = (table(&mut random), 1 + day % 2 * 2);
            let line = format!("{job} --emit changes --output jsonl");
            let changes = folder.run(&format!("{line} --snapshot --state state -w {workers}"), &table);
            changes.rows();
            assert_eq!(net(&changes.stdout).len(), changes.stdout.lines().count(), "{job} repeats a change");
            log += &changes.stdout;
            assert_eq!(net(&log), net(&folder.run(&line, &table).stdout), "{job} on day {day}");
        }
    }
}

#[test]
fn a_later_file_adds_to_a_snapshot_and_the_next_snapshot_replaces_both() {
    let folder = Folder::new().with("more.csv", "v\n1\n");
    let run = |rest: &str, rows| folder.run(&format!("group --agg sum:v,min:v --state state {rest}"), rows);
    assert_eq!(run("--snapshot", "v\n5\n20\n").rows(), ["25,5"]);
    assert_eq!(run("more.csv", "").rows(), ["26,1"]);
    assert_eq!(run("--snapshot", "v\n20\n").rows(), ["20,20"]);
    assert_eq!(run("", "v\n300\n").rows(), ["320,20"]);
}

#[test]
fn a_blank_snapshot_changes_nothing_and_one_with_no_rows_empties_the_table() {
    for (name, empty) in [("empty.csv", "v\n"), ("empty.json", "[]")] {
        let (folder, line) = (Folder::new().with(name, empty), "group --agg count --state state");
        folder.run(&format!("{line} --snapshot"), "v\n1\n").rows();
        folder.run(&format!("{line} --snapshot"), "\n").fails(1, &["the snapshot is blank"]);
        assert_eq!(folder.run(line, "v\n2\n").rows(), ["2"]);
        assert_eq!(folder.run(&format!("{line} {name} --snapshot --emit changes"), "").rows(), ["2,-1,2", "2,1,0"]);
    }
}

#[test]
fn a_snapshot_with_a_bad_row_changes_nothing() {
    let (folder, line) = (Folder::new(), "group --agg sum:v --batch 1 --state state");
    folder.run(line, "v\n1\n2\n").rows();
    folder.run(&format!("{line} --snapshot"), "v\n10\n20\nx\n").fails(1, &[":4"]);
    assert_eq!(folder.run(line, "v\n").rows(), ["3"]);
}

#[test]
fn only_the_changes_to_closed_windows_are_late() {
    for upsert in ["", "--upsert id"] {
        let folder = Folder::new();
        let line = format!("window --time t --size 10 --lateness 0 --max-jump none --agg sum:v {upsert}");
        let run = |rows: &str| folder.run(&format!("{line} --snapshot --state state"), &format!("id,t,v\n{rows}"));
        assert_eq!(run("1,1,1\n2,2,2\n3,25,4\n").rows(), ["0,10,3", "20,30,4"]);
        assert_eq!(run("1,1,1\n2,2,2\n3,25,5\n").says(&["0 late rows"]).rows(), ["0,10,3", "20,30,5"]);
        assert_eq!(run("1,1,1\n3,25,6\n").says(&["1 late row"]).rows(), ["0,10,3", "20,30,6"]);
        assert_eq!(run("1,1,1\n").says(&["0 late rows"]).rows(), ["0,10,3"]);
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn influenza_releases_as_whole_files_emit_what_their_change_log_does() {
    let (mut folder, log) = load("revisions/influenza_changes.csv");
    let job = "group --key region,week --agg count,sum:cases,max:cases,p95:cases --emit changes";
    let mut live = BTreeMap::<String, i64>::new();
    let releases: Vec<_> = log.chunk_by(|a, b| a[0] == b[0]).collect();
    for epoch in 0..131 {
        for change in releases.iter().filter(|changes| changes[0][0] == epoch.to_string()).copied().flatten() {
            *live.entry(change[2..].join(",") + "\n").or_default() += change[1].parse::<i64>().unwrap();
        }
        let rows: String = live.iter().map(|(row, &count)| row.repeat(count as usize)).collect();
        folder = folder.with("release.csv", format!("week,region,age_group,week_start,cases\n{rows}"));
        folder.run(&format!("{job} release.csv --snapshot --state state -o log.csv"), "").rows();
    }
    let expected = folder.run(&format!("{job} influenza_changes.csv --epoch epoch --diff diff"), "");
    assert!(expected.rows().len() > 10_000 && folder.read("log.csv") == expected.stdout);
}

//! `recant outliers` and `recant drift`.

use std::collections::BTreeMap;
use std::fs;

use crate::command::{Folder, Run, recant};

pub fn sample() -> Folder {
    Folder::new().with("requests.csv", fs::read("examples/data/requests.csv").unwrap())
}

/// The first cells of each row.
fn leading(run: &Run, cells: usize) -> Vec<String> {
    run.rows().iter().map(|row| row.split(',').take(cells).collect::<Vec<_>>().join(",")).collect()
}

/// Checks that the change log adds up to the result, and that neither depends on the workers.
pub fn assert_changes_add_up(folder: &Folder, line: &str) {
    let (result, changes) = (folder.run(line, ""), folder.run(&format!("{line} --emit changes -w 3"), ""));
    let mut net = BTreeMap::<&str, i64>::new();
    for row in changes.rows() {
        let [_, diff, row] = row.splitn(3, ',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        *net.entry(row).or_default() += diff.parse::<i64>().unwrap();
    }
    result.rows().into_iter().for_each(|row| *net.entry(row).or_default() -= 1);
    assert!(net.len() > result.rows().len() && net.values().all(|&count| count == 0), "{line}");
    assert!(!result.rows().is_empty() && result.stderr == changes.stderr, "{line}");
    assert_eq!(folder.run(&format!("{line} --emit changes -w 1"), "").stdout, changes.stdout);
}

#[test]
fn outliers_are_judged_within_their_key() {
    let rows = "k,v\na,1\na,2\na,3\na,3\na,\na,4\na,13\na,13\nb,13\nb,14\nb,15\nb,16\nb,-6\n";
    let run = recant("outliers --value v --key k", rows);
    assert_eq!(run.stdout, "k,value,count,z,median,mad\na,13,2,6.745,3,1\nb,-6,1,-13.49,14,1\n");
    assert_eq!(leading(&recant("outliers --value v --key k --threshold 7", rows), 2), ["b,-6"]);
}

#[test]
fn an_outlier_is_retracted_when_the_median_comes_to_it() {
    let rows = "e,v\n0,1\n0,2\n0,3\n0,4\n0,13\n1,12\n1,14\n1,15\n";
    let run = recant("outliers --value v --epoch e --emit changes", rows);
    assert_eq!(leading(&run, 3), ["0,1,13", "1,-1,13"]);
}

#[test]
fn values_that_cannot_be_scored_are_named() {
    let many: String = (0..25).map(|key| format!("{key}\x1b,1\n{key}\x1b,1\n{key}\x1b,NaN\n")).collect();
    let run = recant("outliers --value v --key k", &format!("k,v\n{many}"));
    run.says(&["1 value is NaN for the key \"0\\u001b\"", "and 15 more"]);
}

#[test]
fn with_a_time_each_outlying_row_is_printed() {
    let rows =
        "t,v\n2026-01-07,13\n2026-01-02,1\n2026-01-03,2\n2026-01-04,3\n2026-01-05,3\n2026-01-06,4\n2026-01-01,13\n";
    let run = recant("outliers --value v --time t", rows);
    assert_eq!(leading(&run, 3), ["2026-01-01T00:00:00Z,13,2", "2026-01-07T00:00:00Z,13,2"]);
}

#[test]
fn change_logs_add_up_to_the_results() {
    let folder = sample().with("before.csv", "host,latency_ms\nweb-1,40\nweb-2,55\n");
    for command in [
        "outliers requests.csv --value latency_ms --key host",
        "outliers requests.csv --value latency_ms --key host --time time",
        "drift before.csv requests.csv",
        "drift requests.csv --time time --size 2m",
        "drift requests.csv --time time --size 2m --lateness 1m",
    ] {
        assert_changes_add_up(&folder, &format!("{command} --epoch epoch --diff diff"));
    }
}

#[test]
fn two_files_are_compared_path_by_path() {
    let folder = Folder::new()
        .with("old.jsonl", "{\"a\":{\"b\":[1,2]},\"a.b\":\"x\",\"gone\":[]}\n{\"a.b\":null}\n")
        .with("new.jsonl", "{\"a\":{\"b\":[2,5]},\"a.b\":\"x\",\"ab\":true}\n");
    let run = folder.run("drift old.jsonl new.jsonl", "");
    assert!(run.stdout.starts_with("path,jsd,wasserstein,old_count,new_count,old_nulls,new_nulls,"));
    let rows = ["$.a.b[*],0.5,2.0,2,2,0,0", "$.ab,,,0,1,0,0", "$.gone,,,1,0,0,0", r#""$[""a.b""]",0.0,,2,1,1,0"#];
    assert_eq!(leading(&run, 7), rows);
    assert_eq!(leading(&folder.run("drift old.jsonl new.jsonl --path A,$.gone", ""), 7), [rows[0], rows[2]]);
    assert_eq!(leading(&folder.run(r#"drift old.jsonl new.jsonl --path ["a.b"]"#, ""), 7), [rows[3]]);
}

#[test]
fn a_path_without_rows_gets_a_note() {
    let folder = Folder::new().with("in.csv", "t,a\n1,1\n12,2\n");
    for form in ["in.csv in.csv", "in.csv --time t --size 10", "in.csv --time t --size 10 --batch 1 --emit changes"] {
        let run = folder.run(&format!("drift {form} --path a,b -w 3"), "");
        assert!(run.rows().len() == 1 && run.says(&["nothing to compare at $.b"]).stderr.lines().count() == 1);
        assert_eq!(folder.run(&format!("drift {form}"), "").stderr, "");
    }
    assert!(folder.run("drift in.csv --time t --size 20", "").says(&["in one window"]).rows().is_empty());
}

#[test]
fn text_among_numbers_gets_a_note() {
    let folder = Folder::new().with("in.csv", "t,year,name\n1,1999,a\n2,NA,b\n12,2001,c\n25,NA,d\n");
    for form in ["in.csv in.csv", "in.csv --time t --size 10"] {
        let run = folder.run(&format!("drift {form}"), "");
        assert_eq!(run.says(&["$.year", "--null"]).stderr.lines().count(), 1);
        assert_eq!(folder.run(&format!("drift {form} --null NA"), "").stderr, "");
    }
}

#[test]
fn a_csv_cell_and_a_json_value_can_be_the_same() {
    let folder = Folder::new().with("new.jsonl", "{\"n\":1.5,\"s\":\"007\"}\n");
    assert_eq!(leading(&folder.run("drift - new.jsonl", "n,s\n1.50,007\n"), 3), ["$.n,0.0,0.0", "$.s,0.0,"]);
}

#[test]
fn each_window_is_compared_with_the_last_that_has_rows() {
    let run = recant("drift --time t --size 10", "t,v\n1,5\n2,9\n12,5\n13,7\n45,7\n46,5\n");
    assert!(run.stdout.starts_with("path,window_start,jsd,wasserstein,"));
    assert_eq!(
        run.rows(),
        [r#"$.v,10,0.5,1.0,2,2,0,0,2,2,7,6,0,,"[[7,0,0.5],[9,0.5,0]]""#, "$.v,40,0.0,0.0,2,2,0,0,2,2,6,6,10,,[]"]
    );
    let months = recant("drift --time t --calendar month", "t,v\n2026-01-31,1\n2026-02-01,4\n");
    assert_eq!(leading(&months, 4), ["$.v,2026-02-01T00:00:00Z,1.0,3.0"]);
}

#[test]
fn a_late_row_is_reported_once_however_many_paths_it_has() {
    let folder = Folder::new();
    let line = "drift --time t --size 10 --lateness 0 --batch 1 --emit closed --rejects late.jsonl";
    let run = folder.run(line, "t,a,b\n1,1,1\n12,2,1\n3,9,9\n");
    assert_eq!(leading(run.says(&["1 late row"]), 4), ["$.a,10,1.0,1.0", "$.b,10,0.0,0.0"]);
    assert!(folder.read("late.jsonl").lines().map(|row| row.contains("\"line\":4")).eq([true]));
}

#[test]
fn every_form_has_a_chart() {
    let folder = sample();
    for (command, texts) in [
        ("outliers requests.csv --value latency_ms --key host", ["web-2", "<circle"]),
        ("outliers requests.csv --value latency_ms --key host --time time", ["web-2", "2026-03-02T09:"]),
        ("outliers requests.csv --value latency_ms --threshold 1e9", ["no outliers", "<svg"]),
        ("drift requests.csv requests.csv", ["$.latency_ms", "wasserstein"]),
        ("drift requests.csv --time time --size 1m", ["$.latency_ms", "2026-03-02T09:01:00Z"]),
    ] {
        folder.run(&format!("{command} --epoch epoch --diff diff --plot chart.svg"), "").rows();
        let svg = folder.read("chart.svg");
        assert!(texts.iter().all(|text| svg.contains(text)) && !svg.contains("count"), "{command}");
    }
}

#[test]
fn bad_rows_and_flags_are_named() {
    recant("outliers --value v", "v\n1\nhigh\n").fails(1, &[":3", "\"high\" is not a number"]);
    recant("outliers --value v --diff d", "v,d\n1,1\n2,-1\n").fails(1, &[":3", "--trust-diffs"]);
    recant("outliers --value v --threshold -1", "v\n1\n").fails(2, &["threshold", "at least 0"]);
    recant("drift", "v\n1\n").fails(2, &["OLD and NEW"]);
    recant("drift --time t", "t\n1\n").fails(2, &["--size"]);
    recant("drift --time t --size 1 --output prometheus", "t\n1\n").fails(2, &["window and group"]);
    let folder = Folder::new().with("old.jsonl", "{\"a\":1}\n").with("new.jsonl", "{\"a\":1}\n{\"a\":1,\"a\":2}\n");
    folder.run("drift old.jsonl new.jsonl", "").fails(1, &["new.jsonl:2"]);
}

#[test]
fn a_limit_fails_the_run_but_not_for_times_and_identifiers() {
    let file = |month: u32, plan: fn(u32) -> &'static str| {
        let row = |n: u32| format!("{},2026-0{month}-{:02},{}\n", 100 * month + n, n + 1, plan(n));
        format!("id,day,plan\n{}", String::from_iter((0..20).map(row)))
    };
    let folder =
        Folder::new().with("a.csv", file(1, |_| "free")).with("b.csv", file(2, |n| if n < 5 { "pro" } else { "free" }));
    folder.run("drift a.csv b.csv --fail-above 0.2", "").says(&["passes over", "$.day, $.id"]).rows();
    folder.run("drift a.csv b.csv --fail-above 0.2 --path id", "").fails(3, &["$.id"]);
    folder.run("drift a.csv b.csv --fail-above 0.1 --output table -o out", "").fails(3, &["above 0.1 at $.plan\n"]);
    let lines = Vec::from_iter(
        folder.read("out").lines().skip(2).map(|line| Vec::from_iter(line.split_whitespace()).join(" ")),
    );
    assert_eq!(
        lines,
        [r#"$.plan 0.138 "free" 100% to 75%, "pro" 0% to 25%"#, "$.day 1.000 (times)", "$.id 1.000 100 (identifiers)"]
    );
}

#[test]
fn a_limit_fails_the_run_if_values_are_gone() {
    let gate = |new: &str, flags: &str| {
        let folder = Folder::new().with("a.csv", "k,v\na,1\n").with("b.csv", new);
        folder.run(&format!("drift a.csv b.csv --fail-above 0.5 {flags}"), "")
    };
    gate("k,v\n", "").fails(3, &["no value is left at $.k, $.v"]);
    gate("k,w\na,1\n", "").fails(3, &["no value is left at $.v\n"]);
    gate("k,v\na,\n", "--path v").fails(3, &["no value is left at $.v\n"]);
    gate("k,v\na,1\n", "--path k,w").fails(3, &["neither file has anything at $.w\n"]);
    assert_eq!(gate("k,v,w\na,1,2\n", "").rows().len(), 3);
}

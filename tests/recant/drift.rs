//! `recant outliers` and `recant drift`.

use std::collections::BTreeMap;
use std::fs;

use crate::command::{Folder, Run, recant};

fn sample() -> Folder {
    Folder::new().with("requests.csv", fs::read("examples/data/requests.csv").unwrap())
}

/// The first cells of each row.
fn leading(run: &Run, cells: usize) -> Vec<String> {
    run.rows().iter().map(|row| row.split(',').take(cells).collect::<Vec<_>>().join(",")).collect()
}

/// Checks that the change log adds up to the result, and that neither depends on the workers.
fn assert_changes_add_up(folder: &Folder, line: &str) {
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
fn a_mad_of_zero_gives_a_note_and_no_row() {
    for emit in ["result", "changes"] {
        let line = format!("outliers --value v --key k --batch 1 --emit {emit}");
        let run = recant(&line, "k,v\na,5\na,5\na,5\na,5\na,90\nb,7\nb,7\n");
        assert!(run.rows().is_empty() && run.stderr.lines().count() == 1);
        run.says(&["z is undefined for the key \"a\"", "1 value is off the median of 5, by up to 85"]);
        assert_eq!(recant(&line, "k,v\na,5\na,5\na,90\na,6\n").stderr, "");
    }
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
    let folder = sample();
    for command in [
        "outliers requests.csv --value latency_ms --key host",
        "outliers requests.csv --value latency_ms --key host --time time",
    ] {
        assert_changes_add_up(&folder, &format!("{command} --epoch epoch --diff diff"));
    }
}

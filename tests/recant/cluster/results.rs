//! Two and three processes give the bytes of one.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::run;
use crate::command::Folder;

/// Adds `NAME.csv`, and its rows dealt out to `NAME0.csv` and so on. A retraction is seldom dealt where its row was.
fn deal(folder: Folder, name: &str, text: &str, processes: usize) -> Folder {
    let (header, rows) = text.split_once('\n').unwrap();
    let (mut random, mut shares) = (Xoshiro256PlusPlus::seed_from_u64(3), vec![format!("{header}\n"); processes]);
    rows.lines().for_each(|row| shares[random.random_range(0..processes)] += &format!("{row}\n"));
    let folder = folder.with(&format!("{name}.csv"), text);
    (0..).zip(shares).fold(folder, |folder, (process, share)| folder.with(&format!("{name}{process}.csv"), share))
}

/// Every other epoch has one row, so that most processes have nothing for it.
fn change_log(seed: u64) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut log, mut live) = (String::from("e,d,t,k,v\n"), Vec::new());
    for epoch in (-3..9).flat_map(|epoch| vec![epoch; if epoch % 2 == 0 { 60 } else { 1 }]) {
        log += &if !live.is_empty() && random.random_bool(0.3) {
            format!("{epoch},-1,{}\n", live.swap_remove(random.random_range(0..live.len())))
        } else {
            let (minute, key) = (3 * (epoch + 3) + random.random_range(0..20), random.random_range(0..12));
            let value = random.random::<f64>() * 10f64.powi(random.random_range(-9..9));
            format!("{epoch},1,{}\n", live.push_mut(format!("2026-03-02T09:{minute:02}:00Z,k{key},{value}")))
        };
    }
    log
}

/// In a job, `#` marks the files that are dealt out.
#[track_caller]
fn assert_same_as_one(jobs: &[&str]) {
    for (processes, workers) in [(2, 2), (3, 1)] {
        let folder = deal(deal(Folder::new(), "a", &change_log(1), processes), "b", &change_log(2), processes);
        let folder = deal(folder, "table", "k,name\nk1,one\nk2,two\nk3,three\nk4,four\nk5,five\n", processes);
        for job in jobs {
            let job = format!("{job} --epoch e --diff d -w {workers}");
            let one = folder.run(&job.replace('#', ""), "");
            assert!(one.rows().len() > 1, "{job} shows too little");
            for (process, run) in run(&folder, &vec![&*job; processes]).iter().enumerate() {
                assert_eq!(run.code, Some(0), "{job}: {}", run.stderr);
                assert_eq!(run.stdout, if process == 0 { &one.stdout } else { "" }, "{job} on {processes} processes");
            }
        }
    }
}

#[test]
fn windows_are_those_of_one_process() {
    assert_same_as_one(&[
        "window a#.csv --time t --key k --size 7m --slide 3m --agg count,sum:v,p99:v,distinct:v,median:v",
        "window a#.csv --time t --key k --session 2m --agg count,top2:v --emit changes",
    ]);
}

/// The slowest process sets the watermark, so here each has the latest time in every epoch.
#[test]
fn processes_that_keep_pace_find_the_same_rows_late_as_one() {
    let ticks = |epoch: i64| format!("{epoch},1,2026-03-02T09:{:02}:00Z,tick,0\n", 3 * epoch + 29).repeat(2);
    let folder = deal(Folder::new(), "a", &change_log(1), 2);
    let folder = [("a.csv", 2), ("a0.csv", 1), ("a1.csv", 1)].into_iter().fold(folder, |folder, (name, processes)| {
        let text = folder.read(name) + &(-3..9).map(|epoch| ticks(epoch).repeat(processes)).collect::<String>();
        let mut lines: Vec<_> = text.lines().collect();
        lines.sort_by_key(|line| line.split(',').next().unwrap().parse::<i64>().ok());
        folder.with(name, lines.join("\n"))
    });
    for windows in ["--size 5m --slide 1m --emit changes", "--key k --session 2m --emit closed"] {
        let job =
            format!("window a#.csv --time t {windows} --lateness 9m --agg mean:v --epoch e --diff d --trust-diffs");
        let one = folder.run(&job.replace('#', ""), "");
        assert!(!one.stderr.contains("note: 0 late"), "{}", one.stderr);
        assert_eq!(run(&folder, &[&*job; 2])[0].rows(), one.rows(), "{job}");
    }
}

#[test]
fn groups_are_those_of_one_process() {
    assert_same_as_one(&[
        "group a#.csv --key k --agg var:v,min:v,mad:v,entropy:t,exact-distinct:t,hll:v --trust-diffs",
        "group a#.csv --key k --agg sum:v,tdigest-p90:v,heavy2:t,ddsketch:v --emit changes",
        "group a#.csv --key k --agg tdigest-p50:v,heavy2:t --append-only --on-error skip",
    ]);
}

#[test]
fn joins_are_those_of_one_process() {
    assert_same_as_one(&[
        "join a#.csv b#.csv --on k,t --kind full --emit changes",
        "join a#.csv b#.csv --on k --kind asof --time t --ties value",
        "join a#.csv table#.csv --on k --kind left --emit changes",
    ]);
}

#[test]
fn comparisons_are_those_of_one_process() {
    assert_same_as_one(&[
        "compare a#.csv --value v --order t --key k --ties value --emit changes",
        "compare a#.csv --value v --order t --key k --ties value --trend",
    ]);
}

#[test]
fn profiles_are_those_of_one_process() {
    assert_same_as_one(&[
        "profile a#.csv",
        "profile a#.csv --emit changes",
        "profile a#.csv --approximate",
        "profile a#.csv --pairs --emit changes",
    ]);
}

#[test]
fn outliers_and_drift_are_those_of_one_process() {
    assert_same_as_one(&[
        "outliers a#.csv --value v --key k",
        "drift a#.csv b#.csv --path k,v --emit changes",
        "drift a#.csv --time t --size 10m --path k,v",
    ]);
}

#[test]
fn near_duplicates_and_canonical_text_are_those_of_one_process() {
    assert_same_as_one(&[
        "similar a#.csv --id v --threshold 0.3 --emit changes",
        "similar a#.csv --id v --value k --pairs",
        "canon a#.csv",
    ]);
}

#[test]
fn without_epochs_a_long_input_and_an_empty_one_give_the_result_of_one_process() {
    let padding = "x".repeat(2000);
    let rows: String = (0..3000).map(|row| format!("2026-03-02T09:00:{:02}Z,{row},{padding}\n", row % 60)).collect();
    let folder = Folder::new().with("0.csv", "").with("1.csv", format!("t,v,padding\n{rows}"));
    let job = "window #.csv --time t --size 20s --agg count,sum:v -w 1";
    let runs = run(&folder, &[&format!("{job} -o out.csv --stats"), &format!("{job} -o unused.csv")]);
    runs[0].says(&["rows           0"]);
    assert_eq!(folder.read("out.csv"), folder.run(&job.replace('#', "1"), "").stdout);
    assert_eq!((runs[1].code, folder.file_count()), (Some(0), 3));
}

#[test]
fn a_table_counts_from_the_first_epoch_of_any_process() {
    let folder = Folder::new().with("a0.csv", "e,k\n4,x\n").with("a1.csv", "e,k\n9,y\n").with("a2.csv", "e,k\n");
    let folder = folder.with("b0.csv", "k,n\n").with("b1.csv", "k,n\nx,1\n").with("b2.csv", "k,n\nx,2\n");
    let runs = run(&folder, &["join a#.csv b#.csv --on k --epoch e --emit changes -w 1"; 3]);
    assert_eq!(runs[0].rows(), ["4,1,x,1", "4,1,x,2"]);
}

#[test]
fn each_process_reports_the_rows_that_it_read() {
    let folder = Folder::new().with("0.csv", "e,d,t\n1,1,50\n3,1,oops\n");
    let folder = folder.with("1.csv", "e,d,t\n1,1,51\n2,1,7\n2,-1,52\n3,-1,50\n");
    let job = "window #.csv --time t --size 10 --lateness 5 --max-jump none --agg count --epoch e --diff d -w 2";
    let runs = run(&folder, &[&*format!("{job} --on-error skip --rejects rejects#"); 2]);
    assert_eq!(runs[0].says(&["0 late rows", "1 bad row skipped, from 0.csv:3"]).rows(), ["50,60,1"]);
    runs[1].says(&["1 late row", "1 bad row skipped, from 1.csv:4"]);
    let places = |name| folder.read(name).lines().map(|line| line[..24].to_owned()).collect::<Vec<_>>();
    assert_eq!(places("rejects0"), [r#"{"file":"0.csv","line":3"#]);
    assert_eq!(places("rejects1"), [r#"{"file":"1.csv","line":3"#, r#"{"file":"1.csv","line":4"#]);
}

#[test]
fn each_process_gives_its_part_of_a_snapshot() {
    let mut folder = Folder::new();
    for (parts, sum) in [(["1\n20\n", "300\n"], "321"), (["", "20\n4000\n"], "4020"), (["4000\n", ""], "4000")] {
        folder = folder.with("0.csv", format!("v\n{}", parts[0])).with("1.csv", format!("v\n{}", parts[1]));
        assert_eq!(run(&folder, &["group #.csv --agg sum:v --snapshot --state state#"; 2])[0].rows(), [sum]);
    }
}

//! `--follow`.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, thread};

use rand::RngExt;

use crate::command::Folder;
use crate::state::{kills_wanted, net, random};

#[test]
fn the_result_is_replaced_as_rows_and_files_come() {
    let folder = Folder::new().with("logs/a.csv", "k,v\na,1\n");
    let mut running = folder.start("group logs --follow --key k --agg sum:v -o out.csv");
    let mut expect = |rows: &[&str]| running.until(|| folder.rows("out.csv") == rows);
    expect(&["a,1"]);
    folder.append("logs/a.csv", "b,2\n\"c\nd\"");
    expect(&["a,1", "b,2"]);
    folder.append("logs/a.csv", ",3\n");
    folder.append("logs/0.jsonl", "{\"k\":\"a\",\"v\":10}\n");
    expect(&["a,11", "b,2", "\"c", "d\",3"]);
    running.stop().says(&["rows read so far"]);
}

#[test]
fn a_last_row_with_no_line_break_counts_and_is_corrected_if_it_grows() {
    let folder = Folder::new().with("a.csv", "k,v\na,1\na,2");
    let mut running = folder.start("group a.csv --follow --agg sum:v,max:v -o out.csv");
    running.until(|| folder.rows("out.csv") == ["3,2"]);
    folder.append("a.csv", "00\na,4\n");
    running.until(|| folder.rows("out.csv") == ["205,200"]);
    folder.append("a.csv", "a,many\n");
    running.end().fails(1, &["a.csv:5", "many"]);
}

#[test]
fn a_query_follows_two_files_and_keeps_its_order() {
    let script =
        "SELECT name, sum(v) AS total FROM 'a.csv' JOIN 'names.csv' USING (k) GROUP BY name ORDER BY total DESC";
    let folder =
        Folder::new().with("a.csv", "k,v\na,1\nb,2\n").with("names.csv", "k,name\na,Ash\n").with("job.sql", script);
    let mut running = folder.start("sql -f job.sql --follow -o out.csv");
    running.until(|| folder.rows("out.csv") == ["Ash,1"]);
    folder.append("names.csv", "b,Birch\n");
    running.until(|| folder.rows("out.csv") == ["Birch,2", "Ash,1"]);
    running.stop();
}

#[test]
fn a_log_that_is_copied_and_cut_counts_once_and_older_rotations_are_left_alone() {
    let folder = Folder::new().with("app.jsonl.2", "{\"v\":1000}\n");
    thread::sleep(Duration::from_millis(50));
    folder.append("app.jsonl", "{\"v\":1}\n");
    let mut running = folder.start("group app.jsonl --follow --agg sum:v -o out.csv");
    running.until(|| folder.rows("out.csv") == ["1"]);
    folder.append("app.jsonl", "{\"v\":2}\n");
    fs::copy(folder.path("app.jsonl"), folder.path("app.jsonl.1")).unwrap();
    fs::write(folder.path("app.jsonl"), "{\"v\":40}\n{\"v\":500}\n").unwrap();
    running.until(|| folder.rows("out.csv") == ["543"]);
    fs::write(folder.path("app.jsonl"), "{\"v\":7}\n").unwrap();
    running.end().fails(1, &["app.jsonl", "has changed", "--append"]);
}

fn rotate(folder: &Folder, rotations: usize) {
    let name = |number| folder.path(&if number == 0 { "app.csv".to_owned() } else { format!("app.csv.{number}") });
    (0..=rotations).rev().for_each(|number| fs::rename(name(number), name(number + 1)).unwrap());
    folder.append("app.csv", "id,k\n");
}

#[test]
fn each_row_counts_once_through_kills_and_rotations() {
    let (mut random, mut kills) = (random(5), 0);
    while kills < kills_wanted() {
        let (folder, mut counts) = (Folder::new().with("app.csv", "id,k\n0,0\n"), BTreeMap::from([(0, 1)]));
        let line = |workers| {
            format!(
                "group app.csv --follow --key k --agg count,distinct:id --emit changes -o log --state state --batch 7 --linger 20ms -w {workers}"
            )
        };
        let is_whole = |counts: &BTreeMap<i32, i64>| {
            let (log, rows) =
                (folder.rows("log").join("\n"), counts.iter().map(|(k, count)| format!("{k},{count},{count}")));
            log.lines().all(|line| line.split(',').count() == 5)
                && net(&log).into_iter().map(|(row, count)| (row.to_owned(), count)).eq(rows.map(|row| (row, 1)))
        };
        let mut first = folder.start(&line(1));
        first.until(|| is_whole(&counts));
        first.stop();
        let (mut id, mut rotations) = (0, 0);
        for _ in 0..20 {
            let running = folder.start(&line(random.random_range(1..=3)));
            for _ in 0..random.random_range(1..25) {
                let (key, is_rotated) = (random.random_range(0..5), random.random_bool(0.04));
                (id, *counts.entry(key).or_default()) = (id + 1, counts.get(&key).unwrap_or(&0) + 1);
                let row = format!("{id},{key}\n");
                let (start, rest) = row.split_at(random.random_range(0..row.len()));
                folder.append("app.csv", start);
                thread::sleep(Duration::from_millis(random.random_range(0..25)));
                folder.append("app.csv", rest);
                if is_rotated {
                    rotate(&folder, rotations);
                    rotations += 1;
                }
            }
            kills += usize::from(!running.kill());
        }
        let mut last = folder.start(&line(2));
        folder.append("app.csv", "last,9\n");
        counts.insert(9, 1);
        last.until(|| is_whole(&counts));
        last.stop();
        assert!(is_whole(&counts));
    }
}

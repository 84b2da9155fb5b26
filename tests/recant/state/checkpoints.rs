//! A run that goes on from a checkpoint writes what a fresh run does, whatever has become of the checkpoint.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rand::RngExt;

use super::kills::kills_wanted;
use super::workload::{NAMES, csv, epochs, random};
use crate::command::Folder;

/// Each says whether it takes retractions. `#` is its input.
const JOBS: [(&str, bool); 5] = [
    ("group # --diff diff --key key --agg count,sum:value,max:value,p90:value,distinct:id", true),
    ("window # --diff diff --time time --key key --size 900 --slide 300 --agg mean:value,top2:id", true),
    ("group # --upsert id --key key --agg count,min:value", false),
    ("sql -f top.sql --path t=#", true),
    ("sql -f upsert.sql --path t=#", false),
];
const QUERY: &str = "CREATE TABLE names WITH (path = 'names.csv'); \
    CREATE VIEW sums AS SELECT name, window_start, sum(value) AS total, median(value) AS middle \
    FROM tumble(t, time, 500) JOIN names USING (key) WHERE id % 7 > 0 GROUP BY name, window_start; \
    SELECT * FROM sums QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY total DESC) <= 1";
/// So many epochs are enough for a checkpoint.
const FIRST: usize = 600;

/// With a file for each day, of which the first has most of the rows, and the others correct some.
fn days(seed: u64, retracts: bool, count: usize) -> Folder {
    let table = |rule| {
        format!(
            "CREATE TABLE t (id BIGINT, key TEXT, time BIGINT, value DOUBLE) WITH (path = '0.csv', {rule}); {QUERY}"
        )
    };
    let folder = Folder::new()
        .with("names.csv", NAMES)
        .with("top.sql", table("diff = diff"))
        .with("upsert.sql", table("upsert = id"));
    let (all, mut random) = (epochs(seed, FIRST + count, 25, 0.0), random(seed));
    let mut live = Vec::from_iter(all[..FIRST].iter().flat_map(|epoch| epoch.lines()));
    (1..=count).fold(folder.with("0.csv", csv(&all[..FIRST])), |folder, day| {
        let mut lines = vec![all[FIRST + day - 1].clone()];
        live.extend(all[FIRST + day - 1].lines());
        for _ in 0..20 {
            // Near the end are the rows of the days before.
            let first = if random.random_bool(0.5) { 0 } else { live.len() - 100 };
            let old = live.remove(random.random_range(first..live.len()));
            lines.push(if retracts { old.replacen(",1,", ",-1,", 1) + "\n" } else { format!("{old}1\n") });
        }
        folder.with(&format!("{day}.csv"), csv(&lines))
    })
}

/// The job on the files of these days.
fn line(job: &str, days: impl Iterator<Item = usize>) -> String {
    let files = Vec::from_iter(days.map(|day| format!("{day}.csv")));
    job.replace('#', &files.join(if job.starts_with("sql") { " --path t=" } else { " " }))
}

fn files(folder: &Folder) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(
        fs::read_dir(folder.path("state/checkpoint")).into_iter().flatten().map(|it| it.unwrap().path()),
    );
    files.sort();
    files
}

/// Only a run that reads none of the stored rows gets past this.
fn spoil_stored_rows(folder: &Folder) {
    let store = rusqlite::Connection::open(folder.path("state/state.sqlite")).unwrap();
    store
        .execute_batch(
            "UPDATE segments SET bytes = zeroblob(9) WHERE length(bytes) = (SELECT max(length(bytes)) FROM segments)",
        )
        .unwrap();
}

#[test]
fn each_day_equals_a_fresh_run_and_replays_nothing() {
    for (seed, (job, retracts)) in (0..).zip(JOBS) {
        let folder = days(seed, retracts, 4);
        let mut log = String::new();
        for day in 0..=4 {
            let (stored, fresh) = (
                format!("{} --state state -w {}", line(job, day..=day), 1 + day % 3),
                folder.run(&line(job, 0..=day), ""),
            );
            if day % 2 == 0 {
                assert_eq!(folder.run(&stored, "").rows(), fresh.rows(), "{job}, day {day}");
                log = fresh.rows().iter().map(|row| format!("0,1,{row}\n")).collect();
            } else {
                log += &folder.run(&format!("{stored} --emit changes"), "").stdout;
                let mut rows = fresh.rows();
                rows.sort_unstable();
                assert_eq!(
                    Vec::from_iter(super::net(&log)),
                    Vec::from_iter(rows.into_iter().map(|row| (row, 1))),
                    "{job}, day {day}"
                );
            }
            assert!(!files(&folder).is_empty(), "{job} has no checkpoint on day {day}");
            if day == 2 {
                spoil_stored_rows(&folder);
            }
        }
    }
}

#[test]
fn an_unmatched_retraction_is_still_found() {
    let (folder, job) = (days(1, true, 0).with("1.csv", csv(&["999,-1,1,k1,1,1\n".into()])), |day| {
        format!("{} --state state", line(JOBS[0].0, day..=day))
    });
    folder.run(&job(0), "").rows();
    spoil_stored_rows(&folder);
    folder.run(&job(1), "").fails(1, &["1.csv:2", "no live row"]);
}

#[test]
fn a_damaged_or_outdated_checkpoint_is_dropped() {
    let mut random = random(4);
    for (seed, (job, retracts)) in (0..).zip(JOBS) {
        let folder = days(seed, retracts, 5);
        let stored = |day| folder.run(&format!("{} --state state", line(job, day..=day)), "");
        stored(0).rows();
        let first = Vec::from_iter(files(&folder).into_iter().map(|path| (fs::read(&path).unwrap(), path)));
        for day in 1..=5 {
            for path in files(&folder).into_iter().filter(|path| day == 1 || !path.ends_with("manifest")) {
                let mut bytes = fs::read(&path).unwrap();
                match day {
                    1 | 2 => (0..bytes.len()).step_by(200).for_each(|at| bytes[at] ^= 1 << random.random_range(0..8)),
                    3 => bytes.truncate(bytes.len() / 2),
                    _ => bytes.clear(),
                }
                fs::write(path, bytes).unwrap();
            }
            first.iter().filter(|_| day == 5).for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
            assert_eq!(stored(day).rows(), folder.run(&line(job, 0..=day), "").rows(), "{job}, day {day}");
        }
    }
}

#[test]
fn runs_that_are_killed_end_in_the_result_of_a_fresh_one() {
    const DAYS: usize = 12;
    let (mut random, mut kills, mut round) = (random(6), 0, 0);
    while kills < kills_wanted() {
        let (job, retracts) = JOBS[round % JOBS.len()];
        let (folder, mut took) = (days(round as u64, retracts, DAYS), Duration::from_millis(100));
        for day in 0..=DAYS {
            loop {
                let line =
                    format!("{} --state state -o out.csv -w {}", line(job, day..=day), random.random_range(1..=3));
                let (began, running) = (Instant::now(), folder.start(&line));
                if random.random_bool(0.35) {
                    running.end().rows();
                    took = began.elapsed();
                    break;
                }
                std::thread::sleep(took.mul_f64(random.random_range(0.2..1.1)));
                kills += usize::from(!running.kill());
            }
        }
        assert_eq!(folder.read("out.csv"), folder.run(&line(job, 0..=DAYS), "").stdout, "{job}");
        round += 1;
    }
}

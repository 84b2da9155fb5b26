//! `--deleted`, `--version` and `--expire`, against a map.

use std::collections::BTreeMap;

use rand::RngExt;

use crate::command::{Folder, recant};
use crate::state::{net, random};

/// The rows of a change log up to this epoch, with their counts.
fn until(log: &str, epoch: i64) -> Vec<(String, i64)> {
    let lines = log
        .split_inclusive('\n')
        .skip(1)
        .filter(|line| line.split(',').next().unwrap().parse::<i64>().unwrap() <= epoch);
    net(&lines.collect::<String>()).into_iter().map(|(row, count)| (row.to_owned(), count)).collect()
}

/// Runs the job on each of these parts of its input in turn, and returns the change log.
fn log(job: &str, header: &str, epochs: &[String], seed: u64) -> String {
    let (folder, workers) = (Folder::new(), 1 + seed % 2 * 2);
    for part in epochs.chunks(if seed < 2 { epochs.len() } else { 4 }) {
        folder
            .run(
                &format!("{job} --epoch e --emit changes --state state -o log -w {workers}"),
                &(header.to_owned() + &part.concat()),
            )
            .rows();
    }
    folder.read("log")
}

#[test]
fn the_greatest_version_stands_even_if_it_is_a_delete() {
    for seed in 0..4 {
        let (mut random, mut table, mut epochs, mut states) = (random(seed), BTreeMap::new(), Vec::new(), Vec::new());
        for epoch in 0..16 {
            let mut lines = String::new();
            for _ in 0..random.random_range(1..12) {
                let (id, version, value) =
                    (random.random_range(0..9), epoch + random.random_range(0..8), random.random_range(0..99));
                let mark = ["true", "1", "false", "", "", "0"][random.random_range(0..6)];
                lines += &format!("{epoch},{id},{version},{mark},{value}\n");
                if table.get(&id).is_none_or(|&(own, _)| own <= version) {
                    table.insert(id, (version, (mark != "true" && mark != "1").then_some(value)));
                }
            }
            epochs.push(lines);
            states.push(Vec::from_iter(
                table.iter().filter_map(|(id, (_, value))| Some((format!("{id},{}", (*value)?), 1))),
            ));
        }
        let log =
            log("group --upsert id --version n --deleted gone --key id --agg sum:v", "e,id,n,gone,v\n", &epochs, seed);
        (0..)
            .zip(states)
            .for_each(|(epoch, state)| assert_eq!(until(&log, epoch), state, "seed {seed}, epoch {epoch}"));
    }
}

#[test]
fn a_key_that_has_expired_is_new_and_its_old_row_stays() {
    for seed in 0..4 {
        let (mut random, mut live, mut counts) = (random(seed), BTreeMap::new(), BTreeMap::<i64, i64>::new());
        let (mut epochs, mut states, mut watermark) = (Vec::new(), Vec::new(), 0);
        for epoch in 0..20 {
            let rows = Vec::from_iter(
                (0..random.random_range(1..6))
                    .map(|_| (random.random_range(0..14), 100 + epoch * 7 + random.random_range(0..7))),
            );
            // Rows of closed windows stay, so whether their keys are known shows only in the rejects.
            for (id, time) in BTreeMap::from_iter(rows.iter().copied()) {
                if let Some(old) = live.insert(id, time).filter(|old| old / 10 * 10 + 10 > watermark) {
                    *counts.entry(old / 10 * 10).or_default() -= 1;
                }
                *counts.entry(time / 10 * 10).or_default() += 1;
            }
            watermark = watermark.max(BTreeMap::from_iter(rows.iter().copied()).values().max().unwrap() - 15);
            epochs.push(String::from_iter(
                BTreeMap::from_iter(rows).iter().map(|(id, time)| format!("{epoch},{id},{time}\n")),
            ));
            states.push(Vec::from_iter(
                counts
                    .iter()
                    .filter(|it| *it.1 > 0)
                    .map(|(start, count)| (format!("{start},{},{count}", start + 10), 1)),
            ));
        }
        let log = log(
            "window --upsert id --expire 5 --time t --size 10 --lateness 15 --agg count",
            "e,id,t\n",
            &epochs,
            seed,
        );
        (0..)
            .zip(states)
            .for_each(|(epoch, state)| assert_eq!(until(&log, epoch), state, "seed {seed}, epoch {epoch}"));
    }
    let (job, rows) =
        ("window --upsert id --time t --size 10 --lateness 0 --agg count --batch 1", "id,t\n1,1\n2,50\n2,51\n1,52\n");
    assert_eq!(recant(job, rows).says(&["1 late row"]).rows(), ["0,10,1", "50,60,2"]);
    assert_eq!(recant(&format!("{job} --expire 5"), rows).says(&["0 late rows"]).rows(), ["0,10,1", "50,60,2"]);
}

#[test]
fn a_row_with_no_version_or_an_unclear_mark_is_bad() {
    let job = "group --upsert id --version n --deleted gone --agg count";
    recant(job, "id,n,gone\n1,,\n").fails(1, &[":2", "\"n\"", "newest"]);
    recant(job, "id,n,gone\n1,1,maybe\n").fails(1, &[":2", "\"gone\"", "maybe"]);
    assert_eq!(recant(job, "id,n,gone\n1,2026-01-05 10:00,\n1,2026-01-05T09:00:00Z,true\n").rows(), ["1"]);
}

#[test]
fn a_misspelt_mark_or_version_is_an_error_where_the_flags_are_for_several_inputs() {
    let folder =
        Folder::new().with("a.csv", "id,n,gone\n1,1,true\n2,1,\n").with("q.sql", "SELECT count(*) FROM 'a.csv'");
    let run = |flags: &str| folder.run(&format!("sql -f q.sql --upsert id {flags}"), "");
    assert_eq!(run("--deleted gone --version n").rows(), ["1"]);
    run("--deleted gnoe").fails(1, &["no column \"gnoe\""]);
    run("--version m").fails(1, &["no column \"m\""]);
}

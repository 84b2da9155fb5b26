//! Seeded input, and jobs that between them use every kind of journal.

use std::collections::BTreeMap;
use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const HEADER: &str = "epoch,diff,id,key,time,value\n";

/// Each job reads `rows.csv`, which has retractions, or `inserts.csv`, which has none.
pub const JOBS: [&str; 17] = [
    "window rows.csv --diff diff --time time --key key --size 90 --slide 30 --lateness 40 --max-jump 500 \
        --agg count,sum:value,p90:value --emit changes",
    "window rows.csv --diff diff --trust-diffs --time time --key key --size 50 --lateness 20 \
        --agg count,median:value --emit closed",
    "window rows.csv --diff diff --time time --key key --session 9 --lateness 30 --agg count,max:value --emit changes",
    "window inserts.csv --upsert id --time time --key key --session 9 --lateness 30 --agg count --emit changes",
    "window inserts.csv --append-only --time time --size 200 --lateness 50 --agg tdigest-p50:value,heavy2:id \
        --emit changes",
    "group rows.csv --diff diff --key key --agg mean:value,distinct:id --emit changes --output jsonl",
    "group inserts.csv --upsert id --key key --agg count,sum:value --emit changes",
    "join rows.csv names.csv --diff diff --on key --kind full --emit changes",
    "compare rows.csv --diff diff --key key --order time --value value --ties value --emit changes",
    "compare inserts.csv --key key --value value --emit changes",
    "drift rows.csv --diff diff --time time --size 60 --lateness 40 --emit changes",
    "outliers rows.csv --diff diff --key key --value value --threshold 1 --emit changes",
    "profile rows.csv --diff diff --emit changes",
    "profile inserts.csv --upsert id --approximate --emit changes",
    "profile inserts.csv --approximate --append-only --emit changes",
    "profile rows.csv --diff diff --pairs --max-fields 3 --emit changes",
    "similar rows.csv --diff diff --id time --threshold 0.5 --emit changes",
];

pub const NAMES: &str = "key,name\nk0,zero\nk1,one\nk9,nine\n";

pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// The lines of each epoch. Event time rises by one with each row, and a tenth of the rows are up to 80 behind.
pub fn epochs(seed: u64, count: usize, rows_each: usize, retracted_share: f64) -> Vec<String> {
    let (mut random, mut live) = (random(seed), Vec::<String>::new());
    let mut epoch = |epoch: usize| {
        let mut lines = String::new();
        for now in epoch * rows_each..(epoch + 1) * rows_each {
            if !live.is_empty() && random.random_bool(retracted_share) {
                let row = live.remove(random.random_range(live.len().saturating_sub(60)..live.len()));
                writeln!(lines, "{epoch},-1,{row}").unwrap();
            } else {
                let time = 100 + now - if random.random_bool(0.1) { random.random_range(0..80) } else { 0 };
                let (id, key) = (now / 4 + random.random_range(0..9), random.random_range(0..5));
                let row = live.push_mut(format!("{id},k{key},{time},{}", random.random_range(0.0..1e3)));
                writeln!(lines, "{epoch},1,{row}").unwrap();
            }
        }
        lines
    };
    (0..count).map(&mut epoch).collect()
}

pub fn csv(epochs: &[String]) -> String {
    HEADER.to_owned() + &epochs.concat()
}

/// The rows that a change log leaves, with their counts. It may be CSV or JSON Lines.
pub fn net(log: &str) -> BTreeMap<&str, i64> {
    let mut counts = BTreeMap::new();
    for line in log.lines().filter(|line| !line.starts_with("epoch,")) {
        let [_, diff, row] = line.splitn(3, ',').collect::<Vec<_>>()[..] else { panic!("{line} is no change") };
        *counts.entry(row).or_default() += diff.trim_start_matches("\"diff\":").parse::<i64>().unwrap();
    }
    counts.retain(|_, count| *count != 0);
    counts
}

//! Public data sets against plain loops. `RECANT_DATA` names their folder; see docs/internals/development.md.

use std::collections::BTreeMap;
use std::io::read_to_string;
use std::{env, fs};

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;

use crate::command::Folder;

/// A folder that holds the data file under its own name, and the file's rows.
pub fn load(path: &str) -> (Folder, Vec<Vec<String>>) {
    let root = env::var("RECANT_DATA").expect("RECANT_DATA must name the folder of the data sets");
    let bytes = fs::read(format!("{root}/{path}")).unwrap();
    let text = if path.ends_with(".gz") {
        read_to_string(MultiGzDecoder::new(&bytes[..]))
    } else {
        read_to_string(&bytes[..])
    };
    let rows = text.unwrap().lines().skip(1).map(|line| line.split(',').map(String::from).collect()).collect();
    (Folder::new().with(path.rsplit('/').next().unwrap(), bytes), rows)
}

#[test]
#[ignore = "needs the public data sets"]
fn flight_delays_match_a_plain_loop_for_any_workers_and_batches() {
    let (folder, flights) = load("flights/flights.csv.gz");
    let mut windows: BTreeMap<(&str, i64), Vec<Option<i32>>> = BTreeMap::new();
    for flight in &flights {
        let quarter = flight[0].parse::<Timestamp>().unwrap().as_second() / 900;
        (quarter - 3..=quarter)
            .for_each(|start| windows.entry((&flight[5], start * 900)).or_default().push(flight[7].parse().ok()));
    }

    let job = "window flights.csv.gz --time sched_dep --key origin --size 1h --slide 15m \
               --agg count,mean:dep_delay,p99:dep_delay";
    let run = folder.run(&format!("{job} -w 1"), "");
    assert_eq!(run.rows().len(), windows.len());
    for (line, ((origin, start), rows)) in run.rows().into_iter().zip(windows) {
        let mut delays: Vec<i32> = rows.iter().flatten().copied().collect();
        delays.sort_unstable();
        let [start, end] = [start, start + 3600].map(|second| Timestamp::from_second(second).unwrap());
        let cells: Vec<_> = line.split(',').collect();
        assert_eq!(cells[..4].join(","), format!("{origin},{start},{end},{}", rows.len()));
        if delays.is_empty() {
            assert_eq!(cells[4..], ["", ""]);
            continue;
        }
        assert_eq!(cells[4].parse(), Ok(f64::from(delays.iter().sum::<i32>()) / delays.len() as f64), "{line}");
        let p99 = f64::from(delays[(99 * delays.len()).div_ceil(100) - 1]);
        assert_eq!(cells[5].parse(), Ok(p99), "{line}");
    }
    // With --stats, the batches are kept apart even though they cannot change the result.
    for flags in ["-w 2 --batch 997 --stats", "-w 3 --batch 100000 --stats", "-w 3 --batch 1"] {
        assert!(folder.run(&format!("{job} {flags}"), "").stdout == run.stdout, "{flags}");
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn influenza_changes_add_up_to_a_fresh_sum_at_every_release() {
    let (folder, log) = load("revisions/influenza_changes.csv");
    let job = "group influenza_changes.csv --epoch epoch --diff diff --key region --agg sum:cases --emit changes";
    let run = folder.run(job, "");
    let changes: Vec<Vec<&str>> = run.rows().into_iter().map(|line| line.split(',').collect()).collect();

    let (mut table, mut output) = (BTreeMap::<&[String], i64>::new(), BTreeMap::<(&str, i64), i64>::new());
    let releases: Vec<_> = log.chunk_by(|a, b| a[0] == b[0]).collect();
    assert_eq!(releases.len(), 131);
    for release in releases {
        release.iter().for_each(|row| *table.entry(&row[2..]).or_default() += row[1].parse::<i64>().unwrap());
        let mut fresh = BTreeMap::<&str, i64>::new();
        for (row, count) in table.iter().filter(|(_, count)| **count != 0) {
            *fresh.entry(&row[1]).or_default() += count * row[4].parse::<i64>().unwrap();
        }
        for change in changes.iter().filter(|change| change[0] == release[0][0]) {
            *output.entry((change[2], change[3].parse().unwrap())).or_default() += change[1].parse::<i64>().unwrap();
        }
        output.retain(|_, count| *count != 0);
        assert_eq!(output, fresh.into_iter().map(|row| (row, 1)).collect(), "epoch {}", release[0][0]);
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn the_influenza_log_gives_the_bytes_of_its_final_table_for_every_aggregate() {
    let names = "sum mean var min max median mad entropy p99 exact-p99 hdr-p99 tdigest-p99 distinct exact-distinct top3 \
                 heavy3 ewma ddsketch hll hdr tdigest";
    let list: Vec<_> = names.split(' ').map(|name| format!("{name}:cases")).collect();
    let job = format!(
        "window --time week_start --key region --size 364d --half-life 30d --accuracy 0.01 --agg {}",
        list.join(",")
    );
    let fresh = load("revisions/influenza_final.csv").0.run(&format!("{job} influenza_final.csv"), "");
    let log = load("revisions/influenza_changes.csv").0;
    let replayed = log.run(&format!("{job} influenza_changes.csv --epoch epoch --diff diff -w 3"), "");
    assert!(fresh.rows().len() > 50 && replayed.rows() == fresh.rows());
}

//! Gets and both feeds against a list of rows, after every logical time and across kills.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::api::*;
use super::service::{Service, Subscription, windows};
use crate::command::Folder;

const LATENESS: i64 = 25;

/// (key, time, value)
type Row = (char, i64, i64);

/// Windows of 10, every 5, each with its key and its start.
type Windows = BTreeMap<(char, i64), Vec<i64>>;

fn starts(time: i64) -> impl Iterator<Item = i64> {
    (time - 9..=time).filter(|start| start % 5 == 0)
}

/// As (line, end).
fn results(windows: &Windows) -> Vec<(String, i64)> {
    let line = |((key, start), values): ((char, i64), Vec<i64>)| {
        let (sum, max) = (values.iter().sum::<i64>(), values.iter().max().unwrap());
        (format!("{key},{start},{},{},{sum},{max}", start + 10, values.len()), start + 10)
    };
    windows.clone().into_iter().filter(|(_, values)| !values.is_empty()).map(line).collect()
}

/// What a subscriber has added up.
#[derive(Default)]
struct Replica {
    time: Option<u64>,
    counts: BTreeMap<String, i64>,
}

impl Replica {
    #[track_caller]
    fn agrees<'a>(&mut self, subscription: &mut Subscription, time: u64, lines: impl Iterator<Item = &'a String>) {
        while self.time < Some(time) {
            let (next, rows) = subscription.next().unwrap();
            assert!(self.time.replace(next) < Some(next));
            rows.into_iter().for_each(|(line, diff)| *self.counts.entry(line).or_default() += diff);
        }
        self.counts.retain(|_, count| *count != 0);
        assert_eq!(self.counts, lines.map(|line| (line.clone(), 1)).collect());
    }
}

#[test]
fn gets_snapshots_and_resumed_feeds_match_a_fresh_computation() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(8));
    let options = windows("count,sum:v,max:v", |window| {
        (window.slide, window.lateness, window.max_jump) = ("5".into(), LATENESS.to_string(), "none".into());
    });
    let mut open = Windows::new();
    let (mut live, mut watermark, mut time, mut late_rows) = (Vec::<Row>::new(), i64::MIN, 0, 0);
    let mut replicas = [Replica::default(), Replica::default()];
    for workers in [1, 3, 1, 3, 3, 1] {
        let Service { client, .. } = &Service::start(&folder.path(""), &format!("-w {workers}"));
        client.create("j", JobOptions { diff: "d".into(), ..options.clone() }).unwrap();
        let feeds = [Feed::Changes, Feed::Closed];
        let [mut changes, mut closed] = [0, 1].map(|feed| client.subscribe("j", feeds[feed], replicas[feed].time));
        for step in 0..25 {
            let (mut text, mut late, mut inserted) = ("k,t,v,d\n".to_owned(), Vec::new(), Vec::new());
            for line in 2..random.random_range(2..14) {
                let (row, diff) = match !live.is_empty() && random.random_bool(0.3) {
                    true => (live[random.random_range(live.len().saturating_sub(30)..live.len())], -1),
                    // No two rows have the same value, so none cancels another within an add.
                    false => {
                        let (key, at) = (random.random_range('a'..'d'), 4 * time as i64 - random.random_range(0..50));
                        ((key, at, 100 * time as i64 + line as i64), 1)
                    }
                };
                text += &format!("{},{},{},{diff}\n", row.0, row.1, row.2);
                late.extend(starts(row.1).any(|start| start + 10 <= watermark).then_some(line));
                for start in starts(row.1).filter(|start| start + 10 > watermark) {
                    let values = open.entry((row.0, start)).or_default();
                    if diff > 0 { values.push(row.2) } else { values.retain(|value| *value != row.2) }
                }
                if diff > 0 { inserted.push(row) } else { live.retain(|other| *other != row) }
            }
            watermark = inserted.iter().map(|row| row.1 - LATENESS).fold(watermark, i64::max);
            live.append(&mut inserted);
            (time, late_rows) = (time + 1, late_rows + late.len());

            let answer = client.add("j", &text).unwrap();
            assert_eq!((answer.logical_time, answer.rejected.iter().map(|row| row.line).collect()), (time, late));
            let results = results(&open);
            let all = || results.iter().map(|(line, _)| line);
            let ended = || results.iter().filter(|(_, end)| *end <= watermark).map(|(line, _)| line);
            assert_eq!(client.get("j"), all().cloned().collect::<Vec<_>>());
            // The last few are left unread, for the next service to send.
            if step < 20 {
                replicas[0].agrees(&mut changes, time, all());
                replicas[1].agrees(&mut closed, time, ended());
            }
            Replica::default().agrees(&mut client.subscribe("j", Feed::Changes, None), time, all());
            Replica::default().agrees(&mut client.subscribe("j", Feed::Closed, None), time, ended());
        }
    }
    assert!(late_rows > 20 && replicas[1].counts.len() > 100);
}

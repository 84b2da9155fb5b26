//! Edits are local, and state follows what later rows can need.

use std::cell::Cell;
use std::cmp::Ordering;

use recant_operators::prelude::*;
use serde::{Deserialize, Serialize};

use super::{FINISH, Job, LAG, Output};
use crate::generate::{history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts};
use crate::model::time::Row;

fn assert_an_insert_emits_three_changes(rows: i64) {
    let middle = rows / 2 * 2;
    let history = [inserts((0..rows).map(|index| (0, (2 * index, 0)))), inserts([(0, (middle + 1, 0))])];
    let mut emitted = LAG.dataflow().run(SETUPS[0], &history).changes.swap_remove(1);
    emitted.sort();
    let pair = |later, earlier| Output::Pair(0, (middle + later, 0), Some((middle + earlier, 0)));
    assert_eq!(emitted, [(pair(1, 0), 1), (pair(2, 0), -1), (pair(2, 1), 1)]);
}

#[test]
fn an_insert_into_fifty_thousand_rows_emits_three_changes() {
    assert_an_insert_emits_three_changes(50_000);
}

#[test]
#[ignore = "slow in a debug build"]
fn an_insert_into_a_million_rows_emits_three_changes() {
    assert_an_insert_emits_three_changes(1_000_000);
}

thread_local!(static CLONES_AND_COMPARISONS: Cell<usize> = const { Cell::new(0) });

/// A position that counts the work done on it.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Counted(i64);

impl Clone for Counted {
    fn clone(&self) -> Self {
        CLONES_AND_COMPARISONS.set(CLONES_AND_COMPARISONS.get() + 1);
        Self(self.0)
    }
}

impl Ord for Counted {
    fn cmp(&self, other: &Self) -> Ordering {
        self.clone().0.cmp(&other.0)
    }
}

impl PartialOrd for Counted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[test]
fn a_change_visits_few_rows_even_among_many_negative_ones() {
    let work = Dataflow::new(|rows: Rows<Row>| {
        let pairs = rows.map(|(key, (time, value))| (key, (Counted(time), value))).lag(2);
        pairs.map(|_| CLONES_AND_COMPARISONS.take())
    });
    let rows = (0..20_000).map(|time| ((0, (time, 0)), if (5_000..15_000).contains(&time) { -1 } else { 1 }));
    let edits = [((0, (10_000, 1)), 1), ((0, (-1, 0)), 1), ((0, (2_000, 0)), -1), ((0, (17_000, 0)), 1 << 40)];
    let history: Vec<_> = [rows.collect()].into_iter().chain(edits.map(|edit| vec![edit])).collect();
    for emitted in &work.run(SETUPS[0], &history).changes[1..] {
        let work: usize = emitted.iter().map(|change| change.0).sum();
        assert!((1..300).contains(&work), "{work} steps");
    }
}

#[test]
fn retracting_everything_or_ending_the_input_frees_every_key() {
    for mut random in seeds(4) {
        let history = history(&mut random, |_, position| ((position % 5) as u8, (position, 0)));
        for (lateness, last) in [(None, undo(&history)), (Some(1000), undo(&history)), (Some(3), inserts([FINISH]))] {
            Job { lateness, ..LAG }.dataflow().assert_ends_empty(&[&history[..], &[last]].concat());
        }
    }
}

#[test]
fn state_does_not_grow_with_the_stream_under_a_watermark() {
    // A busy key, a key that falls silent, and a key that only ever retracts.
    let batch = |time: i64| -> Batch<Row> {
        vec![((0, (time, 0)), 1), ((u8::from(time < 20), (time, 1)), 2), ((2, (time, 0)), -1)]
    };
    for job in Job::each(&[0, 3], Some(5)) {
        let peak = |times| job.dataflow().run(SETUPS[0], &(0..times).map(batch).collect::<Vec<_>>()).peak_bytes;
        let (short, long) = (peak(40), peak(200));
        assert!(0 < long && long <= short, "{short} bytes grew to {long} in {job:?}");
    }
}

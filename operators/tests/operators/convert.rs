//! Between streams and collections.

use rand::RngExt;
use recant_operators::differential_dataflow::AsCollection;
use recant_operators::prelude::*;
use recant_operators::timely::dataflow::operators::vec::Map;

use crate::generate::{history, seeds, undo};
use crate::harness::{Dataflow, Rows, SETUPS, inserts, net};

#[test]
fn each_change_becomes_one_inserted_row() {
    let dataflow = Dataflow::new(|rows: Rows<u8>| rows.to_changes().to_collection());
    for mut random in seeds(2) {
        let history = history(&mut random, |random, _| random.random_range(0..9));
        // A plain stream has only the times of its messages, so each logical time must be sent apart.
        for setup in SETUPS.into_iter().filter(|setup| setup.times_per_step == 1) {
            for ((time, batch), emitted) in (0..).zip(&history).zip(dataflow.run(setup, &history).changes) {
                let expected = inserts(batch.iter().map(|&(payload, diff)| Change { payload, time, diff }));
                assert_eq!(net(&[emitted]), net(&[expected]), "{setup:?}");
            }
        }
    }
}

#[test]
fn each_time_that_changes_the_collection_has_one_snapshot() {
    let dataflow = Dataflow::new(|rows: Rows<u8>| {
        rows.to_snapshots().map(|(time, rows)| ((time, rows), time, 1_isize)).as_collection()
    });
    for mut random in seeds(2) {
        let mut history = history(&mut random, |random, _| random.random_range(0..9));
        history.extend([vec![(1, 1), (1, -1)], undo(&history)]);
        dataflow.check(&history, |past| {
            let changed = (0..past.len()).filter(|&time| !net(&past[time..=time]).is_empty());
            inserts(changed.map(|time| (time as u64, net(&past[..=time]))))
        });
    }
}

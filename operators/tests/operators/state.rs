//! State follows what is live, as a `StateMeter` reports it.

use recant_operators::prelude::*;

use crate::generate::{history, seeds, undo};
use crate::harness::{Batch, Data, Dataflow, Rows, SETUPS, inserts};
use crate::model::time::{Grid, Row};
use crate::relational::checked;
use crate::windows::{FINISH, Job, Operator, drifting_row};

const GRID: Grid = Grid { size: 7, slide: 3, offset: 0 };

#[track_caller]
fn assert_bounded<O: Data>(dataflow: &Dataflow<Row, O>, batch: fn(i64) -> Batch<Row>) {
    let peak = |times| dataflow.run(SETUPS[0], &(0..times).map(batch).collect::<Vec<_>>()).peak_bytes;
    let (short, long) = (peak(30), peak(300));
    assert!(0 < long && long <= 2 * short, "{short} bytes grew to {long}");
}

#[test]
fn retracting_everything_frees_groups_and_windows() {
    let groups = Dataflow::new(|rows: Rows<Row>| rows.map(|(key, (time, _))| (key, time)).group(Median).results);
    for mut random in seeds(4) {
        let mut history = history(&mut random, drifting_row);
        history.push(undo(&history));
        groups.assert_ends_empty(&history);
        Job { operator: Operator::Window, ..Job::new(GRID, 0) }.dataflow().assert_ends_empty(&history);
        Job::new(GRID, 1000).dataflow().assert_ends_empty(&history);
        Job { operator: Operator::WindowFinal, ..Job::new(GRID, 1000) }.dataflow().assert_ends_empty(&history);
    }
}

#[test]
fn retracting_everything_frees_the_check() {
    let rows = inserts((0..100).map(|time| (0, (time, 0))));
    for lateness in [None, Some(1000)] {
        checked::dataflow(lateness).assert_ends_empty(&[rows.clone(), undo(std::slice::from_ref(&rows))]);
    }
}

#[test]
fn the_end_of_the_input_frees_every_window() {
    for operator in [Operator::WindowWith, Operator::WindowFinal] {
        let history = [vec![((0, (1, 1)), 1), ((1, (1, 1)), -1)], inserts([FINISH])];
        Job { operator, ..Job::new(GRID, 5) }.dataflow().assert_ends_empty(&history);
    }
}

#[test]
fn final_windows_hold_each_value_once_however_much_they_overlap() {
    let history: Vec<_> =
        (0..6).map(|time| inserts((0..2000).map(|row| (0, (time * 100 + row / 20, time * 2000 + row))))).collect();
    let peak = |slide| {
        let dataflow = Dataflow::new(move |rows: Rows<Row>| {
            let watermark = rows.watermark(Lateness::new(1000).unwrap());
            rows.window_final(Sliding::new(60, slide).unwrap(), (Median, ExactDistinct), &watermark).closed
        });
        dataflow.run(SETUPS[0], &history).peak_bytes
    };
    let (tumbling, sliding) = (peak(60), peak(1));
    assert!(0 < sliding && sliding < 2 * tumbling, "{tumbling} bytes grew to {sliding}");
}

#[test]
fn state_does_not_grow_with_the_stream_under_a_watermark() {
    let batch = |time| vec![(((time % 250) as u8, (time, 1)), 1), ((251, (time, 2)), -1)];
    assert_bounded(&Job::new(GRID, 5).dataflow(), batch);
    assert_bounded(&Job { operator: Operator::WindowFinal, ..Job::new(GRID, 5) }.dataflow(), batch);
    assert_bounded(&checked::dataflow(Some(5)), batch);
}

#[test]
fn corrections_do_not_pile_up_in_the_check_while_the_watermark_stands_still() {
    assert_bounded(&checked::dataflow(Some(5)), |time| vec![((0, (0, time + 1)), 1), ((0, (0, time)), -1)]);
    assert_bounded(&checked::dataflow(Some(5)), |time| vec![((0, (0, time % 2)), 1), ((0, (0, 1 - time % 2)), -1)]);
}

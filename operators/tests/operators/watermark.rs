//! The watermark, seen through which rows are late and when windows of length 1 close.

use rand::RngExt;
use recant_operators::WatermarkState;
use recant_operators::prelude::*;
use recant_operators::timely::dataflow::operators::vec::Map;

use crate::generate::{history, pick, seeds};
use crate::harness::{Batch, Dataflow, SETUPS, inserts, net};
use crate::model::time::{Grid, Row};
use crate::windows::{Job, LEVEL, Output, drifting_row};

fn at(time: i64) -> Row {
    (0, (time, 0))
}

fn late_times(job: Job, history: &[Batch<Row>]) -> Vec<i64> {
    job.check(history);
    let outputs = net(&job.dataflow().run(SETUPS[0], history).changes);
    let late = outputs.into_iter().filter_map(|(output, _)| match output {
        Output::Rejected((row, Rejection::Late)) => Some(row.1.0),
        _ => None,
    });
    late.collect()
}

#[test]
fn a_row_that_comes_and_goes_within_one_time_does_not_move_it() {
    let history = [vec![(at(5), 1), (at(90), 2), (at(90), -1), (at(90), -1), (at(70), -1)], inserts([at(4), at(5)])];
    assert_eq!(late_times(Job::new(Grid::tumbling(1), 0), &history), [4]);
}

#[test]
fn it_does_not_fall_when_its_row_or_level_is_retracted() {
    for row in [at(90), (LEVEL, (87, 0))] {
        let history = [vec![(row, 1)], vec![(row, -1)], inserts([at(86), at(87)])];
        assert_eq!(late_times(Job::new(Grid::tumbling(1), 3), &history), [86]);
    }
}

#[test]
fn a_row_outside_the_given_times_does_not_move_it() {
    let history = [inserts([at(5), at(i64::MAX)]), inserts([at(4), at(6)])];
    assert_eq!(late_times(Job::new(Grid::tumbling(1), 0), &history), [4]);
}

#[test]
fn the_greater_of_rows_and_levels_counts() {
    for mut random in seeds(3) {
        let history = history(&mut random, |random, position| {
            let (key, timed) = drifting_row(random, position);
            (pick(random, &[key, key, key, LEVEL]), timed)
        });
        Job::new(Grid::tumbling(1), 4).check(&history);
    }
}

#[test]
fn a_maximum_jump_tells_stray_rows_from_real_gaps() {
    for mut random in seeds(12) {
        let stray_share = pick(&mut random, &[0.1, 0.5]);
        let history = history(&mut random, |random, position| {
            let stray = if random.random_bool(stray_share) { random.random_range(0..300) } else { 0 };
            at(position + position / 25 * 100 + stray)
        });
        Job { max_jump: Some(pick(&mut random, &[0, 3, 20])), ..Job::new(Grid::tumbling(1), 2) }.check(&history);
    }
}

#[test]
fn a_negative_lateness_or_jump_is_refused() {
    assert!(Lateness::new(-1).is_err());
    assert!(Lateness::new(0).unwrap().max_jump(-1).is_err());
}

#[test]
fn a_row_at_the_end_of_time_does_not_move_it_by_default() {
    let dataflow = Dataflow::<Row, i64>::new(|rows| {
        let watermark = rows.watermark(Lateness::new(0).unwrap());
        rows.window_with(Tumbling::new(10).unwrap(), Count, &watermark).results.map(|(_, (_, count))| count)
    });
    let history = [5, i64::MAX, 6].map(|time| vec![((0, (time, 0)), 1)]);
    dataflow.expect(&history, &[vec![1], vec![1], vec![2]]);
}

#[test]
fn a_watermark_that_goes_on_from_its_state_finds_the_same_rows_late() {
    type Either = Result<Row, WatermarkState>;
    let dataflow = Dataflow::<Either, Either>::new(|input| {
        let (rows, earlier) = (input.clone().flat_map(Result::ok), input.flat_map(Result::err));
        let (watermark, state) = rows.watermark_from(Lateness::new(2).unwrap().max_jump(20).unwrap(), earlier);
        rows.on_time(&watermark).rejected.map(|(row, _)| Ok(row)).concat(state.map(Err))
    });
    for (mut random, setup) in seeds(6).zip(SETUPS) {
        let history = history(&mut random, |random, position| {
            // Two real gaps, so that some stops fall while rows are waiting to be trusted.
            Ok(at(position + position / 20 * 100 - random.random_range(0..15)))
        });
        let unbroken = dataflow.run(setup, &history).changes;
        assert!(net(&unbroken).iter().any(|(output, _)| output.is_ok()), "no row is late");
        for stop in 1..history.len() {
            let states = unbroken[..stop].concat().into_iter().filter(|(output, _)| output.is_err()).collect();
            let resumed = dataflow.run(setup, &[&[states], &history[stop..]].concat()).changes;
            assert_eq!(net(&resumed[1..]), net(&unbroken[stop..]), "{setup:?} stopped at {stop}");
        }
    }
}

#[test]
fn a_majority_of_the_first_rows_starts_a_guarded_watermark() {
    let dataflow = Dataflow::<Row, i64>::new(|rows| {
        let watermark = rows.watermark(Lateness::new(0).unwrap().max_jump(20).unwrap().start_by_majority());
        rows.on_time(&watermark).rejected.map(|((_, (time, _)), _)| time)
    });
    for (first, late) in [(&[50, 60, 9000][..], vec![55]), (&[60], vec![]), (&[50, 60, 9000, 9001], vec![])] {
        let history = [first, &[55, 61]].map(|times| times.iter().map(|&time| (at(time), 1)).collect());
        dataflow.expect(&history, &[vec![], late]);
    }
}

#[test]
fn each_level_counts_once_and_the_lesser_of_two_waits_for_both() {
    let levels = Dataflow::<Row, i64>::new(|rows| {
        let of_key = |key| rows.clone().filter(move |row| row.0 == key).watermark(Lateness::new(0).unwrap());
        of_key(0).min(of_key(1)).levels()
    });
    let history = [(0, 50), (1, 20), (1, 70), (1, 90), (0, 80)].map(|(key, time)| vec![((key, (time, 0)), 1)]);
    levels.expect(&history, &[vec![], vec![20], vec![20, 50], vec![20, 50], vec![20, 50, 80]]);
}

#[test]
fn the_last_windows_close_when_the_input_is_dropped() {
    let dataflow = Dataflow::<Row, i64>::new(|rows| {
        let counts = rows.timed(Lateness::new(100).unwrap()).window_final(Tumbling::new(10).unwrap(), Count);
        // The harness keeps only the times of its history, so the time goes into the row.
        let moved =
            counts.rows().inner.map(|((_, (_, (window, _))), time, diff)| (100 * window.start + time as i64, 0, diff));
        crate::harness::Rows::new(moved)
    });
    for setup in SETUPS {
        assert_eq!(
            net(&dataflow.run(setup, &[vec![(at(5), 1)], vec![(at(15), 1)]]).changes),
            [(2, 1), (1002, 1)],
            "{setup:?}"
        );
    }
}

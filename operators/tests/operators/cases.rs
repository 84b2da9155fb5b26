//! Small inputs on which streaming systems tend to go wrong, with the answers written out.

use recant_operators::exact::Moments;
use recant_operators::prelude::*;
use recant_operators::{Quantile, sketch::DdSketch};

use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::time::Grid;
use crate::windows::{Job, Output};

fn number(value: f64) -> Option<Number> {
    Some(value.into())
}

fn sum_and_count() -> Dataflow<Option<Number>, (Option<Number>, i64)> {
    Dataflow::new(|rows: Rows<Option<Number>>| {
        rows.map(|value| ((), value)).group((Sum, Count)).results.map(|row| row.1)
    })
}

/// What a window job leaves: (start, count) of its results, the starts of the closed ones, and the rejected times.
#[derive(Debug, Default, PartialEq)]
struct Outcome {
    counts: Vec<(i64, i64)>,
    closed: Vec<i64>,
    rejected: Vec<(i64, Rejection)>,
}

/// The outcome, which is the same in every setup.
fn outcome(job: Job, times: &[&[i64]]) -> Outcome {
    let history: Vec<Batch<_>> = times.iter().map(|times| inserts(times.iter().map(|&time| (0, (time, 0))))).collect();
    job.check(&history);
    let mut outcome = Outcome::default();
    for (output, _) in net(&job.dataflow().run(SETUPS[0], &history).changes) {
        match output {
            Output::Result((_, (window, (count, _)))) => outcome.counts.push((window.start, count)),
            Output::Closed((_, (window, _))) => outcome.closed.push(window.start),
            Output::Rejected(((_, (time, _)), why)) => outcome.rejected.push((time, why)),
        }
    }
    outcome
}

fn tumbling() -> Job {
    Job::new(Grid::tumbling(10), 0)
}

fn guarded() -> Job {
    Job { lateness: 5, max_jump: Some(1000), ..tumbling() }
}

#[track_caller]
fn assert_near(sketch: &DdSketch, q: f64, item: f64) {
    let estimate = sketch.quantile(Quantile::new(q).unwrap()).unwrap().to_f64();
    assert!((estimate - item).abs() <= 0.01 * item.abs(), "{estimate} for {item}");
}

#[test]
fn a_retracted_large_float_leaves_no_residue() {
    let history = [inserts([3e17, 7.0].map(number)), vec![(number(3e17), -1)]];
    sum_and_count().expect(&history, &[vec![(Some(300_000_000_000_000_007_i64.into()), 2)], vec![(number(7.0), 1)]]);
}

#[test]
fn tiny_and_huge_sums_keep_their_precision() {
    for [a, b] in [[3e-12, 4e-12], [6e35, 2e35]] {
        sum_and_count().expect(&[inserts([a, b].map(number))], &[vec![(number(a + b), 2)]]);
    }
}

#[test]
fn a_sum_recovers_from_nan() {
    let (up, down) = (number(f64::INFINITY), number(f64::NEG_INFINITY));
    let history = [inserts([number(2.5), up, down]), vec![(down, -1)], vec![(up, -1)]];
    sum_and_count().expect(&history, &[vec![(Some(Number::NAN), 3)], vec![(up, 2)], vec![(number(2.5), 1)]]);
}

#[test]
fn variance_does_not_suffer_from_cancellation() {
    for (values, variance) in [([1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0], 1.0), ([0.7; 3], 0.0)] {
        let mut moments = Moments::default();
        values.into_iter().for_each(|value: f64| moments.update(value.into(), 1));
        assert_eq!(moments.variance(), number(variance));
    }
}

#[test]
fn negative_zero_is_the_same_key_as_zero() {
    let counts = Dataflow::new(|rows: Rows<Number>| rows.map(|key| (key, ())).group(Count).results);
    let history = [inserts([0.0.into(), (-0.0).into()]), vec![(0.0.into(), -1); 2]];
    counts.expect(&history, &[vec![(Number::ZERO, 2)], vec![]]);
}

#[test]
fn a_zero_sum_a_null_sum_and_no_group_are_three_things() {
    let (plus, minus) = (number(4.0), number(-4.0));
    let history = [inserts([plus, minus, None]), vec![(plus, -1), (minus, -1)], vec![(None, -1)]];
    sum_and_count().expect(&history, &[vec![(number(0.0), 3)], vec![(None, 1)], vec![]]);
}

#[test]
fn an_unmatched_retraction_is_reported_unless_its_insert_comes_with_it() {
    let dataflow = Dataflow::new(|rows: Rows<i64>| {
        let checked = rows.checked();
        let results = checked.rows.map(|value| ((), value)).group((Count, Min)).results;
        results.map(|row| Ok(row.1)).concat(checked.rejected.negate().map(Err))
    });
    let (result, report) = (Ok((1, number(8.0))), Err((3, Rejection::Unmatched)));
    dataflow.expect(&[vec![(8, 1)], vec![(3, -1)]], &[vec![result], vec![result, report]]);
    dataflow.expect(&[vec![(8, 1)], vec![(3, -1), (3, 1)]], &[vec![result], vec![result]]);
}

#[test]
fn negative_times_round_down_to_their_window() {
    assert_eq!(outcome(tumbling(), &[&[-25, -11, -10, -1, 0]]).counts, [(-30, 1), (-20, 1), (-10, 2), (0, 1)]);
}

#[test]
fn the_size_need_not_be_a_multiple_of_the_slide() {
    let job = Job::new(Grid { size: 7, slide: 3, offset: 0 }, 0);
    assert_eq!(outcome(job, &[&[1, 6, 7]]).counts, [(-3, 1), (0, 2), (3, 2), (6, 2)]);
    assert!(Sliding::new(7, 0).is_err());
}

#[test]
fn an_idle_worker_does_not_keep_windows_open() {
    assert!(SETUPS.iter().any(|setup| setup.fed < setup.workers));
    assert_eq!(outcome(tumbling(), &[&[1, 2], &[15], &[25]]).closed, [0, 10]);
}

#[test]
fn a_row_from_the_far_future_makes_nothing_late() {
    let expected = Outcome { counts: vec![(40, 4), (42000, 1)], ..Outcome::default() };
    assert_eq!(outcome(guarded(), &[&[41], &[42], &[42000], &[43], &[44]]), expected);
    assert_eq!(outcome(guarded(), &[&[42000], &[41], &[42], &[43], &[44]]), expected);
}

#[test]
fn a_real_gap_is_trusted_at_its_second_logical_time() {
    let outcome = outcome(guarded(), &[&[41], &[42], &[42000], &[], &[42001], &[43]]);
    let rejected = vec![(43, Rejection::Late)];
    assert_eq!(outcome, Outcome { counts: vec![(40, 2), (42000, 2)], closed: vec![40], rejected });
}

#[test]
fn a_row_on_the_watermark_is_not_late() {
    let expected = Outcome { counts: vec![(20, 2)], closed: vec![], rejected: vec![(19, Rejection::Late)] };
    assert_eq!(outcome(tumbling(), &[&[20], &[20], &[19]]), expected);
}

#[test]
fn a_row_whose_window_overflows_is_reported() {
    let times = [i64::MIN + 2, i64::MAX];
    let rejected = times.map(|time| (time, Rejection::Unrepresentable)).to_vec();
    assert_eq!(outcome(tumbling(), &[&times, &[5]]), Outcome { counts: vec![(0, 1)], closed: vec![], rejected });
}

#[test]
fn a_sketch_keeps_zero_exact_and_nan_apart() {
    let mut sketch = DdSketch::default();
    [-50.0, 0.0, 0.0, 5.0, 500.0, f64::NAN].into_iter().for_each(|value| sketch.update(value.into(), 1));
    assert_eq!((sketch.count(), sketch.nan_count()), (5, 1));
    assert_near(&sketch, 0.0, -50.0);
    assert_near(&sketch, 0.5, 0.0);
    assert_near(&sketch, 1.0, 500.0);
    sketch.update(500.into(), -1);
    assert_near(&sketch, 1.0, 5.0);
}

#[test]
fn a_sketch_takes_the_lower_middle_item_and_has_none_once_emptied() {
    let mut sketch = DdSketch::default();
    [1, 300].into_iter().for_each(|value| sketch.update(value.into(), 1));
    assert_near(&sketch, 0.5, 1.0);
    [1, 300].into_iter().for_each(|value| sketch.update(value.into(), -1));
    assert_eq!(sketch.quantile(Quantile::MEDIAN), None);
    assert!(DdSketch::new(0.0).is_err());
}

#[test]
fn a_window_emptied_by_retractions_has_no_row() {
    let row = (0, (3, 7));
    let result = Output::Result((0, (Window { start: 0, end: 10 }, (1, number(7.0)))));
    tumbling().dataflow().expect(&[vec![(row, 1)], vec![(row, -1)]], &[vec![result], vec![]]);
}

//! Neighbours.

mod cost;
mod model;

use rand::RngExt;
use recant_operators::prelude::*;

use crate::generate::{batched, changes, history, pick, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::time::Row;

/// A row that only ends the input.
const FINISH: Row = (u8::MAX, (i64::MAX, 0));

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    Pair(u8, (i64, i64), Option<(i64, i64)>),
    Rejected(Row, Rejection),
}

#[derive(Clone, Copy, Debug)]
struct Job {
    lead: bool,
    k: usize,
    lateness: Option<i64>,
}

const LAG: Job = Job { lead: false, k: 1, lateness: None };

impl Job {
    fn each(ks: &[usize], lateness: Option<i64>) -> impl Iterator<Item = Self> {
        ks.iter().flat_map(move |&k| [false, true].map(|lead| Self { lead, k, lateness }))
    }

    fn dataflow(self) -> Dataflow<Row, Output> {
        let Self { lead, k, lateness } = self;
        Dataflow::new(move |rows: Rows<Row>| {
            let pair = |(key, (row, neighbour))| Output::Pair(key, row, neighbour);
            let Some(lateness) = lateness else { return if lead { rows.lead(k) } else { rows.lag(k) }.map(pair) };
            let end = Watermark::from_levels(rows.clone().flat_map(|row| (row == FINISH).then_some(i64::MAX)));
            let rows = rows.filter(|row| *row != FINISH);
            let watermark = rows.watermark(Lateness::new(lateness).unwrap()).max(end);
            let pairs = if lead { rows.lead_with(k, &watermark) } else { rows.lag_with(k, &watermark) };
            pairs.results.map(pair).concat(pairs.rejected.map(|(row, why)| Output::Rejected(row, why)))
        })
    }

    #[track_caller]
    fn check(self, history: &[Batch<Row>]) {
        let is_pair = |output: &Output| matches!(output, Output::Pair(..));
        self.dataflow().check_where(history, |past| model::outputs(self, past), is_pair);
    }
}

#[test]
fn neighbours_match_the_model() {
    for (job, mut random) in Job::each(&[0, 1, 1, 2, 2, 3, 7, usize::MAX], None).zip(seeds(16)) {
        job.check(&history(&mut random, |random, _| {
            (random.random_range(0..2), (random.random_range(-4..4), random.random_range(0..3)))
        }));
    }
}

#[test]
fn neighbours_match_the_model_under_a_watermark() {
    for (job, mut random) in Job::each(&[0, 1, 1, 2, 3, usize::MAX], Some(3)).zip(seeds(12)) {
        job.check(&history(&mut random, |random, position| {
            (random.random_range(0..3), (position / 3 - random.random_range(0..6), random.random_range(0..2)))
        }));
    }
}

#[test]
fn long_sequences_match_the_model_as_they_grow_and_empty() {
    let jobs = Job::each(&[1, 3, 100], None).chain(Job::each(&[2, 100], Some(400)));
    for (job, mut random) in jobs.zip(seeds(10)) {
        let changes = changes(&mut random, 1500, |random, position| {
            let delay = pick(random, &[1, 1, 500]);
            (0, (position - random.random_range(0..delay), 0))
        });
        let mut history = batched(&mut random, &changes, 8);
        for gap in [300..900, 1200..1500, -500..100] {
            history.push(undo(&history).into_iter().filter(|change| gap.contains(&change.0.1.0)).collect());
            history.push(inserts(gap.step_by(40).map(|time| (0, (time, 1)))));
        }
        history.push(undo(&history));
        let emitted = job.dataflow().run(SETUPS[0], &history).changes;
        for time in 0..history.len() {
            assert_eq!(net(&emitted[..=time]), net(&[model::outputs(job, &history[..=time])]), "{job:?} at {time}");
        }
    }
}

#[test]
fn ties_are_in_order_of_value() {
    let [c, m, z] = [(3, 'c'), (3, 'm'), (8, 'z')].map(|(time, value)| (time, value as i64));
    let pairs = |pairs: &[_]| pairs.iter().map(|&(row, earlier)| Output::Pair(0, row, earlier)).collect();
    LAG.dataflow().expect(
        &[vec![((0, m), 1), ((0, c), 2), ((0, z), 1)], vec![((0, m), -1)]],
        &[
            pairs(&[(c, None), (c, Some(c)), (m, Some(c)), (z, Some(m))]),
            pairs(&[(c, None), (c, Some(c)), (z, Some(c))]),
        ],
    );
}

#[test]
fn a_quiet_key_keeps_its_last_row_far_below_the_watermark() {
    let history = [(0, (1, 10)), (1, (500, 0)), (0, (501, 13))].map(|row| inserts([row]));
    let pairs =
        [Output::Pair(0, (1, 10), None), Output::Pair(1, (500, 0), None), Output::Pair(0, (501, 13), Some((1, 10)))];
    Job { lateness: Some(5), ..LAG }.dataflow().expect(&history, &[1, 2, 3].map(|count| pairs[..count].to_vec()));
}

#[test]
fn counts_that_overflow_wrap_around() {
    let (row, next) = ((0, (1, 0)), (0, (2, 0)));
    let history = [vec![(row, isize::MAX), (next, isize::MAX)], vec![(row, 1)], vec![(row, isize::MAX), (row, 2)]];
    let emitted = LAG.dataflow().run(SETUPS[0], &history).changes;
    assert_eq!(net(&emitted), net(&[model::outputs(LAG, &[vec![(row, 1), (next, isize::MAX)]])]));
}

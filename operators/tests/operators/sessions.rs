//! Session windows against a scan of the sorted rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::RngExt;
use recant_operators::aggregate::{AppendOnly, Context, Summary};
use recant_operators::prelude::*;

use crate::generate::{history, pick, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::time::{Grid, Row, is_late, watermark};
use crate::windows::{self, FINISH, LEVEL, OPERATORS, Operator, Output, drifting_row};

/// Each session's key, window and rows, whatever their counts.
fn runs(rows: &Batch<Row>, gap: i64) -> impl Iterator<Item = (u8, Window, Batch<Row>)> {
    let sessions = rows.chunk_by(move |(a, _), (b, _)| a.0 == b.0 && b.1.0 < a.1.0 + gap);
    let window = move |rows: &[(Row, isize)]| Window { start: rows[0].0.1.0, end: rows[rows.len() - 1].0.1.0 + gap };
    sessions.map(move |rows| (rows[0].0.0, window(rows), rows.to_vec()))
}

/// The sessions that have a result.
pub fn scan(rows: &Batch<Row>, gap: i64) -> Vec<(u8, Window, Batch<Row>)> {
    runs(rows, gap).filter(|(.., rows)| rows.iter().map(|row| row.1).sum::<isize>() > 0).collect()
}

/// A count and a sum in sessions.
#[derive(Clone, Copy, Debug)]
struct Job {
    operator: Operator,
    gap: i64,
    lateness: i64,
}

impl Job {
    fn unbounded(gap: i64) -> Self {
        Self { operator: Operator::Window, gap, lateness: 0 }
    }

    fn inputs<'s>(self, rows: Rows<'s, Row>) -> (Rows<'s, Row>, Session, Watermark<'s, u64>) {
        let spec = Session::new(self.gap).unwrap();
        let levels = Watermark::from_levels(rows.clone().filter(|row| row.0 == LEVEL).map(|row| row.1.0));
        let rows = rows.filter(|row| row.0 != LEVEL);
        let watermark = rows.watermark(Lateness::new(self.lateness).unwrap().within(spec.times())).max(levels);
        (rows, spec, watermark)
    }

    fn dataflow(self) -> Dataflow<Row, Output> {
        Dataflow::new(move |rows: Rows<Row>| {
            let (rows, spec, watermark) = self.inputs(rows);
            let out = match self.operator {
                Operator::Window => rows.window(spec, (Count, Sum)),
                Operator::WindowWith => rows.window_with(spec, (Count, Sum), &watermark),
                Operator::WindowFinal => {
                    let out = rows.window_final(spec, (Count, Sum), &watermark);
                    return out.closed.map(Output::Closed).concat(out.rejected.map(Output::Rejected));
                }
            };
            let results = out.results.map(Output::Result);
            results.concat(out.closed.map(Output::Closed)).concat(out.rejected.map(Output::Rejected))
        })
    }

    fn watermark(self, past: &[Batch<Row>]) -> i64 {
        if self.operator == Operator::Window {
            return i64::MIN;
        }
        let counts = |(row, _): &(Row, isize)| row.0 != LEVEL && row.1.0.checked_add(self.gap).is_some();
        let rows: Vec<Batch<Row>> = past.iter().map(|batch| batch.iter().copied().filter(counts).collect()).collect();
        let levels = past.iter().flatten().filter(|(row, _)| row.0 == LEVEL).map(|(row, _)| row.1.0);
        levels.fold(watermark(&rows, self.lateness, None), i64::max)
    }

    /// The rejections, and the net rows.
    fn admit(self, past: &[Batch<Row>]) -> (Batch<Output>, Batch<Row>) {
        let (mut outputs, mut admitted) = (Batch::new(), Batch::new());
        for (now, batch) in past.iter().enumerate() {
            let before = self.watermark(&past[..now]);
            for &(row, diff) in batch.iter().filter(|(row, _)| row.0 != LEVEL) {
                match row.1.0.checked_add(self.gap) {
                    None => outputs.push((Output::Rejected((row, Rejection::Unrepresentable)), diff)),
                    _ if is_late(row.1.0, before) => outputs.push((Output::Rejected((row, Rejection::Late)), diff)),
                    _ => admitted.push((row, diff)),
                }
            }
        }
        (outputs, net(&[admitted]))
    }

    /// It forgets no row, so eviction must not show.
    fn model(self, past: &[Batch<Row>]) -> Batch<Output> {
        let ((mut outputs, admitted), after) = (self.admit(past), self.watermark(past));
        for (key, window, rows) in scan(&admitted, self.gap) {
            let count = rows.iter().map(|row| row.1 as i64).sum::<i64>();
            let sum = rows.iter().map(|row| row.0.1.1 * row.1 as i64).sum::<i64>();
            let totals = (key, (window, (count, Some(sum.into()))));
            outputs.extend((self.operator != Operator::WindowFinal).then_some((Output::Result(totals), 1)));
            outputs.extend((window.end <= after).then_some((Output::Closed(totals), 1)));
        }
        outputs
    }

    #[track_caller]
    fn check(self, history: &[Batch<Row>]) {
        println!("{self:?}");
        self.dataflow().check_where(history, |past| self.model(past), |out| !matches!(out, Output::Rejected(_)));
    }
}

fn at(times: impl IntoIterator<Item = i64>, diff: isize) -> Batch<Row> {
    times.into_iter().map(|time| ((0, (time, 1)), diff)).collect()
}

fn totals(start: i64, end: i64, count: i64) -> (u8, (Window, (i64, Option<Number>))) {
    (0, (Window { start, end }, (count, Some(count.into()))))
}

#[test]
fn results_closings_and_rejections_match_a_scan() {
    for (mut random, operator) in seeds(12).zip(OPERATORS.repeat(4)) {
        let mut history = history(&mut random, drifting_row);
        history.insert(9, inserts([FINISH]));
        Job { operator, gap: pick(&mut random, &[1, 3, 5, 9]), lateness: random.random_range(0..14) }.check(&history);
    }
}

#[test]
fn sessions_of_many_chunks_merge_and_split_like_small_ones() {
    for mut random in seeds(3) {
        let row = |time: i64| (0, (time / 2, time % 7));
        let (mut history, mut live) = (vec![inserts((0..2000).map(row))], [true; 2000]);
        for _ in 0..40 {
            let (from, present) = (random.random_range(0..2000), random.random_bool(0.6));
            let stretch = (from..2000).take(pick(&mut random, &[4, 6, 30, 600])).step_by(pick(&mut random, &[1, 1, 3]));
            let flipped = stretch.filter(|&index| std::mem::replace(&mut live[index], present) != present);
            history.push(flipped.map(|index| (row(index as i64), if present { 1 } else { -1 })).collect());
        }
        let job = Job::unbounded(2);
        for setup in [SETUPS[0], SETUPS[4]] {
            let changes = job.dataflow().run(setup, &history).changes;
            for time in (0..history.len()).step_by(4) {
                assert_eq!(net(&changes[..=time]), job.model(&[net(&history[..=time])]));
            }
        }
    }
}

#[test]
fn sessions_near_the_ends_of_time_neither_wrap_nor_panic() {
    for (mut random, gap) in seeds(3).zip([1, 6, i64::MAX]) {
        let mut history = history(&mut random, |random, position| {
            let edge = random.random_range(0..14);
            (0, ([i64::MIN + edge, edge - 7, i64::MAX - edge][position as usize / 20], 1))
        });
        history.push(inserts([FINISH]));
        Job { operator: Operator::WindowWith, gap, lateness: 5 }.check(&history);
    }
    assert!(Session::new(0).is_err() && Session::new(-1).is_err());
}

#[test]
fn a_row_merges_two_sessions_and_its_retraction_splits_them() {
    let result = |start, end, count| Output::Result(totals(start, end, count));
    let (apart, dataflow) = (vec![result(0, 5, 1), result(8, 13, 1)], Job::unbounded(5).dataflow());
    dataflow.expect(&[at([0, 8], 1), at([4], 1), at([4], -1)], &[apart.clone(), vec![result(0, 13, 3)], apart]);
    dataflow.expect(&[at([0, 5], 1)], &[vec![result(0, 5, 1), result(5, 10, 1)]]);
}

#[test]
fn an_unmatched_retraction_weighs_the_same_as_in_a_tumbling_window() {
    let sums = Dataflow::new(|rows: Rows<Row>| {
        let tumbling = rows.clone().window(Tumbling::new(10).unwrap(), Sum).results;
        rows.window(Session::new(5).unwrap(), Sum)
            .results
            .concat(tumbling)
            .map(|(_, (window, sum))| (window.start, sum))
    });
    sums.expect(
        &[vec![((0, (1, 100)), 1), ((0, (2, 50)), 1), ((0, (3, 30)), -1)]],
        &[vec![(0, Some(120.into())), (1, Some(120.into()))]],
    );
}

#[test]
fn a_split_closes_the_side_that_the_watermark_has_passed() {
    let job = Job { operator: Operator::WindowFinal, gap: 5, lateness: 100 };
    let first = [at([0, 4, 8], 1), inserts([(LEVEL, (4, 0))])].concat();
    let second = [at([4], -1), inserts([(LEVEL, (5, 0))])].concat();
    job.dataflow().expect(&[first, second], &[vec![], vec![Output::Closed(totals(0, 5, 1))]]);
}

#[test]
fn a_second_window_takes_all_that_sessions_emit() {
    for (mut random, at_end) in seeds(4).zip([false, true].repeat(2)) {
        let (first, second) = (Job { operator: Operator::WindowWith, gap: 5, lateness: 4 }, Grid::tumbling(3));
        let stand_in = move |window: Window| if at_end { window.end - 1 } else { window.start };
        let dataflow = Dataflow::new(move |rows: Rows<Row>| {
            let (rows, spec, watermark) = first.inputs(rows);
            let inner = rows.window_with(spec, (Count, Sum), &watermark);
            let counts = inner.results.map(move |(key, (window, (count, _)))| (key, (stand_in(window), count)));
            let outer = counts.window_with(second.spec(), (Count, Sum), &inner.watermark);
            outer.closed.map(Output::Closed).concat(outer.rejected.map(Output::Rejected))
        });
        let mut history = history(&mut random, drifting_row);
        history.push(inserts([FINISH]));
        dataflow.check(&history, |past| {
            let (level, outputs) = (first.watermark(past), first.model(past).into_iter());
            let sessions = outputs.filter_map(|(out, _)| if let Output::Result(row) = out { Some(row) } else { None });
            let admitted = first.admit(past).1;
            let open = runs(&admitted, first.gap).map(|run| run.1).filter(|window| window.end > level);
            let held_back = open.map(|window| window.start).fold(level, i64::min);
            let counts = sessions.map(|(key, (window, (count, _)))| (key, (stand_in(window), count)));
            let outer = windows::Job { operator: Operator::WindowFinal, ..windows::Job::new(second, i64::MAX) };
            outer.model(&[inserts(counts.chain([(LEVEL, (held_back, 0))]))])
        });
    }
}

#[test]
fn state_is_freed_by_retractions_and_by_the_watermark() {
    let mut history = history(&mut seeds(1).next().unwrap(), drifting_row);
    history.push(undo(&history));
    Job::unbounded(4).dataflow().assert_ends_empty(&history);

    let batch = |time| vec![(((time % 250) as u8, (time, 1)), 1), ((251, (time / 10 * 10, 2)), -1)];
    let dataflow = Job { operator: Operator::WindowWith, gap: 4, lateness: 5 }.dataflow();
    let peak = |times| dataflow.run(SETUPS[0], &(0..times).map(batch).collect::<Vec<_>>()).peak_bytes;
    let (short, long) = (peak(30), peak(300));
    assert!(0 < short && short == long, "{short} bytes grew to {long}");
}

/// A count that tallies its updates and merges.
#[derive(Clone, Default)]
struct Tallied(Arc<AtomicUsize>);

impl Aggregate<i64> for Tallied {
    type State = i64;
    type Output = i64;

    fn make(&self) -> i64 {
        0
    }
    fn update(&self, state: &mut i64, _: &i64, diff: isize) {
        self.merge(state, &(diff as i64));
    }
    fn merge(&self, state: &mut i64, other: &i64) {
        self.0.fetch_add(1, Relaxed);
        *state += other;
    }
    fn is_zero(&self, state: &i64) -> bool {
        *state == 0
    }
    /// How many calls there were since the last read.
    fn read(&self, _: &i64, _: &Context) -> i64 {
        self.0.swap(0, Relaxed) as i64
    }
}

#[test]
fn one_change_does_not_read_a_large_session_again() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        let calls = rows.window(Session::new(3).unwrap(), Tallied::default()).results;
        calls.map(|(key, (window, calls))| Output::Result((key, (window, (calls, None)))))
    });
    let steps = [
        ("an insert", at([50_001], 1), 520),
        ("a retraction", at([50_001], -1), 2),
        ("a split in the middle", at([100_000], -1), 1200),
        ("a merge of halves", at([100_000], 1), 520),
        ("a split near the start", at([20], -1), 520),
        ("a split near the end", at([199_980], -1), 520),
    ];
    let mut history = vec![at((0..200_000).step_by(2), 1)];
    history.extend(steps.iter().map(|step| step.1.clone()));
    for (changes, (step, _, most)) in dataflow.run(SETUPS[0], &history).changes[1..].iter().zip(steps) {
        let calls = changes.iter().map(|change| if let (Output::Result(row), 1) = change { row.1.1.0 } else { 0 });
        let calls = calls.sum::<i64>();
        assert!((1..=most).contains(&calls), "{step} in 100,000 rows took {calls} calls");
    }
}

/// A digest that tells every order of inserts and merges apart.
#[derive(Clone)]
struct Digest;

impl Summary<i64> for Digest {
    type Item = i64;
    type State = i64;
    type Output = i64;

    fn item(&self, value: &i64) -> Option<i64> {
        Some(*value)
    }
    fn make(&self) -> i64 {
        1
    }
    fn insert(&self, state: &mut i64, item: &i64, count: u64) {
        self.merge(state, &(item + count as i64 * 3));
    }
    fn merge(&self, state: &mut i64, other: &i64) {
        *state = state.wrapping_mul(1_000_003).wrapping_add(*other);
    }
    fn read(&self, state: &i64, _: &Context) -> i64 {
        *state
    }
}

#[test]
fn append_only_sessions_reject_retractions_and_agree_on_any_number_of_workers() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        let out = rows.window(Session::new(4).unwrap(), (Count, AppendOnly(Digest)));
        let results = out.results.map(|(key, (window, (count, digest)))| (key, (window, (count, Some(digest.into())))));
        results.map(Output::Result).concat(out.rejected.map(Output::Rejected))
    });
    for mut random in seeds(3) {
        let history = history(&mut random, drifting_row);
        let changes = dataflow.run(SETUPS[0], &history).changes;
        dataflow.check_where(&history, |past| net(&changes[..past.len()]), |out| matches!(out, Output::Result(_)));

        let (inserted, retracted): (Batch<_>, Batch<_>) = history.chunks(1).flat_map(net).partition(|row| row.1 > 0);
        let mut expected = Job::unbounded(4).model(&[inserted]);
        expected
            .extend(retracted.into_iter().map(|(row, diff)| (Output::Rejected((row, Rejection::Retraction)), diff)));
        let without_digests = |mut outputs: Batch<Output>| {
            for (output, _) in &mut outputs {
                if let Output::Result(row) = output {
                    row.1.1.1 = None;
                }
            }
            net(&[outputs])
        };
        assert_eq!(without_digests(net(&changes)), without_digests(expected));
    }
}

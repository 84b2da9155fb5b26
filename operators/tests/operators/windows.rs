//! The window operators against enumeration.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::Windows;
use recant_operators::prelude::*;

use crate::generate::{Random, changes, history, pick, seeds};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::time::{Grid, Row, watermark};

/// A row with this key is not data: it raises the watermark to its event time.
pub const LEVEL: u8 = u8::MAX;
pub const FINISH: Row = (LEVEL, (i64::MAX, 0));

type Totals = (u8, (Window, (i64, Option<Number>)));

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Output {
    Result(Totals),
    Closed(Totals),
    Rejected((Row, Rejection)),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Window,
    WindowWith,
    WindowFinal,
}

/// A count and a sum in windows.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub operator: Operator,
    pub grid: Grid,
    pub lateness: i64,
    pub max_jump: Option<i64>,
}

impl Job {
    pub fn new(grid: Grid, lateness: i64) -> Self {
        Self { operator: Operator::WindowWith, grid, lateness, max_jump: None }
    }

    pub fn dataflow(self) -> Dataflow<Row, Output> {
        Dataflow::new(move |rows: Rows<Row>| {
            let (windows, totals) = (Windows::from(self.grid.spec()), (Count, Sum));
            let lateness = Lateness::new(self.lateness).unwrap().within(windows.times());
            let lateness = self.max_jump.map_or(lateness.clone(), |jump| lateness.max_jump(jump).unwrap());
            let levels = rows.clone().filter(|row| row.0 == LEVEL).map(|row| row.1.0);
            let rows = rows.filter(|row| row.0 != LEVEL);
            let watermark = rows.watermark(lateness).max(Watermark::from_levels(levels));
            let out = match self.operator {
                Operator::Window => rows.window(windows, totals),
                Operator::WindowWith => rows.window_with(windows, totals, &watermark),
                Operator::WindowFinal => {
                    let out = rows.window_final(windows, totals, &watermark);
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
        let counts =
            |(row, _): &(Row, isize)| row.0 != LEVEL && self.grid.windows(row.1.0) != Err(Rejection::Unrepresentable);
        let rows: Vec<Batch<Row>> = past.iter().map(|batch| batch.iter().copied().filter(counts).collect()).collect();
        let levels = past.iter().flatten().filter(|(row, diff)| row.0 == LEVEL && *diff > 0).map(|(row, _)| row.1.0);
        levels.fold(watermark(&rows, self.lateness, self.max_jump), i64::max)
    }

    pub fn model(self, past: &[Batch<Row>]) -> Batch<Output> {
        let (mut outputs, mut totals) = (Batch::new(), BTreeMap::<_, (i64, i64)>::new());
        for (now, batch) in past.iter().enumerate() {
            let before = self.watermark(&past[..now]);
            for &(row @ (key, (time, value)), diff) in batch.iter().filter(|(row, _)| row.0 != LEVEL) {
                let (windows, why) = self.grid.place(time, before);
                outputs.extend(why.map(|why| (Output::Rejected((row, why)), diff)));
                for window in windows {
                    let (count, sum) = totals.entry((key, window)).or_default();
                    (*count, *sum) = (*count + diff as i64, *sum + value * diff as i64);
                }
            }
        }
        let after = self.watermark(past);
        for ((key, window), (count, sum)) in totals.into_iter().filter(|(_, (count, _))| *count > 0) {
            let totals = (key, (window, (count, Some(sum.into()))));
            outputs.extend((self.operator != Operator::WindowFinal).then_some((Output::Result(totals), 1)));
            outputs.extend((window.end <= after).then_some((Output::Closed(totals), 1)));
        }
        outputs
    }

    #[track_caller]
    pub fn check(self, history: &[Batch<Row>]) {
        println!("{self:?}");
        self.dataflow().check_where(history, |past| self.model(past), |out| !matches!(out, Output::Rejected(_)));
    }
}

/// A row whose event time rises with its position, out of order by a few steps.
pub fn drifting_row(random: &mut Random, position: i64) -> Row {
    (random.random_range(0..3), (position - 30 + random.random_range(-6..6), random.random_range(0..3)))
}

pub const OPERATORS: [Operator; 3] = [Operator::Window, Operator::WindowWith, Operator::WindowFinal];

#[test]
fn results_closings_and_rejections_match_enumeration() {
    let shapes = [(1, 1), (5, 5), (12, 4), (7, 3), (9, 1), (2, 5), (11, 10)];
    for ((mut random, (size, slide)), operator) in seeds(21).zip(shapes.repeat(3)).zip(OPERATORS.repeat(7)) {
        let grid = Grid { size, slide, offset: random.random_range(-20..20) };
        let mut history = history(&mut random, drifting_row);
        history.insert(9, inserts([FINISH]));
        let job = Job::new(grid, random.random_range(0..8));
        Job { operator, ..job }.check(&history);
    }
}

#[test]
fn a_change_goes_to_its_open_windows_and_is_reported_if_one_has_closed() {
    let at = |time, diff| ((0, (time, 1)), diff);
    let history =
        [vec![at(3, 1), at(7, 1), at(12, 1)], vec![at(11, 1), at(8, 2), at(7, -1), at(3, -1)], inserts([FINISH])];
    let closed =
        |start, count: i64| (Output::Closed((0, (Window { start, end: start + 10 }, (count, Some(count.into()))))), 1);
    let late = |(row, diff)| (Output::Rejected((row, Rejection::Late)), diff);
    let expected =
        [closed(-5, 1), closed(0, 2), closed(5, 4), closed(10, 2), late(at(3, -1)), late(at(7, -1)), late(at(8, 2))];
    let job = Job { operator: Operator::WindowFinal, ..Job::new(Grid { size: 10, slide: 5, offset: 0 }, 0) };
    assert_eq!(net(&job.dataflow().run(SETUPS[0], &history).changes), expected);
}

#[test]
fn a_total_that_slides_over_panes_reads_as_a_state_for_each_window_does() {
    for (mut random, (size, slide)) in seeds(8).zip([(12, 4), (7, 3), (9, 1), (11, 10)].repeat(2)) {
        let (grid, lateness) = (Grid { size, slide, offset: 1 }, pick(&mut random, &[0, 4, 1000]));
        let dataflow = Dataflow::new(move |rows: Rows<Row>| {
            let end = Watermark::from_levels(rows.clone().filter(|row| row.0 == LEVEL).map(|row| row.1.0));
            let rows = rows.filter(|row| row.0 != LEVEL);
            let watermark = rows.watermark(Lateness::new(lateness).unwrap()).max(end);
            let aggregate = (Median, ExactDistinct, TopK::new(2).unwrap(), Entropy, Variance);
            let slid = rows.clone().window_final(grid.spec(), aggregate, &watermark).closed;
            let kept = rows.window_with(grid.spec(), aggregate, &watermark).closed;
            slid.map(|result| (true, result)).concat(kept.map(|result| (false, result)))
        });
        let mut history = history(&mut random, drifting_row);
        history.push(inserts([FINISH]));
        for setup in SETUPS {
            let changes = dataflow.run(setup, &history).changes;
            assert!(!net(&changes).is_empty());
            for batch in changes {
                let signed =
                    batch.into_iter().map(|((is_slid, result), diff)| (result, if is_slid { diff } else { -diff }));
                assert_eq!(net(&[signed.collect()]), [], "{setup:?} {grid:?}");
            }
        }
    }
}

#[test]
fn times_share_their_windows_within_a_pane() {
    for grid in [Grid::tumbling(5), Grid { size: 7, slide: 3, offset: 1 }, Grid { size: 2, slide: 5, offset: 0 }] {
        let windows = Windows::from(grid.spec());
        for (a, b) in (-9..9).flat_map(|a| (-9..9).map(move |b| (a, b))) {
            assert_eq!(windows.same_windows(a, b), grid.windows(a) == grid.windows(b), "{grid:?} {a} {b}");
            assert_eq!(windows.is_late(a, b), grid.place(a, b).1 == Some(Rejection::Late), "{grid:?} {a} {b}");
        }
    }
}

#[test]
fn logical_times_with_thousands_of_results_match_enumeration() {
    for (mut random, operator) in seeds(3).zip(OPERATORS) {
        let changes = changes(&mut random, 900, |random, position| (random.random_range(0..200), (position / 9, 1)));
        let job = Job::new(Grid { size: 40, slide: 1, offset: 0 }, 50);
        Job { operator, ..job }.check(&changes.chunks(300).map(<[_]>::to_vec).collect::<Vec<_>>());
    }
}

#[test]
fn windows_near_the_ends_of_time_neither_wrap_nor_panic() {
    let huge = i64::MAX;
    let shapes = [(1, 1), (10, 10), (7, 3), (2, 9), (huge, huge), (huge, huge / 3), (3, huge), (huge / 2, huge - 1)];
    for (mut random, (size, slide)) in seeds(16).zip(shapes.repeat(2)) {
        let grid = Grid { size, slide, offset: pick(&mut random, &[0, 1, -4, i64::MIN, i64::MAX]) };
        let mut history = history(&mut random, |random, position| {
            let edge = random.random_range(0..14);
            (0, ([i64::MIN + edge, edge - 7, i64::MAX - edge][position as usize / 20], 1))
        });
        history.push(inserts([FINISH]));
        let job = Job::new(grid, pick(&mut random, &[0, 5, i64::MAX]));
        job.check(&history);
        Job { operator: Operator::WindowFinal, ..job }.check(&history);
    }
}

#[test]
fn a_second_window_takes_all_that_the_first_emits() {
    for (mut random, at_end) in seeds(4).zip([false, true].repeat(2)) {
        let (first, second) = (Job::new(Grid { size: 7, slide: 3, offset: 1 }, 2), Grid::tumbling(8));
        let stand_in = move |window: Window| if at_end { window.end - 1 } else { window.start };
        let dataflow = Dataflow::new(move |rows: Rows<Row>| {
            let end = Watermark::from_levels(rows.clone().filter(|row| row.0 == LEVEL).map(|row| row.1.0));
            let rows = rows.filter(|row| row.0 != LEVEL);
            let watermark = rows.watermark(Lateness::new(first.lateness).unwrap()).max(end);
            let inner = rows.window_with(first.grid.spec(), (Count, Sum), &watermark);
            let counts = inner.results.map(move |(key, (window, (count, _)))| (key, (stand_in(window), count)));
            let outer = counts.window_with(second.spec(), (Count, Sum), &inner.watermark);
            outer.closed.map(Output::Closed).concat(outer.rejected.map(Output::Rejected))
        });
        let mut history = history(&mut random, drifting_row);
        history.push(inserts([FINISH]));
        dataflow.check(&history, |past| {
            let counts = first.model(past).into_iter().filter_map(|(output, _)| match output {
                Output::Result((key, (window, (count, _)))) => Some((key, (stand_in(window), count))),
                _ => None,
            });
            let held_back = match first.watermark(past) {
                level @ (i64::MIN | i64::MAX) => level,
                level => first.grid.windows(level).unwrap()[0].start,
            };
            let outer = Job { operator: Operator::WindowFinal, ..Job::new(second, i64::MAX) };
            outer.model(&[inserts(counts.chain([(LEVEL, (held_back, 0))]))])
        });
    }
}

#[test]
fn sizes_and_slides_out_of_range_are_refused() {
    for (size, slide) in [(0, 1), (-1, 1), (1, -1), (i64::MIN, i64::MIN), (100_001, 1)] {
        assert!(Sliding::new(size, slide).is_err(), "{size} and {slide}");
    }
    assert_eq!(Windows::from(Tumbling::new(10).unwrap().offset(7)).times(), i64::MIN + 5..=i64::MAX - 1);
}

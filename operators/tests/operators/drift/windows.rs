//! Successive windows against enumeration.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::drift::DriftSince;
use recant_operators::prelude::*;

use super::model::{Figures, figures, unpack};
use super::value;
use crate::generate::{Random, history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::time::Grid;
use crate::windows::{LEVEL, OPERATORS, Operator};

type Row = (u8, (i64, Value));
/// The key, the previous window and this one.
type Step = (u8, [Window; 2], Figures);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    Result(Step),
    Closed(Step),
    Rejected((Row, Rejection)),
}

fn step((key, (window, since)): (u8, (Window, DriftSince))) -> Step {
    (key, [since.previous, window], unpack(since.drift))
}

fn dataflow(operator: Operator, grid: Grid) -> Dataflow<Row, Output> {
    Dataflow::new(move |rows: Rows<Row>| {
        let watermark = Watermark::from_levels(rows.clone().flat_map(|row| (row.0 == LEVEL).then_some(row.1.0)));
        let rows = rows.filter(|row| row.0 != LEVEL);
        let out = match operator {
            Operator::Window => rows.window_drift(grid.spec()),
            Operator::WindowWith => rows.window_drift_with(grid.spec(), &watermark),
            Operator::WindowFinal => {
                let out = rows.window_drift_final(grid.spec(), &watermark);
                return out.closed.map(step).map(Output::Closed).concat(out.rejected.map(Output::Rejected));
            }
        };
        let closed = out.closed.map(step).map(Output::Closed);
        out.results.map(step).map(Output::Result).concat(closed).concat(out.rejected.map(Output::Rejected))
    })
}

type Contents = BTreeMap<(Window, u8), Batch<Value>>;

fn steps(mut values: Contents) -> Vec<Step> {
    values.retain(|_, values| values.iter().map(|value| value.1).sum::<isize>() > 0);
    let mut windows: Vec<_> = values.keys().map(|place| place.0).collect();
    windows.dedup();
    let step = |pair: [Window; 2], key| {
        let sides = pair.map(|window| values.get(&(window, key)).cloned());
        sides.iter().any(Option::is_some).then(|| (key, pair, figures(sides.map(|side| net(side.as_slice())))))
    };
    windows.windows(2).flat_map(|pair| (0..3).filter_map(|key| step([pair[0], pair[1]], key))).collect()
}

fn model(past: &[Batch<Row>], operator: Operator, grid: Grid) -> Batch<Output> {
    let (mut outputs, mut admitted, mut level) = (Batch::new(), Contents::new(), i64::MIN);
    for batch in past {
        let (levels, rows): (Batch<_>, Batch<_>) = batch.iter().cloned().partition(|(row, _)| row.0 == LEVEL);
        for (row, diff) in rows {
            let (open, why) = grid.place(row.1.0, level);
            open.into_iter()
                .for_each(|window| admitted.entry((window, row.0)).or_default().push((row.1.1.clone(), diff)));
            outputs.extend(why.map(|why| (Output::Rejected((row, why)), diff)));
        }
        level = levels.iter().filter(|_| operator != Operator::Window).map(|(row, _)| row.1.0).fold(level, i64::max);
    }
    for step in steps(admitted) {
        outputs.extend((operator != Operator::WindowFinal).then_some((Output::Result(step.clone()), 1)));
        outputs.extend((step.1[1].end <= level).then_some((Output::Closed(step), 1)));
    }
    outputs
}

fn level(time: i64) -> (Row, isize) {
    ((LEVEL, (time, Value::NULL)), 1)
}

/// Sparse enough that windows are often empty, or emptied.
fn row(random: &mut Random, position: i64) -> Row {
    let key = random.random_range(0..3);
    (key, (position * 2 + random.random_range(-25..10), value(random, key)))
}

#[test]
fn late_rows_and_retractions_repair_both_neighbours() {
    let grids = [Grid::tumbling(4), Grid::tumbling(20), Grid { size: 7, slide: 3, offset: 1 }, Grid::tumbling(9)];
    for ((mut random, operator), grid) in seeds(12).zip(OPERATORS.repeat(4)).zip(grids.repeat(3)) {
        let mut history = history(&mut random, row);
        (0..).zip(&mut history).for_each(|(time, batch)| batch.push(level(time * 10 - 30)));
        history.extend([vec![level(i64::MAX)], inserts([row(&mut random, 500)])]);
        let minimal = |out: &Output| !matches!(out, Output::Rejected(_));
        dataflow(operator, grid).check_where(&history, |past| model(past, operator, grid), minimal);
    }
}

#[test]
fn an_empty_window_is_passed_over_until_any_key_has_a_row_in_it() {
    let at = |key, time, diff| ((key, (time, Value::from(time))), diff);
    let history = [vec![at(0, 1, 1), at(0, 25, 1)], vec![at(1, 12, 1)], vec![at(1, 12, -1)]];
    let changes = dataflow(Operator::Window, Grid::tumbling(10)).run(SETUPS[3], &history).changes;
    let after = |times: usize| -> Vec<_> {
        let step = |(output, _)| if let Output::Result(step) = output { step } else { panic!() };
        let summary = |(key, pair, ([_, moved], ..)): Step| (key, pair.map(|window| window.start), moved);
        net(&changes[..times]).into_iter().map(step).map(summary).collect()
    };
    assert_eq!(after(1), [(0, [0, 20], Some(24.into()))]);
    assert_eq!(after(2), [(0, [0, 10], None), (0, [10, 20], None), (1, [0, 10], None), (1, [10, 20], None)]);
    assert_eq!(after(3), after(1));
}

#[test]
fn state_follows_the_open_windows() {
    for operator in [Operator::WindowWith, Operator::WindowFinal] {
        let run = |times| {
            let batch = |time: i64| vec![(((time % 200) as u8, (time, time.into())), 1), level(time - 5)];
            let history: Vec<_> = (0..times).map(batch).chain([vec![level(i64::MAX)]]).collect();
            dataflow(operator, Grid::tumbling(4)).run(SETUPS[0], &history)
        };
        let (short, long) = (run(30), run(300));
        assert!(0 < long.peak_bytes && long.peak_bytes <= short.peak_bytes);
        assert_eq!(long.bytes.last(), Some(&0));
    }
}

#[test]
fn retracting_everything_frees_the_state() {
    for mut random in seeds(4) {
        let mut history = history(&mut random, row);
        history.push(undo(&history));
        dataflow(Operator::Window, Grid::tumbling(9)).assert_ends_empty(&history);
    }
}

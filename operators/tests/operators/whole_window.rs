//! Whole-window functions against calling the function on every window afresh.

use std::collections::BTreeMap;

use recant_operators::WindowSpec;
use recant_operators::jiff::tz::TimeZone;
use recant_operators::prelude::*;

use crate::generate::{history, seeds};
use crate::harness::{Batch, Dataflow, Rows, net};
use crate::model::time::{Grid, Row, is_late, watermark};
use crate::sessions::scan;
use crate::windows::{OPERATORS, Operator, Output, drifting_row};

const LATENESS: i64 = 6;

/// An item for each two neighbours, which depends on every argument. Some items are equal.
fn steps(key: &u8, window: Window, rows: &[(i64, &i64, isize)]) -> Vec<(i64, Option<Number>)> {
    let base = i64::from(*key) + window.start;
    let step = |a: (i64, &i64, isize), b: (i64, &i64, isize)| (base + b.0 - a.0, Some((b.1 - a.1 * a.2 as i64).into()));
    rows.windows(2).map(|pair| step(pair[0], pair[1])).collect()
}

fn dataflow(operator: Operator, spec: impl WindowSpec<i64> + Clone + Send + Sync + 'static) -> Dataflow<Row, Output> {
    Dataflow::new(move |rows: Rows<Row>| {
        let watermark = rows.watermark(Lateness::new(LATENESS).unwrap());
        let out = match operator {
            Operator::Window => rows.window_apply(spec.clone(), steps),
            Operator::WindowWith => rows.window_apply_with(spec.clone(), steps, &watermark),
            Operator::WindowFinal => {
                let out = rows.window_apply_final(spec.clone(), steps, &watermark);
                return out.closed.map(Output::Closed).concat(out.rejected.map(Output::Rejected));
            }
        };
        out.results
            .map(Output::Result)
            .concat(out.closed.map(Output::Closed))
            .concat(out.rejected.map(Output::Rejected))
    })
}

type Contents = Vec<(u8, Window, Batch<Row>)>;

/// Each change, with the watermark before its logical time.
type Judged = [(Row, isize, i64)];

/// What the windows hold, and the late changes.
fn enumerate(changes: &Judged, grid: Grid) -> (Contents, Batch<Row>) {
    let (mut windows, mut late) = (BTreeMap::<_, Batch<Row>>::new(), Batch::new());
    for &(row, diff, level) in changes {
        let (open, why) = grid.place(row.1.0, level);
        late.extend(why.map(|_| (row, diff)));
        open.into_iter().for_each(|window| windows.entry((row.0, window)).or_default().push((row, diff)));
    }
    windows.retain(|_, rows| rows.iter().map(|row| row.1).sum::<isize>() > 0);
    (windows.into_iter().map(|((key, window), rows)| (key, window, net(&[rows]))).collect(), late)
}

fn sessions(changes: &Judged, gap: i64) -> (Contents, Batch<Row>) {
    let those =
        |late| changes.iter().filter(|(row, _, level)| is_late(row.1.0, *level) == late).map(|c| (c.0, c.1)).collect();
    (scan(&net(&[those(false)]), gap), those(true))
}

type Assign<'a> = &'a dyn Fn(&Judged) -> (Contents, Batch<Row>);

fn model(past: &[Batch<Row>], operator: Operator, assign: Assign) -> Batch<Output> {
    let level = |times| if operator == Operator::Window { i64::MIN } else { watermark(&past[..times], LATENESS, None) };
    let judged = |now: usize| past[now].iter().map(move |&(row, diff)| (row, diff, level(now)));
    let (contents, late) = assign(&(0..past.len()).flat_map(judged).collect::<Vec<_>>());
    let mut outputs: Batch<_> =
        late.into_iter().map(|(row, diff)| (Output::Rejected((row, Rejection::Late)), diff)).collect();
    let after = level(past.len());
    for (key, window, rows) in contents {
        let rows: Vec<_> = rows.iter().filter(|row| row.1 > 0).map(|(row, n)| (row.1.0, &row.1.1, *n)).collect();
        for item in steps(&key, window, &rows).into_iter().map(|item| (key, (window, item))) {
            outputs.extend((operator != Operator::WindowFinal).then_some((Output::Result(item), 1)));
            outputs.extend((window.end <= after).then_some((Output::Closed(item), 1)));
        }
    }
    outputs
}

#[test]
fn only_changed_items_are_emitted_in_every_kind_of_window() {
    let (sliding, days) = (Grid { size: 14, slide: 6, offset: 1 }, Grid::tumbling(86_400_000));
    let minimal = |out: &Output| !matches!(out, Output::Rejected(_));
    for (mut random, operator) in seeds(6).zip(OPERATORS.repeat(2)) {
        let history = history(&mut random, drifting_row);
        let check = |dataflow: Dataflow<Row, Output>, assign: Assign| {
            dataflow.check_where(&history, |past| model(past, operator, assign), minimal);
        };
        check(dataflow(operator, sliding.spec()), &|rows| enumerate(rows, sliding));
        check(dataflow(operator, Calendar::days(TimeZone::UTC)), &|rows| enumerate(rows, days));
        check(dataflow(operator, Session::new(6).unwrap()), &|rows| sessions(rows, 6));
    }
}

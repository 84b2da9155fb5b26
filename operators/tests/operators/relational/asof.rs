//! The as-of join against a scan of the right rows.

use rand::RngExt;
use recant_operators::prelude::*;

use crate::generate::{history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};

const L: bool = true;
const R: bool = false;

/// (whether on the left, (key, (position, value))).
type Row = (bool, (u8, (i64, char)));
type Matched = (u8, (i64, (char, Option<(i64, char)>)));

fn dataflow() -> Dataflow<Row, Matched> {
    Dataflow::new(|rows: Rows<Row>| {
        let [left, right] = [L, R].map(|side| rows.clone().flat_map(move |row| (row.0 == side).then_some(row.1)));
        left.asof_join(right)
    })
}

fn model(past: &[Batch<Row>]) -> Batch<Matched> {
    let live = net(past).into_iter().filter(|row| row.1 > 0);
    let (left, right): (Batch<Row>, Batch<Row>) = live.partition(|row| row.0.0 == L);
    let matched = |key, position| {
        right.iter().map(|row| row.0.1).filter(|row| row.0 == key && row.1.0 <= position).map(|row| row.1).max()
    };
    left.iter().map(|&((_, (key, (at, value))), count)| ((key, (at, (value, matched(key, at)))), count)).collect()
}

#[test]
fn each_left_row_has_the_last_right_row_at_or_before_it() {
    for (mut random, positions) in seeds(18).zip([2, 6, 30].repeat(6)) {
        let mut history = history(&mut random, |random, _| {
            let row = (random.random_range(0..positions), random.random_range('a'..'d'));
            (random.random(), (random.random_range(0..2), row))
        });
        history.push(undo(&history));
        dataflow().check(&history, model);
        dataflow().assert_ends_empty(&history);
    }
}

#[test]
fn a_tie_goes_to_the_greatest_row_whichever_came_first() {
    let right = |position, value| (R, (0, (position, value)));
    for [first, second] in [['a', 'b'], ['b', 'a']] {
        let history = [
            inserts([(L, (0, (10, 'p'))), right(7, first)]),
            inserts([right(7, second)]),
            inserts([right(10, 'c'), right(11, 'd')]),
        ];
        let outputs = [(7, first), (7, 'b'), (10, 'c')].map(|matched| vec![(0, (10, ('p', Some(matched))))]);
        dataflow().expect(&history, &outputs);
    }
}

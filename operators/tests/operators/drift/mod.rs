//! Drift against comparing every key afresh.

mod distances;
mod model;
mod windows;

use rand::RngExt;
use recant_operators::prelude::*;

use crate::generate::{Random, batched, changes, history, pick, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};
use model::{Figures, figures, unpack};

/// (side, (key, value)). Side 2 ends the input.
type Row = (u8, (u8, Value));
const FINISH: Row = (2, (0, Value::NULL));

/// Key 0 has only numbers and nulls.
fn value(random: &mut Random, key: u8) -> Value {
    match random.random_range(0..12) {
        0 => Value::NULL,
        1 if key > 0 => pick(random, &["a".into(), "b".into(), true.into()]),
        2 if key > 0 => pick(random, &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]).into(),
        _ => (f64::from(random.random_range(-3..4)) * 0.3).into(),
    }
}

fn row(random: &mut Random, _: i64) -> Row {
    let key = pick(random, &[0, 0, 0, 1, 1, 2]);
    (random.random_range(0..2), (key, value(random, key)))
}

fn live() -> Dataflow<Row, (u8, Figures)> {
    Dataflow::new(|rows: Rows<Row>| {
        let [old, new] = [0, 1].map(|side| rows.clone().flat_map(move |row| (row.0 == side).then_some(row.1)));
        old.drift(new).map(|(key, drift)| (key, unpack(drift)))
    })
}

fn model(past: &[Batch<Row>]) -> Batch<(u8, Figures)> {
    let rows = net(past);
    inserts((0..3).filter_map(|key| {
        let of = |side| rows.iter().filter(move |(row, _)| (row.0, row.1.0) == (side, key));
        let sides: [Batch<_>; 2] = [0, 1].map(|side| of(side).map(|(row, count)| (row.1.1.clone(), *count)).collect());
        (sides.iter().flatten().map(|value| value.1).sum::<isize>() > 0).then(|| (key, figures(sides)))
    }))
}

#[test]
fn two_collections_are_compared_after_every_logical_time() {
    seeds(10).for_each(|mut random| live().check(&history(&mut random, row), model));
}

#[test]
fn the_final_form_compares_once_and_rejects_what_follows() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        let [old, new, end] = [0, 1, 2].map(|side| rows.clone().flat_map(move |row| (row.0 == side).then_some(row.1)));
        let out = old.drift_final(new, &Watermark::from_levels(end.map(|_| i64::MAX)));
        out.closed.map(|(key, drift)| Ok((key, unpack(drift)))).concat(out.rejected.map(Err))
    });
    for mut random in seeds(3) {
        // Enough different values that the counts are sorted several times on the way.
        let changes =
            changes(&mut random, 400, |random, _| (random.random_range(0..2), (0, random.random_range(0..90).into())));
        let mut history = batched(&mut random, &changes, 3);
        let closed: Vec<_> = model(&history).into_iter().map(|(row, _)| Ok(row)).collect();
        let with_late = [closed.clone(), vec![Err(((1, 7.into()), Rejection::Late))]].concat();
        history.extend([inserts([FINISH]), inserts([(1, (1, 7.into()))])]);
        dataflow.expect(&history, &[vec![], vec![], vec![], closed, with_late]);
    }
}

#[test]
fn retracting_everything_frees_the_state() {
    for mut random in seeds(4) {
        let mut history = history(&mut random, row);
        history.push(undo(&history));
        live().assert_ends_empty(&history);
    }
}

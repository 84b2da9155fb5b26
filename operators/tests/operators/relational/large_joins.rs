//! Joins whose keys have dozens or hundreds of rows, or are thousands, since a kernel holds each of these in its own way.

use std::collections::BTreeMap;

use differential_dataflow::input::Input;
use rand::RngExt;
use recant_operators::prelude::JoinKind::{Anti, Full, Inner, Left, Right, Semi};
use recant_operators::prelude::*;

use crate::generate::{Random, batched, pick, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, net};

/// (whether on the left, key, event time).
type Row = (bool, u32, i64);
/// (key, left time, right time).
type Joined = (u32, Option<i64>, Option<i64>);

const APART: i64 = 4;

fn interval_join(kind: JoinKind) -> Dataflow<Row, Joined> {
    Dataflow::new(move |rows: Rows<Row>| {
        let still = Watermark::from_levels(rows.scope().new_collection_from([]).1);
        let rows = Timed::new(rows.map(|(is_left, key, time)| (key, (time, is_left))), still);
        let (left, right) = (rows.clone().filter(|_, is_left| *is_left), rows.filter(|_, is_left| !is_left));
        let joined = left.interval_join_as(kind, right, 0..=APART);
        joined.rows_as(|key, time, (left, right)| (key, left.map(|_| time), right.map(|(time, _)| time)))
    })
}

fn model(past: &[Batch<Row>], kind: JoinKind) -> Batch<Joined> {
    let mut keys = BTreeMap::<u32, Vec<_>>::new();
    for ((is_left, key, time), count) in net(past).into_iter().filter(|row| row.1 > 0) {
        keys.entry(key).or_default().push((is_left, time, count));
    }
    let mut joined = Batch::new();
    for (key, rows) in keys {
        for &(is_left, time, count) in &rows {
            let is_near = |other: i64| (0..=APART).contains(&if is_left { other - time } else { time - other });
            let partners: Vec<_> = rows.iter().filter(|other| other.0 != is_left && is_near(other.1)).collect();
            match (kind, is_left, partners.is_empty()) {
                (Inner | Left | Right | Full, true, false) => {
                    joined.extend(partners.iter().map(|other| ((key, Some(time), Some(other.1)), count * other.2)));
                }
                (Left | Full | Anti, true, true) | (Semi, true, false) => joined.push(((key, Some(time), None), count)),
                (Right | Full, false, true) => joined.push(((key, None, Some(time)), count)),
                _ => {}
            }
        }
    }
    joined
}

/// Nearly all rows are distinct and come once. They come in order, but for a share of late ones.
fn history(random: &mut Random, count: i64, keys: u32, late_share: f64) -> Vec<Batch<Row>> {
    let (mut changes, mut live) = (Batch::new(), Vec::new());
    for now in 1..=count {
        if !live.is_empty() && random.random_bool(0.2) {
            changes.push((live.swap_remove(random.random_range(0..live.len())), -1));
        }
        let time = if random.random_bool(late_share) { random.random_range(0..now) } else { now };
        let row = (random.random(), random.random_range(0..keys), if keys > 100 { time % 7 } else { time });
        changes.push((row, if random.random_bool(0.01) { pick(random, &[2, -1]) } else { 1 }));
        live.push(row);
    }
    let mut history = batched(random, &changes, 6);
    history.push(undo(&history));
    history
}

#[test]
fn keys_that_grow_from_one_row_to_hundreds_match_nested_loops() {
    let shapes = [(40, 1, 0.5), (150, 3, 0.9), (600, 1, 0.03)];
    let cases = [Inner, Left, Right, Full, Semi, Anti].into_iter().flat_map(|kind| shapes.map(|shape| (kind, shape)));
    for ((kind, (count, keys, late_share)), mut random) in cases.zip(seeds(18)) {
        interval_join(kind).check(&history(&mut random, count, keys, late_share), |past| model(past, kind));
    }
}

#[test]
fn thousands_of_keys_that_come_and_go_match_nested_loops() {
    for mut random in seeds(1) {
        interval_join(Full).check(&history(&mut random, 20_000, 12_000, 0.0), |past| model(past, Full));
    }
}

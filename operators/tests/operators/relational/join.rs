//! Every kind of equi-join against nested loops.

use rand::RngExt;
use recant_operators::prelude::JoinKind::{Anti, Full, Inner, Left, Right, Semi};
use recant_operators::prelude::*;

use crate::generate::{history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, net};

const KINDS: [JoinKind; 6] = [Inner, Left, Right, Full, Semi, Anti];
const L: bool = true;
const R: bool = false;

/// (whether on the left, key, value).
type Row = (bool, u8, char);
/// (index into `KINDS`, key, left value, right value).
type Joined = (usize, u8, Option<char>, Option<char>);

fn side(rows: Rows<Row>, wanted: bool) -> Rows<(u8, char)> {
    rows.flat_map(move |(side, key, value)| (side == wanted).then_some((key, value)))
}

/// All six kinds, by name, on one pair of indexes.
fn every_kind() -> Dataflow<Row, Joined> {
    Dataflow::new(|rows: Rows<Row>| {
        let (left, right) = (side(rows.clone(), L).indexed(), side(rows, R).indexed());
        let (left, right) = (|| left.clone(), || right.clone());
        left().inner_join(right()).map(|(key, (v, w))| (0, key, Some(v), Some(w))).concatenate([
            left().left_join(right()).map(|(key, (v, w))| (1, key, Some(v), w)),
            left().right_join(right()).map(|(key, (v, w))| (2, key, v, Some(w))),
            left().full_join(right()).map(|(key, (v, w))| (3, key, v, w)),
            left().semi_join(right()).map(|(key, v)| (4, key, Some(v), None)),
            left().anti_join(right()).map(|(key, v)| (5, key, Some(v), None)),
        ])
    })
}

/// One kind, on plain collections or on one index for both sides.
fn one_kind(index: usize, with_itself: bool) -> Dataflow<Row, Joined> {
    Dataflow::new(move |rows: Rows<Row>| {
        let (left, right) = (side(rows.clone(), L), side(rows, R));
        let joined = if with_itself {
            let left = left.indexed();
            left.clone().join_as(KINDS[index], left)
        } else {
            left.join_as(KINDS[index], right)
        };
        joined.map(move |(key, (v, w))| (index, key, v, w))
    })
}

fn model(past: &[Batch<Row>], index: usize) -> Batch<Joined> {
    let live: Batch<Row> = net(past).into_iter().filter(|row| row.1 > 0).collect();
    let mut joined = Batch::new();
    for &((side, key, value), count) in &live {
        let partners: Vec<_> = live.iter().filter(|(other, _)| other.0 != side && other.1 == key).collect();
        match (KINDS[index], side, partners.is_empty()) {
            (Inner | Left | Right | Full, L, false) => {
                joined.extend(partners.iter().map(|(other, n)| ((index, key, Some(value), Some(other.2)), count * n)));
            }
            (Left | Full | Anti, L, true) | (Semi, L, false) => joined.push(((index, key, Some(value), None), count)),
            (Right | Full, R, true) => joined.push(((index, key, None, Some(value)), count)),
            _ => {}
        }
    }
    joined
}

/// Large diffs are cut down, so that their products fit.
fn random_history(random: &mut crate::generate::Random) -> Vec<Batch<Row>> {
    let mut history =
        history(random, |random, _| (random.random(), random.random_range(0..5), random.random_range('a'..'d')));
    history.iter_mut().flatten().for_each(|(_, diff)| *diff = (*diff).clamp(-1_000_000, 1_000_000));
    history.push(undo(&history));
    history
}

#[test]
fn every_kind_on_shared_indexes_matches_nested_loops() {
    for mut random in seeds(3) {
        let model = |past: &[_]| (0..KINDS.len()).flat_map(|index| model(past, index)).collect();
        every_kind().check(&random_history(&mut random), model);
    }
}

#[test]
fn the_kind_can_be_chosen_at_run_time() {
    for (index, mut random) in (0..KINDS.len()).cycle().zip(seeds(18)) {
        one_kind(index, false).check(&random_history(&mut random), |past| model(past, index));
    }
}

#[test]
fn an_index_joins_with_itself() {
    let mirrored = |batch: &Batch<Row>| {
        let left = batch.iter().filter(|(row, _)| row.0 == L);
        left.flat_map(|&((_, key, value), diff)| [L, R].map(|side| ((side, key, value), diff))).collect()
    };
    for mut random in seeds(1) {
        let model = |past: &[_]| model(&past.iter().map(mirrored).collect::<Vec<_>>(), 3);
        one_kind(3, true).check(&random_history(&mut random), model);
    }
}

#[test]
fn differential_s_arrangements_go_in_and_come_out() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        let (left, right) = (side(rows.clone(), L).indexed().arranged(), side(rows, R));
        left.left_join(right).map(|(key, (v, w))| (1, key, Some(v), w))
    });
    for mut random in seeds(1) {
        dataflow.check(&random_history(&mut random), |past| model(past, 1));
    }
}

#[test]
fn an_outer_row_is_padded_only_while_it_has_no_match() {
    let (x, y) = ((R, 7, 'x'), (R, 7, 'y'));
    let history = [vec![((L, 7, 'p'), 1)], vec![(x, 1)], vec![(x, -1), (y, 1)], vec![(y, -1)]];
    let outputs = [None, Some('x'), Some('y'), None].map(|right| vec![(1, 7, Some('p'), right)]);
    one_kind(1, false).expect(&history, &outputs);
}

#[test]
fn a_product_that_does_not_fit_saturates_and_one_that_fits_is_exact() {
    let (p, x, pair) = ((L, 7, 'p'), (R, 7, 'x'), (0, 7, Some('p'), Some('x')));
    let huge = 1 << 40;
    let history = [
        vec![(p, huge), (x, 1)],
        // The terms of this change pass 2^63, but their sum does not.
        vec![(p, 2 - huge), (x, huge - 1)],
        vec![(p, isize::MAX), (p, isize::MAX)],
        vec![(x, isize::MIN)],
    ];
    for setup in SETUPS {
        let changes = one_kind(0, false).run(setup, &history).changes;
        assert_eq!(changes, [huge, huge, isize::MAX, -isize::MAX].map(|diff| vec![(pair, diff)]), "{setup:?}");
    }
}

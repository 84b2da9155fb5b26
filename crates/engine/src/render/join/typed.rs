//! A join of SQL's whose changes are seen at each logical time. It takes columns and gives columns.

use differential_dataflow::ExchangeData;
use recant_operators::{JoinKind, JoinRows, Timed};
use recant_plan::operators::Join;
use recant_plan::{Key, Layout, Plan, TupleOf};

use crate::edge::{Batches, Changes, Edge, Level};
use crate::render::tuples::{Parts, filled};

/// The `levels` are those of the two times in its band, if it has one.
pub(super) fn join<'s>(
    join: &Join,
    kind: JoinKind,
    plans: &[Plan],
    sides: [Edge<'s>; 2],
    levels: &[Level<'s>],
) -> Batches<'s> {
    let widths = [plans[0].schema().fields.len(), if join.shows_right() { plans[1].schema().fields.len() } else { 0 }];
    let mut keys = [0, 1].map(|side| Layout::ascending(plans[side].schema(), join.keys[side].iter().copied()));
    Layout::agree(&mut keys);
    let parts = [0, 1].map(|side| {
        let time = join.band.as_ref().map(|band| band.times[side]);
        let is_value = |column: &usize| !join.keys[side].contains(column) && time != Some(*column);
        let value = Layout::ascending(plans[side].schema(), (0..widths[side]).filter(is_value));
        Parts { key: keys[side].clone(), time, value, null_mark: (!join.nulls_match).then_some(1 + side as u8) }
    });
    let is_narrow = (0..2).all(|side| parts[side].value.is_narrow(plans[side].schema()));
    (if is_narrow { pairs::<1, 0> } else { pairs::<3, 2> })(join, kind, (parts, widths), sides, levels)
}

fn pairs<'s, const N: usize, const H: usize>(
    join: &Join,
    kind: JoinKind,
    (parts, widths): ([Parts; 2], [usize; 2]),
    sides: [Edge<'s>; 2],
    levels: &[Level<'s>],
) -> Batches<'s>
where
    TupleOf<N, H>: ExchangeData,
{
    let rows = |side: usize| sides[side].clone();
    let same_keys = join.keys[0].iter().copied().zip(join.keys[1].iter().copied());
    let same_keys = Vec::from_iter(same_keys.filter(|_| kind == JoinKind::Inner));
    let Some(band) = &join.band else {
        let [left, right] =
            [0, 1].map(|side| parts[side].split(rows(side), |key, _, value: TupleOf<N, H>| (key, value)));
        return joined(left.join_as(kind, right), (parts, widths), same_keys, |(left, right)| {
            [left, right].map(|side| Some((0, side.as_ref()?)))
        });
    };
    let [left, right] = [0, 1].map(|side| {
        Timed::new(
            parts[side].split(rows(side), |key, time, value: TupleOf<N, H>| (key, (time, value))),
            levels[side].clone(),
        )
    });
    joined(
        left.interval_join_as(kind, right, band.apart.clone()).rows(),
        (parts, widths),
        same_keys,
        |(time, (left, right))| {
            [left.as_ref().map(|left| (*time, left)), right.as_ref().map(|(time, right)| (*time, right))]
        },
    )
}

/// `sides` finds the event time and the value of each side that a pair has. The `same_keys` are the left and the
/// right columns that are equal in every pair.
fn joined<'s, const N: usize, const H: usize, Pair: 'static>(
    pairs: Changes<'s, (Key, Pair)>,
    (parts, widths): ([Parts; 2], [usize; 2]),
    same_keys: Vec<(usize, usize)>,
    sides: impl Fn(&Pair) -> [Option<(i64, &TupleOf<N, H>)>; 2] + 'static,
) -> Batches<'s> {
    filled(pairs, widths[0] + widths[1], move |pairs, columns| {
        let (left, right) = columns.split_at_mut(widths[0]);
        let rows = |side: usize| {
            let sides = &sides;
            pairs.iter().map(move |((key, pair), ..)| sides(pair)[side].map(|(time, value)| (key, time, value)))
        };
        parts[0].join(rows(0), left);
        if !right.is_empty() {
            same_keys.iter().for_each(|&(own, other)| right[other] = left[own].clone());
            parts[1].join(rows(1), right);
        }
    })
}

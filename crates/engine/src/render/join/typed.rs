//! A join of SQL's whose changes are seen at each logical time. It takes columns and gives columns.

use std::mem;

use recant_operators::{JoinKind, JoinRows, Timed};
use recant_plan::operators::Join;
use recant_plan::{Cell, Layout, Origin, Plan, Tuple};

use crate::edge::{Batches, Changes, Edge, Level, batched, timed_items};

/// A key, and the event time and the other columns of each side that has a row.
type Pair = (Tuple, [Option<(i64, Tuple)>; 2]);

/// The `levels` are those of the two times in its band, if it has one.
pub(super) fn join<'s>(
    join: &Join,
    kind: JoinKind,
    plans: &[Plan],
    sides: [Edge<'s>; 2],
    levels: &[Level<'s>],
) -> Batches<'s> {
    let widths = [plans[0].schema().fields.len(), if join.shows_right() { plans[1].schema().fields.len() } else { 0 }];
    let times = [0, 1].map(|side| join.band.as_ref().map(|band| band.times[side]));
    let mut keys = [0, 1].map(|side| Layout::ascending(plans[side].schema(), join.keys[side].iter().copied()));
    Layout::agree(&mut keys);
    let values = [0, 1].map(|side| {
        let is_value = |column: &usize| !join.keys[side].contains(column) && times[side] != Some(*column);
        Layout::ascending(plans[side].schema(), (0..widths[side]).filter(is_value))
    });
    let [left, right] = [0, 1].map(|side| {
        let (key, value, nulls_match, mut bytes) =
            (keys[side].clone(), values[side].clone(), join.nulls_match, Vec::new());
        timed_items(sides[side].clone().batches(), times[side], move |batch, index| {
            // A key that can match nothing gets one more byte, in which the sides differ.
            if key.write(batch, index, &mut bytes) && !nulls_match {
                bytes.push(1 + side as u8);
            }
            (Tuple::new(&mut bytes), value.tuple(batch, index, &mut bytes))
        })
    });
    let pairs: Changes<Pair> = match &join.band {
        Some(band) => Timed::new(left, levels[0].clone())
            .interval_join_as(kind, Timed::new(right, levels[1].clone()), band.apart.clone())
            .rows_as(|key, time, (left, right)| (key, [left.map(|left| (time, left)), right])),
        None => {
            let [left, right] = [left, right].map(|rows| rows.map(|(key, (_, value))| (key, value)));
            left.join_as(kind, right).map(|(key, (left, right))| (key, [left, right].map(|side| Some((0, side?)))))
        }
    };

    let (mut cells, mut scratch) = (widths.map(|width| vec![Cell::Null; width]), Vec::new());
    batched(pairs, widths[0] + widths[1], move |batch, (key, sides), diff| {
        for (side, cells) in cells.iter_mut().enumerate().filter(|(_, cells)| !cells.is_empty()) {
            let Some((time, value)) = &sides[side] else { continue };
            keys[side].read(key, cells, &mut scratch);
            values[side].read(value, cells, &mut scratch);
            times[side].into_iter().for_each(|column| cells[column] = (*time).into());
        }
        batch.push(cells.iter_mut().flatten().map(|cell| mem::replace(cell, Cell::Null)), diff, Origin::NONE);
    })
}

//! Each step by loops over all the rows that were ever admitted. It forgets nothing, so freed state must not show.

use std::collections::BTreeSet;

use recant_operators::prelude::JoinKind::{self, Anti, Full, Inner, Left, Right, Semi};

use super::step::{Step, TABLE, mix, order};
use crate::harness::{Batch, net};
use crate::model::time::{Grid, Row, is_late};
use crate::sessions::scan;

/// Net rows in order, and the level of their watermark.
pub type Stage = (Batch<Row>, i64);

fn live(rows: &Batch<Row>) -> Batch<Row> {
    rows.iter().copied().filter(|row| row.1 > 0).collect()
}

/// A key's live rows, each as often as it counts.
fn copies(rows: &Batch<Row>, key: u8) -> Vec<(i64, i64)> {
    live(rows).iter().filter(|(row, _)| row.0 == key).flat_map(|&(row, count)| vec![row.1; count as usize]).collect()
}

fn keys(rows: &Batch<Row>) -> BTreeSet<u8> {
    rows.iter().map(|(row, _)| row.0).collect()
}

/// The count, and the count, sum and maximum in one.
fn figures(values: impl Iterator<Item = (i64, isize)>) -> (isize, Option<i64>) {
    let values = net(&[values.collect()]);
    let count: isize = values.iter().map(|value| value.1).sum();
    let sum: i128 = values.iter().map(|&(value, count)| i128::from(value) * count as i128).sum();
    let max = values.iter().filter(|value| value.1 > 0).map(|value| value.0).max();
    (count, Some(mix([Some(count as i64), (count != 0).then_some(sum.rem_euclid(1_000_000_007) as i64), max])))
}

fn values(rows: &Batch<Row>, keeps: impl Fn(u8, i64) -> bool) -> impl Iterator<Item = (i64, isize)> {
    rows.iter().filter(move |((key, (time, _)), _)| keeps(*key, *time)).map(|((_, (_, value)), count)| (*value, *count))
}

fn in_windows(rows: &Batch<Row>, grid: Grid, value: impl Fn(i64, i64) -> i64) -> Batch<Row> {
    let spread = |&((key, (time, old)), count): &(Row, isize)| {
        let value = value(time, old);
        grid.windows(time).unwrap().into_iter().map(move |window| ((key, (window.end - 1, value)), count))
    };
    net(&[rows.iter().flat_map(spread).collect()])
}

/// Each key and time that has a result, with its figures.
fn groups(rows: &Batch<Row>) -> Vec<(u8, i64, Option<i64>)> {
    let places: BTreeSet<_> = rows.iter().map(|((key, (time, _)), _)| (*key, *time)).collect();
    let all = places.into_iter().map(|(key, time)| (key, time, figures(values(rows, |k, t| (k, t) == (key, time)))));
    all.filter(|(.., (count, _))| *count > 0).map(|(key, time, (_, figures))| (key, time, figures)).collect()
}

fn windows(rows: &Batch<Row>, grid: Grid, most_empty: usize, closed_by: i64) -> Batch<Row> {
    let full = groups(&in_windows(rows, grid, |_, value| value));
    let empty = full
        .iter()
        .flat_map(|&(key, last, _)| (1..=most_empty as i64).map(move |step| (key, last + step * grid.slide)));
    let empty: BTreeSet<_> =
        empty.filter(|&(key, last)| !full.iter().any(|window| (window.0, window.1) == (key, last))).collect();
    let all = full.iter().copied().chain(empty.into_iter().map(|(key, last)| (key, last, figures([].into_iter()).1)));
    all.filter(|window| window.1 < closed_by)
        .map(|(key, last, figures)| ((key, (last, mix([Some(last + 1 - grid.size), figures]))), 1))
        .collect()
}

/// `keeps` gets a row's index, and the values of its key and time in order. It gives the value to emit.
fn top(rows: &Batch<Row>, keeps: impl Fn(usize, &[i64]) -> Option<i64>) -> Batch<Row> {
    let mut kept = Batch::new();
    for key in keys(rows) {
        for group in copies(rows, key).chunk_by(|a, b| a.0 == b.0) {
            let mut values: Vec<_> = group.iter().map(|row| row.1).collect();
            values.sort_by_key(|value| (order(value), *value));
            kept.extend((0..values.len()).filter_map(|index| Some(((key, (group[0].0, keeps(index, &values)?)), 1))));
        }
    }
    kept
}

/// `value` gets a row's index and its key's rows.
fn along(rows: &Batch<Row>, value: impl Fn(usize, &[(i64, i64)]) -> Option<i64>) -> Batch<Row> {
    let of_key = |key| {
        let rows = copies(rows, key);
        (0..rows.len()).filter_map(|index| Some(((key, (rows[index].0, value(index, &rows)?)), 1))).collect::<Vec<_>>()
    };
    keys(rows).into_iter().flat_map(of_key).collect()
}

fn paired(value: i64, other: Option<&(i64, i64)>) -> i64 {
    mix([Some(value), other.map(|row| row.0), other.map(|row| row.1)])
}

fn join(
    kind: JoinKind,
    (left, right): (Batch<Row>, Batch<Row>),
    (least, most): (i64, i64),
    value: impl Fn(Option<i64>, Option<(i64, i64)>) -> i64,
) -> Batch<Row> {
    let matches = |left: &Row, right: &Row| left.0 == right.0 && (least..=most).contains(&(right.1.0 - left.1.0));
    let (left, right, mut joined) = (live(&left), live(&right), Batch::new());
    for &(row @ (key, (time, own)), count) in &left {
        let partners: Vec<_> = right.iter().filter(|(other, _)| matches(&row, other)).collect();
        match (kind, partners.is_empty()) {
            (Inner | Left | Right | Full, false) => {
                joined.extend(
                    partners.iter().map(|(other, n)| ((key, (time, value(Some(own), Some(other.1)))), count * n)),
                );
            }
            (Left | Full | Anti, true) | (Semi, false) => joined.push(((key, (time, value(Some(own), None))), count)),
            _ => {}
        }
    }
    let lone =
        right.iter().filter(|(row, _)| matches!(kind, Right | Full) && !left.iter().any(|(own, _)| matches(own, row)));
    joined.extend(lone.map(|&((key, row), count)| ((key, (row.0, value(None, Some(row)))), count)));
    joined
}

pub fn apply(step: Step, (rows, level): &Stage, source: &Stage) -> Stage {
    let other: Batch<Row> = source.0.iter().copied().filter(|(row, _)| row.1.1 % 2 != 0).collect();
    let with_time = |time, value| mix([Some(time), Some(value)]);
    let output = match step {
        Step::Window(grid) => windows(rows, grid, 0, i64::MAX),
        Step::WindowFinal(grid) => windows(rows, grid, 0, *level),
        Step::WindowFilled(grid, most) => windows(rows, grid, most, *level),
        Step::Sessions(gap) => (scan(rows, gap).into_iter())
            .map(|(key, window, rows)| {
                ((key, (window.end - 1, mix([Some(window.start), figures(values(&rows, |_, _| true)).1]))), 1)
            })
            .collect(),
        Step::InWindows(grid) => in_windows(rows, grid, with_time),
        Step::Group => {
            groups(rows).into_iter().map(|(key, time, figures)| ((key, (time, mix([figures]))), 1)).collect()
        }
        Step::Top(count) => top(rows, |index, values| (index < count).then(|| values[index])),
        Step::RankedTop(count) => {
            top(rows, |index, values| (index < count).then(|| mix([Some(index as i64 + 1), Some(values[index])])))
        }
        Step::TopWithTies(count) => top(rows, |index, values| {
            (values.iter().take_while(|other| order(other) < order(&values[index])).count() < count)
                .then(|| values[index])
        }),
        Step::Lag(k) => {
            along(rows, |index, rows| Some(paired(rows[index].1, index.checked_sub(k).map(|index| &rows[index]))))
        }
        Step::Lead(k) => along(rows, |index, rows| Some(paired(rows[index].1, rows.get(index + k)))),
        Step::RollingRows(count) => along(rows, |index, rows| {
            Some(mix([Some(rows[index].1), figures(rows[..=index].iter().rev().take(count).map(|row| (row.1, 1))).1]))
        }),
        Step::RollingSpan(span) => (live(rows).into_iter())
            .map(|((key, (time, value)), count)| {
                let frame = values(rows, |k, t| k == key && t <= time && span.is_none_or(|span| t >= time - span));
                ((key, (time, mix([Some(value), figures(frame).1]))), count)
            })
            .collect(),
        Step::Expire(lifetime) => rows.iter().copied().filter(|(row, _)| row.1.0 + lifetime as i64 > *level).collect(),
        Step::Compare => along(rows, |index, rows| {
            let (previous, current) = (rows[index.checked_sub(1)?], rows[index]);
            Some(mix([previous.0, previous.1, current.1, (current.1 - previous.1).signum()].map(Some)))
        }),
        Step::IntervalJoin(kind, least, most) => join(kind, (rows.clone(), other), (least, most), |left, right| {
            mix([left, right.map(|row| row.0), right.map(|row| row.1)])
        }),
        Step::WindowJoin(kind, grid) => {
            let sides = (in_windows(rows, grid, with_time), in_windows(&other, grid, with_time));
            join(kind, sides, (0, 0), |left, right| mix([left, right.map(|row| row.1)]))
        }
        Step::Asof(tolerance) => (live(rows).into_iter())
            .map(|((key, (time, value)), count)| {
                let last = live(&other)
                    .into_iter()
                    .map(|row| row.0)
                    .rfind(|row| row.0 == key && row.1.0 <= time)
                    .map(|row| row.1);
                (
                    (
                        key,
                        (
                            time,
                            paired(
                                value,
                                last.filter(|last| tolerance.is_none_or(|most| time - last.0 <= most as i64)).as_ref(),
                            ),
                        ),
                    ),
                    count,
                )
            })
            .collect(),
        Step::LeftTableJoin => {
            let table = TABLE.map(|(key, entry)| ((key, (0, entry)), 1)).into();
            join(Left, (rows.clone(), table), (i64::MIN, i64::MAX), |value, entry| mix([value, entry.map(|row| row.1)]))
        }
        Step::Concat => [rows.clone(), other].concat(),
        Step::Retime(modulus) => rows
            .iter()
            .map(|&((key, (time, value)), count)| ((key, (time - value.rem_euclid(modulus), value)), count))
            .collect(),
    };
    (net(&[output]), output_level(step, rows, *level))
}

/// The source's level is never below a later stage's, so the lesser of two is the chain's own.
fn output_level(step: Step, rows: &Batch<Row>, level: i64) -> i64 {
    match step {
        _ if level == i64::MAX => level,
        Step::Lead(k) => {
            let waiting = |key| copies(rows, key).into_iter().rev().filter(|row| is_late(row.0, level)).take(k).last();
            keys(rows).into_iter().filter_map(waiting).map(|row| row.0).fold(level, i64::min)
        }
        Step::Expire(lifetime) => level.saturating_sub(lifetime as i64),
        Step::Retime(modulus) => level.saturating_sub(modulus - 1),
        Step::IntervalJoin(kind, least, most) if least <= most => {
            level.saturating_sub(most.max(if matches!(kind, Right | Full) { -least } else { 0 }).max(0))
        }
        _ => level,
    }
}

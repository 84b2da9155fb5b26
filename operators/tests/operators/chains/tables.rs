//! What comes just ahead of windows: tables, checks and upserts.

use rand::RngExt;
use recant_operators::prelude::*;

use super::{FINISH, LATENESS, Output, history, level, outputs, timed};
use crate::generate::seeds;
use crate::harness::{Batch, Dataflow, Rows, inserts, net};
use crate::model::time::{Row, is_late};

/// The keys of the table's rows begin here.
const TABLE: u8 = 100;

fn minute_sums(rows: Timed<'_, u64, u8, i64>) -> Rows<'_, Output> {
    outputs(rows.window(Tumbling::new(60).unwrap(), Sum).map(|key, (_, sum)| (key, sum.unwrap().to_i64().unwrap())))
}

fn joined(rows: Rows<'_, Row>) -> Timed<'_, u64, u8, i64> {
    let table = rows.clone().flat_map(|(key, (_, rate))| (TABLE..u8::MAX).contains(&key).then(|| (key - TABLE, rate)));
    timed(rows.filter(|row| row.0 < TABLE || *row == FINISH))
        .table_join(table)
        .map(|key, (value, rate)| (key, value * 10 + rate))
}

fn late(operator: &str, row: impl std::fmt::Debug) -> Output {
    Output::Rejected(operator.into(), format!("{row:?}"), Rejection::Late)
}

#[test]
fn a_correction_to_a_table_reaches_open_windows_and_is_late_for_closed_ones() {
    let (rate, sum) = (|rate| (TABLE, (0, rate)), |last, sum| (Output::Row((0, (last, sum))), 1));
    let history = [
        inserts([rate(1), (0, (5, 1)), (0, (50, 2))]),
        vec![(rate(1), -1), (rate(2), 1)],
        inserts([(0, (70, 3))]),
        vec![(rate(2), -1), (rate(3), 1), ((TABLE + 1, (0, 9)), 1)],
    ];
    let expected = [
        vec![sum(59, 32)],
        vec![sum(59, 34)],
        vec![sum(59, 34), sum(119, 32)],
        vec![sum(59, 34), sum(119, 33), (late("table_join", (0, 2)), -1), (late("table_join", (0, 3)), 1)],
    ];
    Dataflow::new(|rows: Rows<Row>| minute_sums(joined(rows))).check(&history, |past| expected[past.len() - 1].clone());
}

#[test]
fn each_row_keeps_the_table_as_it_stood_when_the_watermark_passed_it() {
    let model = |past: &[Batch<Row>]| {
        let part = |times: usize, is_table: bool| -> Vec<Batch<Row>> {
            let of = |batch: &Batch<Row>| {
                batch.iter().copied().filter(|(row, _)| (TABLE..u8::MAX).contains(&row.0) == is_table).collect()
            };
            past[..times].iter().map(of).collect()
        };
        let (level, mut admitted, mut outputs) = (|times| level(&part(times, false)), Batch::new(), Batch::new());
        for now in 0..past.len() {
            for ((key, (_, rate)), diff) in net(&part(now + 1, true)[now..]) {
                let is_passed =
                    |(row, count): &(Row, isize)| row.0 == key - TABLE && *count > 0 && is_late(row.1.0, level(now));
                outputs.extend(
                    net(&[admitted.clone()])
                        .iter()
                        .any(is_passed)
                        .then(|| (late("table_join", (key - TABLE, rate)), diff)),
                );
            }
            for &(row, diff) in part(now + 1, false)[now].iter().filter(|change| change.0 != FINISH) {
                if is_late(row.1.0, level(now)) {
                    outputs.push((late("table_join", row), diff))
                } else {
                    admitted.push((row, diff))
                }
            }
        }
        for ((key, (time, value)), count) in net(&[admitted]).into_iter().filter(|row| row.1 > 0) {
            let passed = (0..past.len()).find(|&times| is_late(time, level(times))).unwrap_or(past.len());
            let entries =
                net(&part(passed, true)).into_iter().filter(|(entry, copies)| entry.0 == key + TABLE && *copies > 0);
            outputs.extend(
                entries.map(|((_, (_, rate)), copies)| (Output::Row((key, (time, value * 10 + rate))), count * copies)),
            );
        }
        outputs
    };
    for mut random in seeds(4) {
        let mut history = history(&mut random);
        for batch in &mut history {
            batch.extend(
                [1, 1, -1].map(|diff| ((TABLE + random.random_range(0..3), (0, random.random_range(0..3))), diff)),
            );
        }
        Dataflow::new(|rows: Rows<Row>| outputs(joined(rows)))
            .check_where(&history, model, |output| matches!(output, Output::Row(_)));
    }
}

#[test]
fn checks_and_upserts_pass_what_an_open_window_takes() {
    let sum = |sum| vec![Output::Row((0, (59, sum)))];
    let first = inserts([(0, (10, 50)), (0, (50, 2))]);
    let checked = Dataflow::new(|rows: Rows<Row>| minute_sums(timed(rows).checked()));
    checked.expect(&[first.clone(), vec![((0, (10, 50)), -1)]], &[sum(52), sum(2)]);

    let upserted = Dataflow::new(|rows: Rows<Row>| {
        let changes = rows.map(|row| (row.1.1 / 10, 0, Some(row)));
        minute_sums(Timed::upserted(changes, |rows| rows.timed(Lateness::new(LATENESS).unwrap())))
    });
    upserted.expect(&[first, inserts([(0, (55, 55))])], &[sum(52), sum(57)]);
}

#[test]
fn the_first_operator_that_keeps_state_reports_a_late_row_once() {
    let history = [inserts([(0, (50, 1))]), inserts([(0, (10, 2))])];
    let chain = Dataflow::new(|rows: Rows<Row>| {
        let best = timed(rows).top_by(1, |value| *value);
        outputs(best.clone().join(best).map(|key, (left, right)| (key, left + right)))
    });
    chain.expect(
        &history,
        &[vec![Output::Row((0, (50, 2)))], vec![Output::Row((0, (50, 2))), late("top_by", (0, (10, 2)))]],
    );
}

//! `checked` and `checked_with` against a table of live rows.

use std::collections::BTreeMap;

use recant_operators::prelude::*;

use crate::generate::{history, seeds};
use crate::harness::{Batch, Dataflow, Rows, net};
use crate::model::time::{Row, is_late, watermark};
use crate::windows::drifting_row;

type Verdict = (Row, Option<Rejection>);

pub fn dataflow(lateness: Option<i64>) -> Dataflow<Row, Verdict> {
    Dataflow::new(move |rows: Rows<Row>| {
        let checked = match lateness.map(|allowed| rows.watermark(Lateness::new(allowed).unwrap())) {
            Some(watermark) => rows.checked_with(&watermark),
            None => rows.checked(),
        };
        checked.rows.map(|row| (row, None)).concat(checked.rejected.map(|(row, why)| (row, Some(why))))
    })
}

fn model(past: &[Batch<Row>], lateness: Option<i64>) -> Batch<Verdict> {
    let (mut live, mut verdicts) = (BTreeMap::new(), Batch::new());
    for now in 0..past.len() {
        let before = lateness.map_or(i64::MIN, |allowed| watermark(&past[..now], allowed, None));
        for (row, diff) in net(&past[now..=now]) {
            if is_late(row.1.0, before) {
                verdicts.push(((row, Some(Rejection::Late)), diff));
            } else {
                let count: &mut isize = live.entry(row).or_default();
                let passed = diff.max(-*count);
                *count += passed;
                verdicts.extend([((row, None), passed), ((row, Some(Rejection::Unmatched)), diff - passed)]);
            }
        }
    }
    verdicts
}

#[test]
fn late_and_unmatched_changes_are_split_off_and_forgotten() {
    for (mut random, lateness) in seeds(9).zip([None, Some(0), Some(8)].repeat(3)) {
        let history = history(&mut random, |random, position| (0, (drifting_row(random, position / 3).1.0, 0)));
        dataflow(lateness).check_where(&history, |past| model(past, lateness), |_| false);
    }
}

#[test]
fn on_time_splits_off_the_late_changes_alone() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        let checked = rows.clone().on_time(&rows.watermark(Lateness::new(3).unwrap()));
        checked.rows.map(|row| (row, None)).concat(checked.rejected.map(|(row, why)| (row, Some(why))))
    });
    let model = |past: &[Batch<Row>]| {
        let judge = |now| {
            let before = watermark(&past[..now], 3, None);
            past[now].iter().map(move |&(row, diff)| ((row, is_late(row.1.0, before).then_some(Rejection::Late)), diff))
        };
        (0..past.len()).flat_map(judge).collect()
    };
    for mut random in seeds(3) {
        dataflow.check_where(&history(&mut random, drifting_row), model, |_| false);
    }
}

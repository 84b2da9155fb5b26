//! Upsert against a table that takes one change at a time.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::UpsertLog;
use recant_operators::prelude::*;

use crate::generate::{Random, history, seeds};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};
use crate::model::time::{Row, is_late, watermark};

/// (identity, sequence number, row).
pub type Offer = (u8, u64, Option<Row>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Out {
    Live(u8, Row),
    Rejected(Offer, Rejection),
    Counted(u8, i64, i64),
    RejectedByWindow(Row),
}

/// With a lateness, the live rows are also counted in windows of 10, under the same watermark.
fn dataflow(lateness: Option<i64>) -> Dataflow<Offer, Out> {
    Dataflow::new(move |offers: Rows<Offer>| {
        let offered = offers.clone().flat_map(|(_, _, row)| row);
        let watermark = lateness.map(|allowed| offered.watermark(Lateness::new(allowed).unwrap()));
        let table = match &watermark {
            Some(watermark) => offers.upsert_with(watermark),
            None => offers.upsert(),
        };
        let mut outputs = vec![table.rejected.map(|(offer, why)| Out::Rejected(offer, why))];
        if let Some(watermark) = &watermark {
            let counts =
                table.rows.clone().map(|(_, row)| row).window_with(Tumbling::new(10).unwrap(), Count, watermark);
            outputs.push(counts.results.map(|(key, (window, count))| Out::Counted(key, window.start, count)));
            outputs.push(counts.rejected.map(|(row, _)| Out::RejectedByWindow(row)));
        }
        table.rows.map(|(identity, row)| Out::Live(identity, row)).concatenate(outputs)
    })
}

/// What comes of an identity's row going from `old` to `new`, under a watermark at `level`.
fn replace((identity, sequence): (u8, u64), old: Option<Row>, new: Option<Row>, level: i64) -> Batch<Out> {
    let halves = [(new, 1), (old, -1)].into_iter().filter_map(|(row, diff)| Some((row?, diff)));
    let (late, on_time): (Batch<_>, Batch<_>) =
        halves.filter(|_| old != new).partition(|(row, _)| is_late(row.1.0, level));
    let report =
        late.first().map(|&(row, diff)| (Out::Rejected((identity, sequence, Some(row)), Rejection::Late), diff));
    on_time.into_iter().map(|(row, diff)| (Out::Live(identity, row), diff)).chain(report).collect()
}

pub fn offered(past: &[Batch<Offer>]) -> Vec<Batch<Row>> {
    past.iter().map(|batch| batch.iter().filter_map(|(offer, diff)| Some((offer.2?, *diff))).collect()).collect()
}

fn model(past: &[Batch<Offer>], lateness: Option<i64>) -> Batch<Out> {
    let (mut table, mut out) = (BTreeMap::<u8, Row>::new(), Batch::new());
    for now in 0..past.len() {
        let level = lateness.map_or(i64::MIN, |allowed| watermark(&offered(&past[..now]), allowed, None));
        for (offer @ (identity, sequence, new), diff) in net(&past[now..=now]) {
            if diff < 0 {
                out.push((Out::Rejected(offer, Rejection::Retraction), diff));
            } else {
                out.extend(replace((identity, sequence), table.remove(&identity), new, level));
                table.extend(new.map(|row| (identity, row)));
            }
        }
    }
    let mut counts = BTreeMap::new();
    for (row, count) in net(&[out.clone()]).into_iter().filter(|_| lateness.is_some()) {
        if let Out::Live(_, (key, (time, _))) = row {
            *counts.entry((key, time.div_euclid(10) * 10)).or_insert(0) += count as i64;
        }
    }
    out.extend(counts.into_iter().map(|((key, start), count)| (Out::Counted(key, start, count), 1)));
    out
}

pub fn offer(random: &mut Random, position: i64) -> Offer {
    let row = (random.random_range(0..2), (position / 3 + random.random_range(-4..4), 0));
    (random.random_range(0..4), random.random_range(0..4), random.random_bool(0.8).then_some(row))
}

/// Under one number, a late row can both come and go. Those are two reports.
fn is_minimal(out: &Out) -> bool {
    !matches!(out, Out::Rejected(_, Rejection::Late))
}

#[test]
fn changes_apply_in_sequence_and_a_window_under_the_same_watermark_takes_them_all() {
    for (mut random, lateness) in seeds(15).zip([None, Some(0), Some(4)].repeat(5)) {
        dataflow(lateness).check_where(&history(&mut random, offer), |past| model(past, lateness), is_minimal);
    }
}

/// An offer to this identity stands for a truncate.
const TRUNCATE: u8 = 4;

/// A row whose value is 0 takes the value of the row before it.
fn log_dataflow(lateness: i64) -> Dataflow<Offer, Out> {
    Dataflow::new(move |offers: Rows<Offer>| {
        let watermark = offers.clone().flat_map(|(_, _, row)| row).watermark(Lateness::new(lateness).unwrap());
        let table = UpsertLog::new(offers.clone().filter(|offer| offer.0 != TRUNCATE))
            .truncated_at(offers.filter(|offer| offer.0 == TRUNCATE).map(|offer| offer.1))
            .completed_by(|new, old| new.1.1 != 0 || old.map(|old| new.1.1 = old.1.1).is_some())
            .upsert_with(&watermark);
        let rejected = table.rejected.map(|(offer, why)| Out::Rejected(offer, why));
        table.rows.map(|(identity, row)| Out::Live(identity, row)).concat(rejected)
    })
}

fn log_model(past: &[Batch<Offer>], lateness: i64) -> Batch<Out> {
    let (mut table, mut out) = (BTreeMap::<u8, Row>::new(), Batch::new());
    for now in 0..past.len() {
        let level = watermark(&offered(&past[..now]), lateness, None);
        let mut entries: Vec<_> = net(&past[now..=now]).into_iter().collect();
        entries.sort_by_key(|&((identity, sequence, row), _)| (sequence, identity != TRUNCATE, row));
        for (offer @ (identity, sequence, mut new), diff) in entries {
            if identity == TRUNCATE {
                let rows = table.extract_if(.., |_, _| diff > 0);
                out.extend(rows.flat_map(|(identity, old)| replace((identity, sequence), Some(old), None, level)));
            } else if diff < 0 {
                out.push((Out::Rejected(offer, Rejection::Retraction), diff));
            } else if new.is_some_and(|row| row.1.1 == 0) && !table.contains_key(&identity) {
                out.push((Out::Rejected(offer, Rejection::Incomplete), 1));
            } else {
                new.iter_mut().filter(|row| row.1.1 == 0).for_each(|row| row.1.1 = table[&identity].1.1);
                out.extend(replace((identity, sequence), table.remove(&identity), new, level));
                table.extend(new.map(|row| (identity, row)));
            }
        }
    }
    out
}

#[test]
fn truncates_and_partial_rows_apply_in_sequence() {
    let entry = |random: &mut Random, position| match offer(random, position) {
        (_, sequence, _) if random.random_bool(0.08) => (TRUNCATE, sequence, None),
        (identity, sequence, row) => {
            (identity, sequence, row.map(|(key, (time, _))| (key, (time, random.random_range(0..3)))))
        }
    };
    for (mut random, lateness) in seeds(15).zip([1000, 0, 4].repeat(5)) {
        log_dataflow(lateness).check_where(&history(&mut random, entry), |past| log_model(past, lateness), is_minimal);
    }
}

/// A truncate names the identities of one parity. A row whose value is 1 deletes, and a delete spares a value of 2.
#[test]
fn a_truncate_of_one_table_and_a_merge_of_deletes_apply_in_sequence() {
    let dataflow = Dataflow::new(|offers: Rows<Offer>| {
        let truncates = offers.clone().filter(|offer| offer.0 >= TRUNCATE).map(|offer| (offer.1, offer.0));
        let log = UpsertLog::new(offers.filter(|offer| offer.0 < TRUNCATE));
        let merge = |new: &mut Option<Row>, old: Option<&Row>| {
            *new = new.map_or(old.copied().filter(|old| old.1.1 == 2), |new| (new.1.1 != 1).then_some(new));
            true
        };
        log.truncated_where(truncates, |table, identity| table % 2 == identity % 2).merged_by(merge).upsert().rows
    });
    let model = |past: &[Batch<Offer>]| {
        let mut table = BTreeMap::<u8, Row>::new();
        for batch in past.chunks(1) {
            let mut entries: Vec<_> = net(batch).into_iter().filter(|entry| entry.1 > 0).map(|entry| entry.0).collect();
            entries.sort_by_key(|&(identity, sequence, row)| (sequence, identity < TRUNCATE, row));
            for (identity, _, new) in entries {
                match new {
                    _ if identity >= TRUNCATE => table.retain(|other, _| other % 2 != identity % 2),
                    None => table.retain(|other, row| *other != identity || row.1.1 == 2),
                    Some((_, (_, 1))) => drop(table.remove(&identity)),
                    Some(row) => drop(table.insert(identity, row)),
                }
            }
        }
        inserts(table)
    };
    let entry = |random: &mut Random, position| match offer(random, position) {
        (identity, sequence, _) if random.random_bool(0.1) => (TRUNCATE + identity % 2, sequence, None),
        (identity, sequence, row) => (identity, sequence, row.map(|(key, _)| (key, (0, random.random_range(0..3))))),
    };
    seeds(10).for_each(|mut random| dataflow.check(&history(&mut random, entry), model));
}

/// One change to identity 9 in each logical time, numbered from 0.
fn log(rows: &[Option<Row>]) -> Vec<Batch<Offer>> {
    rows.iter().zip(0..).map(|(&row, sequence)| inserts([(9, sequence, row)])).collect()
}

#[test]
fn an_update_whose_new_row_is_late_still_retracts_the_old_one() {
    let (old, new) = ((0, (100, 1)), (0, (50, 2)));
    let outputs =
        [vec![Out::Live(9, old), Out::Counted(0, 100, 1)], vec![Out::Rejected((9, 1, Some(new)), Rejection::Late)]];
    dataflow(Some(10)).expect(&log(&[Some(old), Some(new)]), &outputs);
}

#[test]
fn a_late_row_outlives_its_delete_and_is_reported_once() {
    let (old, ahead) = ((0, (5, 1)), (0, (100, 2)));
    let mut history = log(&[Some(old), None, None]);
    history[0].push(((8, 0, Some(ahead)), 1));
    dataflow(Some(10)).check(&history, |past| {
        let mut out = inserts([Out::Live(9, old), Out::Live(8, ahead), Out::Counted(0, 0, 1), Out::Counted(0, 100, 1)]);
        out.extend((past.len() > 1).then_some((Out::Rejected((9, 1, Some(old)), Rejection::Late), -1)));
        out
    });
}

#[test]
fn redelivery_changes_nothing() {
    let rows = [2, 5, 5, 5].map(|quantity| (0, (0, quantity)));
    dataflow(None).expect(&log(&rows.map(Some)), &rows.map(|row| vec![Out::Live(9, row)]));
}

#[test]
fn an_update_or_a_delete_needs_no_before_image() {
    let (ayr, ely) = ((1, (0, 6)), (2, (0, 6)));
    let outputs = [vec![Out::Live(9, ayr)], vec![Out::Live(9, ely)], vec![], vec![]];
    dataflow(None).expect(&log(&[Some(ayr), Some(ely), None, None]), &outputs);
}

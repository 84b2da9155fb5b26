//! Open windows, against a count of each window's rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use rand::RngExt;
use recant::engine::{Cell, Session, SessionIo};
use recant::sql::Sql;

use crate::state::random;

const LATENESS: i64 = 40;

/// (event time, key, value)
type Row = [i64; 3];

/// The number and the sum of the values, by the key and the start.
fn model(rows: &[Row], size: i64, slide: i64) -> BTreeMap<[i64; 4], isize> {
    let mut windows = BTreeMap::<[i64; 2], [i64; 2]>::new();
    for &[time, key, value] in rows {
        for start in (time - size + 1..=time).filter(|start| start.rem_euclid(slide) == 0) {
            let [count, sum] = windows.entry([key, start]).or_default();
            (*count, *sum) = (*count + 1, *sum + value);
        }
    }
    windows.into_iter().map(|([key, start], [count, sum])| ([key, start, count, sum], 1)).collect()
}

/// Bursts of keys fill the lists, and the lulls after them leave those mostly free. Times leap over whole windows.
#[test]
fn windows_of_keys_that_come_and_go_match_a_count_and_end_empty() {
    let shapes = [(7, 3), (5, 5), (30, 1), (12, 4)];
    for (seed, (workers, (size, slide))) in (0..).zip([1, 3].into_iter().flat_map(|it| shapes.map(|shape| (it, shape))))
    {
        let script = format!(
            "CREATE TABLE t (at BIGINT, k BIGINT, v BIGINT)
             WITH (time = 'at', lateness = {LATENESS}, max_jump = 1000, diff = 'diff', trust_diffs = true);
             SELECT k, window_start, count(*), sum(v) FROM hop(t, at, {slide}, {size}) GROUP BY ALL"
        );
        let mut session = Session::builder(Sql::new().plan(&script).unwrap()).workers(workers).build().unwrap();
        let (mut random, mut live, mut found, mut now) = (random(seed), Vec::<Row>::new(), BTreeMap::new(), -100);
        for time in 0..30 {
            now += if time % 10 == 9 { 90 } else { random.random_range(0..8) };
            let is_retracted = |row: &mut Row| row[0] >= now - LATENESS && random.random_ratio(1, 4);
            let mut changes = Vec::from_iter(live.extract_if(.., is_retracted).map(|row| (row, -1)));
            for _ in 0..if time % 10 == 2 { 300 } else { 5 } {
                let row =
                    [now - random.random_range(0..=LATENESS), random.random_range(0..150), random.random_range(-3..4)];
                changes.push((*live.push_mut(row), 1));
            }
            session.push_rows("t", changes.into_iter().map(|(row, diff)| (row.map(Cell::from).into(), diff))).unwrap();
            assert!(session.commit().unwrap().is_empty());
            for (row, diff) in session.changes().unwrap().iter() {
                *found.entry([0, 1, 2, 3].map(|column| row.cell(column).integer().unwrap())).or_default() += diff;
            }
            found.retain(|_, count| *count != 0);
            assert!(found == model(&live, size, slide), "{size} every {slide} on {workers} workers, at {time}");
        }
        assert!(session.runner().state().bytes() > 0);
        session.finish().unwrap();
        assert!(session.changes().unwrap().is_empty());
        assert_eq!(session.runner().state().bytes(), 0);
    }
}

#[test]
fn a_row_without_a_time_can_be_retracted_whatever_lay_under_its_null() {
    let script = "CREATE TABLE t (at BIGINT) WITH (diff = 'diff');
        WITH timed AS (SELECT * FROM t WHERE at IS NOT NULL)
        SELECT (SELECT count(*) FROM t), count(*) FROM tumble(timed, at, 10) GROUP BY window_start";
    let mut session = Session::builder(Sql::new().plan(script).unwrap()).workers(3).build().unwrap();
    let mut change = |under: i64, diff: i64| {
        let at = Int64Array::new(vec![under, 500].into(), Some(vec![false, true].into()));
        let columns: [(_, ArrayRef); 2] = [("at", Arc::new(at)), ("diff", Arc::new(Int64Array::from(vec![diff, 1])))];
        session.push_arrow("t", &RecordBatch::try_from_iter(columns).unwrap()).unwrap();
        session.commit().unwrap();
        let changes = session.changes().unwrap();
        Vec::from_iter(changes.iter().filter(|(_, diff)| *diff > 0).map(|(row, _)| row.to_string()))
    };
    assert_eq!(change(1_000, 2), ["3,1"]);
    assert_eq!(change(2_000, -2), ["2,2"]);
}

//! A watermark frees state and turns late rows away, and changes nothing else. The model is the same query with no
//! watermark, which the cases and DuckDB check, on the rows that were admitted.

use std::collections::{BTreeMap, HashSet};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use recant::engine::{Cell, Emit, Plan, Session, SessionIo};
use recant::sql::Sql;

/// Every row of these becomes final, and their state is bounded.
const CLOSING: &[&str] = &[
    "SELECT at, v + 1 FROM t WHERE k <> 1",
    "SELECT k, window_start, count(*), median(v), count(DISTINCT v) FROM tumble(t, at, 10) GROUP BY ALL",
    "SELECT k, window_end, sum(v), max(v) FROM hop(t, at, 4, 12) GROUP BY ALL",
    "SELECT k, window_start, window_end, sum(v) FROM session(t, at, 2, k) GROUP BY ALL",
    "SELECT window_start, k, sum(v) FROM tumble(t, at, 10) GROUP BY ALL QUALIFY rank() OVER (PARTITION BY window_start ORDER BY sum(v)) = 1",
    "SELECT window_start, max(total) FROM tumble((SELECT window_start AS at, sum(v) AS total FROM tumble(t, at, 5) GROUP BY ALL), at, 20) GROUP BY ALL",
    "SELECT DISTINCT at, k FROM t",
    "SELECT at, k FROM t UNION ALL SELECT at, v FROM u",
    "SELECT t.at, u.at, t.v + u.v FROM t JOIN u ON t.k = u.k AND u.at BETWEEN t.at - 3 AND t.at + 5",
    "SELECT t.at, u.at FROM t JOIN u ON t.k = u.k AND u.at > t.at - 3 AND u.at >= t.at - 4 AND t.at + 5 > u.at",
    "SELECT t.at, u.at FROM t JOIN u ON t.at = u.at AND u.at <= t.at + 1 AND u.k <= t.k",
    "SELECT t.at, u.v FROM t LEFT JOIN u ON t.k = u.k AND u.at BETWEEN t.at AND t.at + 2 AND u.v > t.v",
    "SELECT * FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE t.k = u.k AND u.at > t.at AND u.at <= t.at + 3)",
    "SELECT a.window_start, a.v, b.v FROM tumble(t, at, 10) a JOIN tumble(u, at, 10) b ON a.k = b.k AND a.window_start = b.window_start",
    "SELECT at, v, sum(v) OVER (PARTITION BY k ORDER BY at RANGE 6 PRECEDING) FROM t",
    "SELECT at, v, lag(v) OVER w, max(v) OVER (w ROWS 2 PRECEDING) FROM t WINDOW w AS (PARTITION BY k ORDER BY at, v)",
];
const OTHERS: &[&str] = &[
    "SELECT k, sum(total) FROM (SELECT k, window_start, sum(v) AS total FROM tumble(t, at, 10) GROUP BY ALL) GROUP BY k",
    "SELECT t.at, u.v FROM t FULL JOIN u ON t.k = u.k AND u.at BETWEEN t.at AND t.at + 2",
    "SELECT t.at, u.at FROM t JOIN u ON t.k = u.k AND t.v = u.v AND u.at > t.at",
    "SELECT at, v, lead(v) OVER w, sum(v) OVER w, row_number() OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY at, v)",
    "SELECT t.at, u.at FROM t ASOF JOIN u MATCH_CONDITION (t.at >= u.at) ON t.k = u.k",
    "SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY at DESC, v) = 1",
    "SELECT k, window_start, count(*) FROM tumble(t, at, 3, fill => true) GROUP BY ALL",
];

type Change = ([i64; 3], isize);
type Table = BTreeMap<String, isize>;

fn plan(query: &str, options: &str) -> Plan {
    let table = |name| format!("CREATE TABLE {name} (at BIGINT, k BIGINT, v BIGINT) {options};");
    Sql::new().plan(&format!("{}{}{query}", table("t"), table("u"))).unwrap_or_else(|error| panic!("{error}"))
}

fn bounded(query: &str) -> Plan {
    plan(query, "WITH (time = 'at', lateness = 6, max_jump = 1000)")
}

fn push(session: &mut Session, table: &str, changes: &[Change]) {
    if session.source(table).is_ok() {
        session.push_rows(table, changes.iter().map(|(row, diff)| (row.map(Cell::from).into(), *diff))).unwrap();
    }
}

fn follow(session: &mut Session, table: &mut Table) {
    session.changes().unwrap().iter().for_each(|(row, diff)| *table.entry(row.to_string()).or_default() += diff);
    table.retain(|_, count| *count != 0);
}

/// Rows up to `reach` behind the time `now`, and retractions of some that are `live`.
fn changes(random: &mut Xoshiro256PlusPlus, live: &mut Vec<[i64; 3]>, now: i64, reach: i64) -> Vec<Change> {
    live.retain(|row| row[0] >= now - reach);
    let mut changes = Vec::new();
    for _ in 0..random.random_range(0..3).min(live.len()) {
        changes.push((live.swap_remove(random.random_range(0..live.len())), -1));
    }
    let row = |_| ([now - random.random_range(0..=reach), random.random_range(0..3), random.random_range(0..5)], 1);
    changes.extend((0..4).map(row));
    changes
}

#[test]
fn a_query_gives_on_a_watermark_what_it_gives_without_one_on_the_rows_admitted() {
    for (seed, (query, workers)) in (0..).zip(CLOSING.iter().chain(OTHERS).flat_map(|query| [(query, 1), (query, 3)])) {
        let start = |plan, emit| Session::builder(plan).workers(workers).emit(emit).build().unwrap();
        let mut model = Session::builder(plan(query, "")).build().unwrap();
        let (mut session, closes) = (start(bounded(query), Emit::Changes), CLOSING.contains(query));
        assert_eq!(session.plan().closes(), closes, "{query}");
        let mut closed = closes.then(|| start(bounded(query), Emit::Closed));
        let (mut random, mut live, mut late) = (Xoshiro256PlusPlus::seed_from_u64(seed), [vec![], vec![]], 0);
        let [mut expected, mut found, mut finals] = [(); 3].map(|()| Table::new());
        for (time, side) in (0..60).map(|time| (time, time as usize % 2)) {
            let (table, live) = (["t", "u"][side], &mut live[side]);
            let offered = changes(&mut random, live, 2 * time, 30);
            for session in [Some(&mut session), closed.as_mut()].into_iter().flatten() {
                push(session, table, &offered);
            }
            let rejected: HashSet<_> =
                session.commit().unwrap().iter().map(|it| it.place.as_ref().unwrap().record).collect();
            let admitted = (0..).zip(offered).filter(|(record, _)| !rejected.contains(record));
            let admitted = Vec::from_iter(admitted.map(|(_, change)| change));
            live.extend(admitted.iter().filter(|change| change.1 > 0).map(|change| change.0));
            late += rejected.len();
            push(&mut model, table, &admitted);
            model.commit().unwrap();
            follow(&mut model, &mut expected);
            follow(&mut session, &mut found);
            assert_eq!(found, expected, "{query} at {time}");
            if let Some(closed) = &mut closed {
                closed.commit().unwrap();
                let before = finals.clone();
                follow(closed, &mut finals);
                assert!(before.iter().all(|(row, count)| finals.get(row) >= Some(count)), "{query} at {time}");
                assert!(finals.iter().all(|(row, count)| expected.get(row) >= Some(count)), "{query} at {time}");
            }
        }
        assert!(late > 0 && !found.is_empty() && finals.is_empty() != closes, "{query}");
        if let Some(closed) = &mut closed {
            closed.finish().unwrap();
            follow(closed, &mut finals);
            assert_eq!(finals, expected, "{query}");
        }
    }
}

#[test]
fn state_does_not_grow_under_a_watermark() {
    for query in CLOSING {
        let (mut session, mut random) =
            (Session::builder(bounded(query)).build().unwrap(), Xoshiro256PlusPlus::seed_from_u64(0));
        let mut most = [0; 2];
        for time in 0..600 {
            ["t", "u"]
                .iter()
                .for_each(|table| push(&mut session, table, &changes(&mut random, &mut vec![], 3 * time, 5)));
            session.commit().unwrap();
            session.changes().unwrap();
            let part = &mut most[usize::from(time >= 100)];
            *part = (*part).max(session.runner().state().bytes());
        }
        assert!(most[0] > 0 && most[1] < 2 * most[0], "{query}: {most:?}");
    }
}

#[test]
fn rows_expire_as_the_watermark_passes() {
    let mut session = Session::builder(bounded("SELECT sum(v) FROM t WHERE at > watermark() - 10")).build().unwrap();
    let mut found = Table::new();
    for (row, sum) in [([0, 0, 1], "1"), ([15, 0, 2], "3"), ([16, 0, 4], "6"), ([40, 0, 8], "8")] {
        push(&mut session, "t", &[(row, 1)]);
        session.commit().unwrap();
        follow(&mut session, &mut found);
        assert_eq!(Vec::from_iter(found.keys()), [sum]);
    }
}

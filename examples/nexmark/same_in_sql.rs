//! The queries in SQL give the rows of those in Rust.

use std::collections::BTreeMap;

use recant::engine::{Cell, Session, SessionIo};
use recant::sql::Sql;

use super::events::{LATENESS, Site};
use super::{queries, sql, start};

/// A row in Rust begins with its key and its event time, which is a window's last instant.
fn as_in_rust(query: u8) -> &'static str {
    match query {
        5 | 7 => "window_end - 1, * EXCEPT (window_end)",
        8 => "id, window_end - 1, * EXCEPT (id)",
        9 => "id AS key, opens AS at, *",
        11 => "bidder, window_end - 1, * EXCEPT (bidder)",
        13 => "lot, time AS at, * EXCEPT (lot)",
        16 => "channel, window_end - 1, * EXCEPT (channel)",
        17 => "auction, window_end - 1, * EXCEPT (auction)",
        18 => "bidder AS first_key, auction AS second_key, *",
        19 => "auction AS key, *",
        _ => "*",
    }
}

/// The numbers and the quoted texts in a printed row.
fn values(row: &str) -> Vec<String> {
    let numbers = |part: &str| {
        let words = part.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
        words.filter_map(|word| word.parse::<f64>().ok()).map(|number| number.to_string()).collect()
    };
    row.split('"')
        .enumerate()
        .flat_map(|(at, part)| if at % 2 == 1 { vec![part.to_owned()] } else { numbers(part) })
        .collect()
}

#[test]
fn every_query_in_sql_equals_that_in_rust_after_every_logical_time() -> Result<(), Box<dyn std::error::Error>> {
    let mut catalog = Sql::new();
    catalog.execute(sql::TABLES)?;
    for workers in [1, 3] {
        let ((mut runner, input, answers, _), mut site) = (start(1)?, Site::new(workers as u64, 100, LATENESS));
        let mut sessions = Vec::new();
        for query in queries() {
            let plan = catalog.plan(&format!("SELECT {} FROM ({})", as_in_rust(query), sql::query(query)))?;
            let mut session = Session::builder(plan).workers(workers).build()?;
            if session.source("lots").is_ok() {
                session.push_rows(
                    "lots",
                    (0..10_000_i64).map(|lot| (vec![lot.into(), format!("lot {lot}").as_str().into()], 1)),
                )?;
            }
            sessions.push((query, session, BTreeMap::new()));
        }
        for size in [1, 700, 40, 300, 900, 5, 200, 250, 600] {
            let batch: Vec<_> = site.by_ref().take(size).collect();
            input.update_all(batch.iter().copied());
            runner.commit()?;
            for (query, session, rows) in &mut sessions {
                for table in ["person", "auction", "bid"] {
                    let changes = batch
                        .iter()
                        .map(|&(event, diff)| (sql::row(event), diff))
                        .filter(|((own, _), _)| *own == table);
                    if session.source(table).is_ok() {
                        session
                            .push_rows(table, changes.map(|((_, cells), diff)| (cells.map(Cell::from).into(), diff)))?;
                    }
                }
                assert!(session.commit()?.is_empty(), "q{query} turned rows away");
                session
                    .changes()?
                    .iter()
                    .for_each(|(row, diff)| *rows.entry(values(&row.to_string())).or_default() += diff);
                rows.retain(|_, count: &mut isize| *count != 0);
                let expected: BTreeMap<_, _> =
                    answers.get(query).iter().map(|(row, count)| (values(row), *count)).collect();
                let only = |own: &BTreeMap<_, _>, other: &BTreeMap<_, _>| {
                    own.clone().into_iter().find(|(row, count)| other.get(row) != Some(count))
                };
                assert_eq!(
                    (only(rows, &expected), only(&expected, rows)),
                    (None, None),
                    "q{query} on {workers} workers"
                );
            }
        }
        assert!(sessions.iter().all(|(.., rows)| !rows.is_empty()));
    }
    Ok(())
}

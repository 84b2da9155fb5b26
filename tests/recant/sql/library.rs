//! Queries over a program's own collections, functions and aggregates.

use recant::engine::{Cell, InputFormat, Row, Session, SessionIo, Type, apply};
use recant::prelude::*;
use recant::sql::Sql;

fn changes(session: &mut Session) -> Vec<(String, isize)> {
    session.commit().unwrap();
    let mut changes = Vec::from_iter(session.changes().unwrap().iter().map(|(row, diff)| (row.to_string(), diff)));
    changes.sort();
    changes
}

#[test]
fn a_query_over_a_collection_is_a_collection() {
    let script =
        "CREATE TABLE sales (shop BIGINT, price BIGINT); SELECT shop, sum(100 / price) FROM sales GROUP BY shop";
    let plan = Sql::new().plan(script).unwrap();
    for workers in [1, 3] {
        let plan = plan.clone();
        let (mut runner, (sales, totals, failures)) = Runner::with_workers(workers)
            .build(move |flow| {
                let (input, sales) = flow.input::<(i64, i64)>();
                let rows = sales.map(|(shop, price)| Row::from_iter([Cell::from(shop), price.into()]));
                let applied = apply(&plan, flow, [("sales", rows)]).unwrap();
                (input, flow.snapshot(applied.rows.map(|row| row.to_string())), flow.snapshot(applied.failures))
            })
            .unwrap();
        sales.insert_all([(1, 10), (1, 20), (2, 0)]);
        runner.commit().unwrap();
        assert_eq!((totals.rows(), failures.rows().len()), (vec![("1,15".to_owned(), 1)], 1));
        sales.update_all([((1, 10), -1), ((2, 0), -1)]);
        runner.commit().unwrap();
        assert_eq!((totals.rows(), failures.rows().len()), (vec![("1,5".to_owned(), 1)], 0));
    }
}

#[test]
fn a_program_adds_functions_and_aggregates() {
    let mut sql = Sql::new();
    sql.function("digits", &[Type::Integer], Type::Integer, |cells| {
        Ok(cells[0].integer().map_or(Cell::Null, |number| (number.to_string().len() as i64).into()))
    });
    let parities = ExactDistinct.of(|cell: &Cell| cell.integer().map(|number| number % 2));
    sql.aggregate("parities", Type::Integer, Type::Integer, parities).unwrap();
    let plan = sql.plan("CREATE TABLE t (n BIGINT); SELECT digits(n), parities(n) FROM t GROUP BY ALL").unwrap();
    let mut session = Session::builder(plan).workers(3).build().unwrap();
    session.push_rows("t", [1_i64, 3, 4, 10].map(|n| (vec![n.into()], 1))).unwrap();
    assert_eq!(changes(&mut session), [("1,2".into(), 1), ("2,1".into(), 1)]);
    session.push_rows("t", [(vec![4_i64.into()], -1)]).unwrap();
    assert_eq!(changes(&mut session), [("1,1".into(), 1), ("1,2".into(), -1)]);
}

#[test]
fn an_aggregate_never_sees_a_row_that_is_filtered_out() {
    let mut sql = Sql::new();
    let shares = ExactDistinct.of(|cell: &Cell| cell.integer().map(|number| 100 / number));
    sql.aggregate("shares", Type::Integer, Type::Integer, shares).unwrap();
    let plan = sql.plan("CREATE TABLE t (n BIGINT); SELECT shares(n) FROM t WHERE n > 0").unwrap();
    let mut session = Session::builder(plan).build().unwrap();
    session.push_rows("t", (0..=10_i64).map(|n| (vec![n.into()], 1))).unwrap();
    assert_eq!(changes(&mut session), [("10".into(), 1)]);
}

#[test]
fn the_retraction_of_a_row_that_is_not_there_is_an_error() {
    let plan = Sql::new().plan("CREATE TABLE t (n BIGINT); SELECT sum(n) FROM t").unwrap();
    let mut session = Session::builder(plan).build().unwrap();
    session.push_rows("t", [(vec![1_i64.into()], 1), (vec![2_i64.into()], -1)]).unwrap();
    assert!(session.commit().is_err());
}

#[test]
fn a_version_ranks_the_same_as_a_cell_and_as_text() {
    for (kind, old, new) in [
        ("DATE", "2026-01-01", "2026-01-02"),
        ("TIMESTAMP", "2026-01-01 10:00", "2026-01-01 11:00"),
        ("TEXT", "9", "10"),
    ] {
        let table = format!("CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT, seen {kind}) WITH (version = 'seen')");
        let mut session =
            Session::builder(Sql::new().plan(&format!("{table}; SELECT v FROM t")).unwrap()).build().unwrap();
        session.push_text("t", InputFormat::Csv, format!("id,v,seen\n1,10,{old}\n2,21,{new}\n")).unwrap();
        changes(&mut session);
        let rows =
            [(1_i64, 11_i64, new), (2, 20, old)].map(|(id, v, seen)| (vec![id.into(), v.into(), seen.into()], 1));
        session.push_rows("t", rows).unwrap();
        assert_eq!(changes(&mut session), [("10".into(), -1), ("11".into(), 1)], "{kind}");
    }
}

//! Debezium's change events.

use crate::command::{Folder, Run, recant};
use crate::real_data::load;

fn event(op: &str, before: &str, after: &str) -> String {
    format!(r#"{{"before":{before},"after":{after},"source":{{"lsn":7}},"op":"{op}","ts_ms":1700000000000}}"#)
}

fn create(row: &str) -> String {
    event("c", "null", row)
}

fn update(row: &str) -> String {
    event("u", "null", row)
}

fn wrapped(columns: &str, event: &str) -> String {
    let table = |side| format!(r#"{{"type":"struct","fields":[{columns}],"field":"{side}"}}"#);
    format!(r#"{{"schema":{{"type":"struct","fields":[{},{}]}},"payload":{event}}}"#, table("before"), table("after"))
}

fn run(job: &str, events: &[String]) -> Run {
    recant(&format!("{job} --input debezium --upsert id"), &events.join("\n"))
}

/// Checks the result after each event, however the events are batched and whether or not they are wrapped.
#[track_caller]
fn check(job: &str, steps: &[(String, &[&str])]) {
    let events: Vec<_> = steps.iter().map(|step| step.0.clone()).collect();
    for (index, (_, expected)) in steps.iter().enumerate() {
        let plain = &events[..=index];
        let with_schema: Vec<_> = plain.iter().map(|event| wrapped("", event)).collect();
        assert_eq!(run(&format!("{job} -w 1"), plain).rows(), *expected);
        assert_eq!(run(&format!("{job} -w 3 --batch 1 --stats"), &with_schema).rows(), *expected);
    }
}

#[test]
fn redelivery_changes_nothing() {
    let (two, five) = (r#"{"id":9,"qty":2}"#, r#"{"id":9,"qty":5}"#);
    let (changed, read) = (event("u", two, five), event("r", "null", five));
    check(
        "group --agg count,sum:qty",
        &[(create(two), &["1,2"]), (changed.clone(), &["1,5"]), (changed, &["1,5"]), (read, &["1,5"])],
    );
}

#[test]
fn an_update_needs_no_before_image_and_a_delete_only_the_key() {
    check(
        "group --key city --agg sum:n",
        &[
            (create(r#"{"id":4,"city":"Ayr","n":6}"#), &["Ayr,6"]),
            (update(r#"{"id":4,"city":"Ely","n":6}"#), &["Ely,6"]),
            (event("d", r#"{"id":4}"#, "null"), &[]),
            ("null".to_owned(), &[]),
        ],
    );
    check(
        "window --time t --size 10 --agg count",
        &[(create(r#"{"id":4,"t":15}"#), &["10,20,1"]), (event("d", r#"{"id":4,"t":null}"#, "null"), &[])],
    );
}

#[test]
fn an_unchanged_column_keeps_its_value() {
    let first = create(r#"{"id":1,"note":"x","qty":2}"#);
    let markers = [
        r#""__debezium_unavailable_value""#,
        r#"["__debezium_unavailable_value"]"#,
        r#""X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==""#,
    ];
    for marker in markers {
        let partial = format!(r#"{{"id":1,"note":{marker},"qty":3}}"#);
        let job = "group --key id,note --agg sum:qty,top1:note";
        let kept = [r#"1,x,3,"[[""x"",1]]""#];
        assert_eq!(run(job, &[first.clone(), update(&partial)]).rows(), kept);
        assert_eq!(run(job, &[event("u", r#"{"id":1,"note":"x"}"#, &partial)]).rows(), kept);
        run(job, &[update(&partial)]).fails(1, &["<stdin>:1", "REPLICA IDENTITY FULL"]);
    }
    let partial = update(r#"{"id":1,"note":"y","qty":"__debezium_unavailable_value"}"#);
    check("group --key note --agg sum:qty", &[(first, &["x,2"]), (partial, &["y,2"])]);
}

#[test]
fn a_truncate_deletes_what_came_before_it() {
    let row = |id| create(&format!(r#"{{"id":{id}}}"#));
    let truncate = event("t", "null", "null");
    check("group --agg count", &[(row(1), &["1"]), (row(2), &["2"]), (truncate, &["0"]), (row(3), &["1"])]);
}

#[test]
fn an_update_into_a_closed_window_still_leaves_the_open_one() {
    let events = [create(r#"{"id":1,"t":100,"v":1}"#), update(r#"{"id":1,"t":50,"v":2}"#)];
    let run = run("window --time t --size 10 --lateness 10 --max-jump none --agg sum:v --batch 1", &events);
    assert_eq!(run.says(&["1 late row"]).rows(), [""; 0]);
}

#[test]
fn the_schema_explains_decimals_dates_and_timestamps() {
    let columns = r#"{"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"},"field":"price"},
        {"name":"io.debezium.data.VariableScaleDecimal","field":"rate"},
        {"name":"io.debezium.time.Date","field":"day"},{"name":"io.debezium.time.MicroTimestamp","field":"at"}"#;
    let row = r#"{"id":1,"price":"BOI=","rate":{"scale":3,"value":"+w=="},"day":19782,"at":1709209800000001}"#;
    let events = [wrapped(&columns.replace('\n', ""), &create(row))];
    assert_eq!(
        run("window --time at --size 1h --key day --agg sum:price,sum:rate", &events).rows(),
        ["2024-02-29,2024-02-29T12:00:00Z,2024-02-29T13:00:00Z,12.5,-0.005"]
    );
    run("group --agg sum:price", &[create(row)]).fails(1, &["\"BOI=\"", "decimal.handling.mode"]);
}

#[test]
fn a_column_may_be_in_the_envelope() {
    let events = [create(r#"{"id":1}"#), "null".to_owned(), create(r#"{"id":2}"#)];
    let run = run("window --time ts_ms --size 1s --agg count --epoch source.lsn --emit changes", &events);
    assert_eq!(run.rows(), ["7,1,1700000000000,1700000001000,2"]);
}

#[test]
fn events_join_a_table() {
    let events = [create(r#"{"id":1,"city":"Ayr"}"#), update(r#"{"id":1,"city":"Ely"}"#)].join("\n");
    let folder = Folder::new().with("cities.csv", "city,land\nAyr,Scotland\nEly,England\n");
    let run = folder.run("join - cities.csv --on city --input debezium --upsert id", &events);
    assert_eq!(run.rows(), ["1,Ely,England"]);
}

#[test]
fn what_cannot_be_applied_is_named() {
    let (job, row) = ("group --agg count", r#"{"id":1}"#);
    recant("group --agg count --input debezium", "").fails(2, &["--upsert"]);
    recant("group --agg count --input jsonl --upsert id", &create(row)).fails(1, &["--input debezium"]);
    recant("group --agg count --input debezium --upsert id", &format!("[{}]", create(row))).fails(1, &["*.json"]);
    run(job, &[row.to_owned()]).fails(1, &[":1", "no \"op\""]);
    run(job, &[create(row), event("x", row, row)]).fails(1, &[":2", "none of c, r, u, d"]);
    run(job, &[create(row), event("d", "null", "null")]).fails(1, &[":2", "no row in \"before\""]);
    run(job, &[create(row), event("d", r#"{"pk":1}"#, "null")]).fails(1, &[":2", "which row to delete"]);
}

fn of_table(table: &str, event: &str) -> String {
    event.replace(r#""lsn":7"#, &format!(r#""lsn":7,"db":"shop","schema":"public","table":"{table}""#))
}

#[test]
fn several_tables_are_told_apart_or_stop_the_run() {
    let row = |table, v| of_table(table, &create(&format!(r#"{{"id":1,"v":{v}}}"#)));
    let mut events = vec![row("orders", 5), row("refunds", 70)];
    run("group --agg sum:v", &events).fails(1, &["orders", "refunds", "--table"]);
    assert_eq!(run("group --agg sum:v --upsert source.table", &events).rows(), ["75"]);
    assert_eq!(run("group --agg sum:v --table public.refunds", &events).rows(), ["70"]);

    events.push(of_table("refunds", &event("t", "null", "null")));
    for flags in ["--upsert source.table", "--upsert source.table --batch 1 --stats", "--table orders"] {
        assert_eq!(run(&format!("group --agg sum:v {flags}"), &events).rows(), ["5"], "{flags}");
    }
    let (folder, job) = (Folder::new(), "group --agg sum:v --input debezium --upsert id --state state");
    folder.run(job, &events[0]).rows();
    folder.run(job, &events[1]).fails(1, &["--table"]);
}

#[test]
fn a_flattened_delete_takes_its_row() {
    let json = [(1, 5, false), (2, 70, false), (1, 0, true)];
    let json = json.map(|(id, v, gone)| format!("{{\"id\":{id},\"v\":{v},\"__deleted\":\"{gone}\"}}\n")).concat();
    for (format, rows) in [("jsonl", &*json), ("csv", "id,v,__deleted\n1,5,false\n2,70,false\n1,,true\n")] {
        assert_eq!(recant(&format!("group --agg count,sum:v --upsert id --input {format}"), rows).rows(), ["1,70"]);
        recant(&format!("group --agg count --input {format}"), rows).fails(1, &["__deleted", "--upsert"]);
    }
}

#[test]
fn an_update_of_the_key_moves_its_row() {
    let moved = event("u", r#"{"id":1,"v":5}"#, r#"{"id":2,"v":5}"#);
    check("group --key id --agg sum:v", &[(create(r#"{"id":1,"v":5}"#), &["1,5"]), (moved, &["2,5"])]);
}

#[test]
fn an_unchanged_array_of_uuids_keeps_its_value() {
    let partial = update(r#"{"id":1,"tags":["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]}"#);
    let kept = [r#""[""x""]",1"#];
    check("group --key tags --agg count", &[(create(r#"{"id":1,"tags":["x"]}"#), &kept), (partial, &kept)]);
}

#[test]
fn heartbeats_and_transaction_markers_are_passed_over() {
    let begin = r#"{"status":"BEGIN","id":"571:53195829","event_count":null,"data_collections":null,"ts_ms":1}"#;
    let steps = [create(r#"{"id":1}"#), r#"{"ts_ms":1700000000000}"#.into(), begin.into()];
    check("group --agg count", &steps.map(|event| (event, &["1"][..])));
}

#[test]
fn the_schema_explains_json_and_arrays_of_decimals() {
    let columns = r#"{"name":"io.debezium.data.Json","field":"doc"},{"type":"array","field":"prices",
        "items":{"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}}"#;
    let row = r#"{"id":1,"doc":"{\"n\": 7}","prices":["BOI=",null],"day":"2024-03-01Z"}"#;
    let events = [wrapped(&columns.replace('\n', ""), &create(row))];
    assert_eq!(
        run("window --time day --size 1d --key prices --agg sum:doc.n", &events).rows(),
        [r#""[12.5,null]",2024-03-01T00:00:00Z,2024-03-02T00:00:00Z,7"#]
    );
}

#[test]
#[ignore = "needs the public data sets"]
fn captures_of_postgres_leave_the_rows_of_their_tables() {
    let by_table = "--input debezium --upsert source.table,id --key source.table --agg count";
    for (file, flags, rows) in [
        ("several_tables.jsonl", by_table, &["orders,2", "part_b,1", "trunc,1"][..]),
        ("whole_stream.jsonl.gz", "--input debezium --upsert id --table orders --agg count", &["2"]),
        ("shifted_keys.jsonl", "--input debezium --upsert id --agg count,sum:v", &["3,60"]),
        ("updated_email.jsonl", "--input debezium --upsert email --agg count", &["1"]),
        ("flattened.jsonl", "--upsert id --agg count,sum:qty", &["2,6"]),
        ("types.jsonl", "--input debezium --upsert id --key d --agg sum:j.a", &["2024-03-01,5"]),
        ("types_isostring.jsonl", "--input debezium --upsert id --key d --agg sum:j.a", &["2024-03-01,5"]),
    ] {
        let (folder, _) = load(&format!("debezium/postgres15/{file}"));
        for batches in ["-w 1", "-w 3 --batch 1 --stats"] {
            assert_eq!(folder.run(&format!("group {file} {flags} {batches}"), "").rows(), rows, "{file}");
        }
    }
    let (folder, _) = load("debezium/postgres15/unchanged_large_columns.jsonl.gz");
    let run =
        folder.run("group unchanged_large_columns.jsonl.gz --input debezium --upsert id --key au --agg count", "");
    assert!(run.rows()[0].len() > 1000 && !run.stdout.contains("b68a35a7"), "{}", run.stdout);
}

#[test]
#[ignore = "needs the public data sets"]
fn captured_logs_leave_their_known_numbers_of_rows() {
    for (file, key, rows) in [
        ("postgres_orders", "id", "559"),
        ("mysql_customers", "id", "5"),
        ("mysql_customers_with_schema", "id", "5"),
        ("mysql_customers_tombstone", "id", "5"),
        ("mysql_customers_with_schema_tombstone", "id", "5"),
        ("postgres_update_without_before", "order_id", "3"),
    ] {
        let (folder, _) = load(&format!("debezium/{file}.jsonl"));
        for flags in ["-w 1", "-w 3 --batch 3 --stats"] {
            let run =
                folder.run(&format!("group {file}.jsonl --input debezium --upsert {key} --agg count {flags}"), "");
            assert_eq!(run.rows(), [rows], "{file}");
        }
    }
}

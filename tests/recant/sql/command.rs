//! `recant sql`.

use crate::command::{Folder, RECANT, Run};

const SALES: &str =
    "Shop,at,price\na,2026-03-01T10:00:00Z,19.99\na,2026-03-01T10:30:00Z,0.01\nb,2026-03-01T12:00:00Z,1.10\n";

fn sql(folder: &Folder, script: &str, flags: &str) -> Run {
    let mut command = assert_cmd::Command::new(RECANT);
    command.args(["sql", script]).args(flags.split_whitespace()).current_dir(folder.path("")).output().unwrap().into()
}

fn sales() -> Folder {
    Folder::new().with("sales.csv", SALES)
}

#[test]
fn a_file_is_a_table_with_the_types_of_its_cells() {
    let query = "SELECT shop, window_start, sum(price) AS total, avg(1) AS one
                 FROM tumble('sales.csv', at, INTERVAL '1 hour') GROUP BY ALL ORDER BY total";
    let expected = "Shop,window_start,total,one\nb,2026-03-01T12:00:00Z,1.1,1.0\na,2026-03-01T10:00:00Z,20,1.0\n";
    assert_eq!(sql(&sales(), query, "").stdout, expected);
    let saved = "Sales of March\r\n\r\nSHOP;AT;PRICE\r\na;2026-03-01 10:00;19,99\r\na;2026-03-01 10:30;0,01\r\n\r\nb;2026-03-01 12:00;1,10\r\n";
    assert_eq!(
        sql(&Folder::new().with("sales.csv", saved), query, "--decimal-comma").rows(),
        Vec::from_iter(expected.lines().skip(1))
    );
}

#[test]
fn a_row_far_down_can_widen_a_column() {
    let folder = Folder::new().with("t.csv", format!("n\n{}0.5\n", "1\n".repeat(200_000)));
    assert_eq!(sql(&folder, "SELECT sum(n) FROM 't.csv'", "").rows(), ["200000.5"]);
}

#[test]
fn a_stray_word_or_an_ambiguous_date_does_not_make_a_column_text() {
    let folder = Folder::new().with("t.csv", "n,day,zip,word\n9,01/02/2026,007,1\nabout 5,03/01/2026,10,a\n10,,20,b\n");
    sql(&folder, "SELECT max(n) FROM 't.csv'", "").fails(1, &["t.csv:3", "about 5", "declare it"]);
    sql(&folder, "SELECT max(day) FROM 't.csv'", "").fails(1, &["t.csv:2", "--time-format"]);
    assert_eq!(sql(&folder, "SELECT max(day) FROM 't.csv'", "--time-format %d/%m/%Y").rows(), ["2026-02-01"]);
    assert_eq!(sql(&folder, "SELECT min(zip), max(word) FROM 't.csv'", "").rows(), ["007,b"]);
    sql(&folder, "SELECT sum(word) FROM 't.csv'", "").fails(2, &["query:1:8: sum takes one number, and not (TEXT)\n"]);
}

#[test]
fn changes_come_for_each_logical_time() {
    let folder = Folder::new().with("t.csv", "e,k,v,d\n1,a,1,1\n1,a,5,1\n2,a,5,-1\n2,b,2,1\n3,b,1,1\n");
    let run = sql(&folder, "SELECT k, max(v) AS most FROM 't.csv' GROUP BY k", "--epoch e --diff d --emit changes");
    assert_eq!(run.stdout, "epoch,diff,k,most\n1,1,a,5\n2,-1,a,5\n2,1,a,1\n2,1,b,2\n");
}

#[test]
fn a_stored_script_takes_corrections_into_all_its_outputs() {
    let script = "CREATE TABLE sales (PRIMARY KEY (shop, at)) WITH (path = 'sales.csv');
                  CREATE VIEW shops WITH (output = 'shops.csv') AS SELECT shop, sum(price) AS total FROM sales GROUP BY shop;
                  SELECT shop FROM shops ORDER BY total DESC LIMIT 1";
    let folder = sales().with("fixes.csv", "shop,at,price\na,2026-03-01T10:00:00Z,1\n");
    assert_eq!(sql(&folder, script, "--state kept").rows(), ["a"]);
    assert_eq!(sql(&folder, script, "--state kept --path sales=fixes.csv -w 3").rows(), ["b"]);
    assert_eq!(folder.read("shops.csv"), "Shop,total\na,1.01\nb,1.1\n");
    assert_eq!(sql(&folder, script, "--state kept --path sales=fixes.csv").rows(), ["b"]);
    sql(&folder, script, "--path sale=fixes.csv").fails(2, &["no table \"sale\""]);
}

#[test]
fn a_late_cell_has_as_much_say_in_the_type_as_an_early_one() {
    for (early, late, shown, flags, expected) in [
        ("", "9\n1,10", "max(x)", "", "10"),
        ("7", "007", "count(DISTINCT x)", "", "2"),
        ("7", "7E0", "count(DISTINCT x)", "", "2"),
        ("7.5", "07.5", "count(DISTINCT x)", "", "2"),
        ("7.5e-300", "07", "min(x)", "", "07"),
        ("7", "3.0", "max(x / 2)", "", "3.5"),
        ("7", "7.25", "max(x)", "", "7.25"),
        ("true", "1", "count(DISTINCT x)", "", "2"),
        ("true", "no", "min(x)", "", "false"),
        ("2024-01-01", "2024-01-02 00:00", "max(x)", "", "2024-01-02T00:00:00Z"),
        ("2024-01-01 10:00", "5", "max(x)", "--time-unit s", "5"),
    ] {
        let folder = Folder::new().with("t.csv", format!("n,x\n{}1,{late}\n", format!("1,{early}\n").repeat(12_000)));
        let found = sql(&folder, &format!("SELECT {shown} FROM 't.csv'"), flags).rows().join("");
        assert_eq!(found, expected, "{late} after {early}");
    }
}

#[test]
fn early_words_do_not_make_text_of_a_long_column_of_numbers() {
    let folder =
        Folder::new().with("t.csv", format!("x\n{}{}", "1\n2\n3\n4\nlost\n".repeat(2_000), "5\n".repeat(15_000)));
    sql(&folder, "SELECT max(x) FROM 't.csv'", "").fails(1, &["t.csv:6", "not a number"]);
}

#[test]
fn a_star_loses_no_key_that_comes_after_the_columns_are_settled() {
    let folder = Folder::new().with("t.jsonl", "{\"a\":1,\"b\":2}\n").with("later.jsonl", "{\"a\":3,\"c\":4}\n");
    let go_on = |shown: &str, state: &str| {
        let script = format!("CREATE TABLE t WITH (path = 't.jsonl'); SELECT {shown} FROM t");
        sql(&folder, &script, &format!("--state {state}")).rows();
        sql(&folder, &script, &format!("--state {state} --path t=later.jsonl"))
    };
    go_on("*", "all").fails(1, &["later.jsonl:1", "a key that the first rows lack"]);
    assert_eq!(go_on("a", "some").rows(), ["1", "3"]);
}

#[test]
fn a_table_whose_diff_is_data_takes_an_upsert_key() {
    let folder = Folder::new().with("t.csv", "id,diff\n1,1\n1,-1\n");
    assert_eq!(sql(&folder, "SELECT * FROM 't.csv'", "--no-diff --upsert id").rows(), ["1,-1"]);
}

#[test]
fn a_column_that_was_empty_is_never_taken_for_text_by_mistake() {
    let go_on = |shown: &str, more: &str| {
        let (folder, query) = (Folder::new().with("t.csv", "n,x\n1,\n"), format!("SELECT {shown} FROM 't.csv'"));
        sql(&folder, &query, "--state state").rows();
        sql(&folder.with("t.csv", format!("n,x\n1,\n{more}")), &query, "--state state")
    };
    go_on("max(x)", "2,9\n3,10\n").fails(1, &["x BIGINT", "x TEXT"]);
    assert_eq!(go_on("max(x)", "2,9\n3,ash\n4,elm\n").rows(), ["elm"]);
    assert_eq!(go_on("max(n)", "2,9\n3,10\n").rows(), ["3"]);
    let follow =
        sql(&Folder::new().with("t.csv", "n,x\n1,\n"), "SELECT max(x) FROM 't.csv'", "--follow --emit changes");
    follow.fails(2, &["\"x\" has no value yet", "CREATE TABLE"]);
}

#[test]
fn a_cell_that_would_change_a_stored_type_is_refused() {
    for late in ["007", "3.0"] {
        let (folder, query) = (Folder::new().with("t.csv", "x\n7\n"), "SELECT count(DISTINCT x) FROM 't.csv'");
        sql(&folder, query, "--state state").rows();
        let later = sql(&folder.with("t.csv", format!("x\n7\n{late}\n")), query, "--state state");
        later.fails(1, &["t.csv:3", "does not fit its type", "CREATE TABLE"]);
    }
}

#[test]
fn explain_says_what_is_kept_and_what_bounds_it() {
    let explain = |options| {
        let table = format!("CREATE TABLE sales WITH (path = 'sales.csv'{options})");
        sql(
            &sales(),
            &format!(
                "{table}; EXPLAIN SELECT window_end, count(*) FROM tumble(sales, at, INTERVAL '1 hour') GROUP BY ALL"
            ),
            "",
        )
        .output()
    };
    let (open, bounded) = (explain(""), explain(", time = 'at', lateness = '1h'"));
    assert!(open.contains("for ever") && !bounded.contains("for ever"), "{open}{bounded}");
}

#[test]
fn explain_says_that_a_join_has_no_key() {
    let plan = sql(&sales(), "EXPLAIN SELECT a.shop, b.price FROM 'sales.csv' a, 'sales.csv' b", "").output();
    assert!(plan.contains("join inner without a key"), "{plan}");
}

#[test]
fn a_mistake_shows_its_place() {
    let run = sql(&sales(), "SELECT shop,\n  sum(prise) FROM 'sales.csv' GROUP BY shop", "");
    run.fails(2, &["query:2:7: there is no column \"prise\"; the nearest is \"price\"\n    sum(prise)", "\n        ^"]);
    sql(&sales(), "SELECT shop FROM 'sales.csv' WHERE", "").fails(2, &["query:1:"]);
    sql(&sales(), "SELECT * FROM 'gone.csv'", "").fails(1, &["gone.csv"]);
}

#[test]
fn a_row_that_an_expression_cannot_take_is_a_bad_row() {
    let (folder, query) = (Folder::new().with("t.csv", "n\n2\n0\n5\n"), "SELECT 10 / n FROM 't.csv'");
    sql(&folder, query, "").fails(1, &["division by zero"]);
    assert_eq!(sql(&folder, query, "--on-error skip").says(&["division by zero"]).rows(), ["2", "5"]);
}

#[test]
fn a_query_that_is_too_deep_or_too_long_is_refused() {
    let nested = |open: &str, close: &str| format!("SELECT {}1{}", open.repeat(5_000), close.repeat(5_000));
    let doubling =
        (0..40).map(|n| format!("CREATE VIEW v{} AS SELECT * FROM v{n} UNION ALL SELECT * FROM v{n};", n + 1));
    let scripts = [
        nested("(", ")"),
        nested("(SELECT ", ")"),
        nested("NOT ", ""),
        nested("- ", ""),
        nested("", " + 1"),
        nested("", "::BIGINT"),
        nested("", " UNION SELECT 1"),
        nested("CASE WHEN true THEN ", " END"),
        format!("SELECT 1 FROM {}", vec!["(SELECT 1)"; 5_000].join(" CROSS JOIN ")),
        format!("SELECT {}", vec!["1"; 200_000].join(",")),
        format!("CREATE VIEW v0 AS SELECT 1; {} SELECT * FROM v40", String::from_iter(doubling)),
    ];
    for script in scripts {
        Folder::new().with("job.sql", script).run("sql -f job.sql", "").fails(2, &["job.sql:1:"]);
    }
}

#[test]
fn a_query_just_within_the_limits_is_answered() {
    for script in [format!("SELECT 1{}", " + 0".repeat(190)), format!("SELECT 1{}", " UNION SELECT 1".repeat(150))] {
        assert_eq!(sql(&Folder::new(), &script, "").rows(), ["1"]);
    }
}

#[test]
fn a_recursion_that_does_not_end_is_stopped() {
    let query =
        "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers) SELECT count(*) FROM numbers";
    sql(&Folder::new(), query, "").fails(1, &["rounds"]);
}

/// A checkpoint is trusted if its plan has the same text.
#[test]
fn expressions_that_differ_are_explained_differently() {
    let folder = Folder::new().with("t.csv", "a,b,c,p,q\n1,2,3,true,false\n");
    let explain = |expr: &str| sql(&folder, &format!("EXPLAIN SELECT {expr} AS x FROM 't.csv'"), "").output();
    for (left, right) in
        [("a - (b - c)", "(a - b) - c"), ("a * (b / c)", "(a * b) / c"), ("(p OR q) IS NULL", "p OR (q IS NULL)")]
    {
        assert_ne!(explain(left), explain(right));
    }
}

#[test]
fn the_last_day_of_the_calendar_is_a_date() {
    let folder = Folder::new().with("t.csv", "day,at\n2026-01-05,2026-01-05 10:00\n9999-12-31,9999-12-31 23:59:59\n");
    let query = "SELECT max(day), max(at) FROM 't.csv'";
    assert_eq!(sql(&folder, query, "").rows(), ["9999-12-31,9999-12-31T23:59:59Z"]);
    assert_eq!(sql(&folder, query, "--timezone +01:00").rows(), ["9999-12-31,9999-12-31T22:59:59Z"]);
}

#[test]
fn an_interval_over_integers_is_refused_if_a_table_counts_in_another_unit() {
    let folder = Folder::new().with("t.csv", "at\n61\n");
    let run = |unit: &str| {
        let table = format!("CREATE TABLE t (at BIGINT) WITH (path = 't.csv', time_unit = '{unit}')");
        sql(&folder, &format!("{table}; SELECT window_start FROM tumble(t, at, INTERVAL '1 minute')"), "--time-unit s")
    };
    assert_eq!(run("s").rows(), ["60"]);
    run("ms").fails(2, &["no known unit"]);
}

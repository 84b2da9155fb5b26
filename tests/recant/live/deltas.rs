//! `--emit delta`, `--why` and `--max-memory`.

use crate::command::{Folder, recant};

const LOG: &str =
    "e,d,t,k,v\n1,1,1,a,0.1\n1,1,12,b,2\n2,-1,1,a,0.1\n2,1,2,a,0.3\n2,1,13,c,5\n2,-1,13,c,5\n3,-1,12,b,2\n";

#[test]
fn a_delta_has_each_changed_key_once() {
    let run = recant("group --key k --agg sum:v,count --epoch e --diff d --emit delta", LOG);
    assert!(run.stdout.starts_with("epoch,k,old_sum_v,new_sum_v,delta_sum_v,old_count,new_count,delta_count\n"));
    assert_eq!(run.rows(), ["1,a,,0.1,0.1,,1,1", "1,b,,2,2,,1,1", "2,a,0.1,0.3,0.2,1,1,0", "3,b,2,,-2,1,,-1"]);
}

#[test]
fn a_query_s_key_is_found_through_its_projections() {
    let with = |query: &str| {
        Folder::new().with("log.csv", LOG).with("q.sql", query).run("sql -f q.sql --epoch e --diff d --emit delta", "")
    };
    let run = with("SELECT max(k) AS last, window_start FROM tumble('log.csv', t, 10) GROUP BY window_start");
    assert_eq!(run.stdout, "epoch,window_start,old_last,new_last\n1,0,,a\n1,10,,b\n3,10,b,\n");
    with("SELECT sum(v) FROM 'log.csv' GROUP BY k").fails(2, &["--emit delta needs a result with a key"]);
}

#[test]
fn a_key_does_not_outlast_a_step_that_makes_several_rows_of_one() {
    let with = |query: &str| {
        Folder::new().with("t.csv", "id,t\n1,7\n").with("q.sql", query).run("sql -f q.sql --upsert id --emit delta", "")
    };
    assert_eq!(with("SELECT id, window_start FROM tumble('t.csv', t, 10)").rows(), ["0,1,,0,0"]);
    with("SELECT id, window_start FROM hop('t.csv', t, 5, 10)").fails(2, &["needs a result with a key"]);
    with("SELECT id, unnest([t, 2]) FROM 't.csv'").fails(2, &["needs a result with a key"]);
}

#[test]
fn why_has_the_changes_that_moved_each_result() {
    for emit in ["result", "changes"] {
        let (folder, line) =
            (Folder::new(), "window --time t --size 10 --key k --agg sum:v --epoch e --diff d --why why.jsonl");
        assert_eq!(
            folder.run(&format!("{line} --emit {emit}"), LOG).rows().len(),
            if emit == "result" { 1 } else { 5 }
        );
        let key = r#""key":{"k":"a","window_start":0,"window_end":10}"#;
        let why = folder.read("why.jsonl");
        let second = Vec::from_iter(why.lines().filter(|line| line.starts_with(r#"{"epoch":2"#)));
        let expected = [(-1, 1, 0.1), (1, 2, 0.3)]
            .map(|(diff, t, v)| format!(r#"{{"epoch":2,{key},"diff":{diff},"row":{{"k":"a","t":{t},"v":{v}}}}}"#));
        assert_eq!((second, why.lines().count()), (expected.iter().map(String::as_str).collect(), 5));
    }
    recant("profile --why why.jsonl", LOG).fails(2, &["--why explains an aggregate"]);
}

#[test]
fn why_leaves_out_what_moved_nothing_and_goes_on_with_a_state() {
    let (folder, line) = (Folder::new(), "group --key k --agg max:v --state state --why why.jsonl");
    folder.run(line, "k,v\na,5\nb,1\n").rows();
    assert_eq!(folder.run(line, "k,v\na,3\nb,2\n").rows(), ["a,5", "b,2"]);
    assert_eq!(folder.rows("why.jsonl")[1..], [r#"{"epoch":1,"key":{"k":"b"},"diff":1,"row":{"k":"b","v":2}}"#]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_past_its_memory_names_its_largest_operator_and_replaces_nothing() {
    let rows = (0..3000).fold("t,k\n".to_owned(), |all, row| all + &format!("{row},{row}\n"));
    let folder = Folder::new().with("rows.csv", rows).with("out.csv", "older");
    let job = "window rows.csv --time t --key k --size 2000 --slide 1 --agg count --batch 10 --diff t --max-memory 200MiB -o out.csv";
    folder.run(job, "").fails(1, &["more than 200 MiB", "largest operator is", "--max-memory"]);
    assert_eq!(folder.read("out.csv"), "older");
}

#[test]
fn a_formula_in_a_file_of_deltas_stays_text() {
    let folder = Folder::new();
    folder.run("group --key k --agg count --emit delta -o out.csv", "k\n=SUM(A1)\n").rows();
    assert_eq!(folder.rows("out.csv"), ["0,'=SUM(A1),,1,1"]);
}

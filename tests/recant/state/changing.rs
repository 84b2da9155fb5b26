//! Another job on the rows that a state holds.

use crate::command::Folder;

const AGAIN: &str = "computed again from the stored rows";

#[test]
fn another_aggregate_is_computed_again_and_the_store_keeps_all_its_columns() {
    let (folder, job) = (Folder::new(), |flags: &str| format!("group --state state {flags}"));
    folder.run(&job("--key k --agg sum:v,sum:w"), "k,v,w\na,1,10\nb,2,20\n").rows();
    assert_eq!(folder.run(&job("--agg max:w,distinct:k"), "k,v,w\nb,4,5\n").says(&[AGAIN]).rows(), ["20,2"]);
    folder.run(&job("--agg max:w,distinct:k"), "k,w\nb,5\n").fails(1, &["no column \"v\""]);
    let back = folder.run(&job("--key k --agg sum:v --emit changes"), "k,v,w\na,100,0\n");
    assert_eq!(back.says(&[AGAIN]).rows(), ["1,1,a,1", "1,1,b,6", "2,-1,a,1", "2,1,a,101"]);
    let same = folder.run(&job("--key k --agg sum:v"), "k,v,w\n");
    assert!(same.rows() == ["a,101", "b,6"] && !same.stderr.contains(AGAIN), "{}{}", same.stdout, same.stderr);
}

#[test]
fn a_job_takes_diffs_for_the_first_time_and_its_log_goes_on() {
    let (folder, job) = (Folder::new(), "group --key k --agg max:v --state state --emit changes -o log");
    folder.run(job, "k,v\na,1\na,9\n").rows();
    folder.run(&format!("{job} --diff d"), "k,v,d\na,9,-1\n").rows();
    assert_eq!(folder.rows("log"), ["0,1,a,9", "1,-1,a,9", "1,1,a,1"]);
    folder.run(&format!("{job} --diff d"), "k,v,d\na,9,-1\n").fails(1, &["no live row"]);
    folder.run(job, "k,v\na,2\n").fails(1, &["has had diffs", "--diff"]);
    folder.run(&format!("{job} --diff d").replace("max", "min"), "k,v,d\n").fails(1, &["log", "name a new file"]);
}

#[test]
fn an_upsert_s_rows_serve_another_job() {
    let folder = Folder::new();
    folder.run("group --upsert id --key k --agg sum:v --state state", "id,k,v\n1,a,1\n2,b,2\n").rows();
    assert_eq!(folder.run("group --upsert id --agg max:v --state state", "id,k,v\n2,c,0\n").rows(), ["1"]);
    assert_eq!(folder.run("group --upsert id --key k --agg count --state state", "id,k,v\n").rows(), ["a,1", "c,1"]);
    folder.run("group --upsert k --agg count --state state", "id,k,v\n").fails(1, &["upsert id", "upsert k"]);
}

#[test]
fn another_query_has_the_declared_columns_and_tables_come_and_go() {
    let tables =
        "CREATE TABLE s (k TEXT, v BIGINT, w BIGINT) WITH (path = 's.csv'); CREATE TABLE n WITH (path = 'n.csv');";
    let folder = Folder::new()
        .with("s.csv", "k,v,w\na,1,10\nb,2,20\n")
        .with("n.csv", "k,name,size\na,Ash,1\n")
        .with("none.csv", "");
    let run = |query: &str, flags: &str| {
        std::fs::write(folder.path("job.sql"), format!("{tables} {query}")).unwrap();
        folder.run(&format!("sql -f job.sql --state state {flags}"), "")
    };
    let (join, stored) = ("SELECT name, w FROM n JOIN s USING (k)", "--path s=none.csv --path n=none.csv");
    assert_eq!(run("SELECT sum(v) FROM s", "").rows(), ["3"]);
    assert_eq!(run(join, "--path s=none.csv").says(&[AGAIN]).rows(), ["Ash,10"]);
    assert_eq!(run("SELECT max(w) FROM s", "").rows(), ["20"]);
    assert_eq!(run(join, stored).rows(), ["Ash,10"]);
    assert_eq!(run(join, "").rows(), ["Ash,10"]);
    run("SELECT sum(size) FROM n", "").fails(1, &["table \"n\"", "no column `size"]);
}

#[test]
fn what_the_store_lacks_is_named() {
    let (folder, job) =
        (Folder::new().with("a.csv", "t\n1\n"), "window a.csv --time t --lateness 0 --agg count --state state");
    folder.run(&format!("{job} --size 10"), "").rows();
    folder.run(&format!("{job} --size 20"), "").fails(1, &["another job", "dropped the rows of its closed windows"]);
    folder.run("group a.csv --agg count --state other", "").rows();
    folder.run("join a.csv a.csv --on t --state other", "").fails(1, &["another job", "no table"]);
}

//! Rows at one position, and the keys of an upserted join.

use crate::command::{Folder, recant};

const ASOF: &str = "--kind asof --time t";
const FALLING: &str = "day,v,seq,diff\n1,9,8,1\n1,5,9,1\n1,2,10,1\n";

fn market() -> Folder {
    let json = [9, 10, 8].map(|bid| format!("{{\"t\":5,\"bid\":{bid}}}\n")).concat();
    Folder::new()
        .with("trades.csv", "t\n5\n")
        .with("quotes.csv", "t,bid\n5,9\n5,10\n5,8\n")
        .with("quotes.jsonl", json)
        .with("numbered.csv", "t,bid,seq\n5,9,10\n5,10,9\n5,8,2\n")
}

#[test]
fn the_last_line_at_a_time_is_the_match_in_every_format() {
    for quotes in ["quotes.csv -w 1", "quotes.jsonl -w 3 --batch 1 --stats"] {
        assert_eq!(market().run(&format!("join trades.csv {quotes} {ASOF}"), "").rows(), ["5,5,8"]);
        assert_eq!(market().run(&format!("join trades.csv {quotes} {ASOF} --ties value"), "").rows(), ["5,5,10"]);
    }
}

#[test]
fn without_lines_a_tie_that_is_matched_stops_the_join() {
    let job = format!("join trades.csv quotes.csv {ASOF} --state state");
    let folder = market();
    for _ in 0..2 {
        folder.run(&job, "").fails(1, &["tie at 5", "--time t,seq", "--ties value"]);
    }
    assert_eq!(folder.run(&format!("{job} --ties value"), "").rows(), ["5,5,10"]);
    assert_eq!(market().run(&format!("join trades.csv numbered.csv {ASOF},seq --state s"), "").rows(), ["5,5,9,10"]);
    assert_eq!(market().with("trades.csv", "t\n4\n").run(&job, "").rows(), ["4,,"]);
    assert_eq!(market().with("quotes.csv", "t,bid\n5,9\n5,9\n").run(&job, "").rows(), ["5,5,9"]);
}

#[test]
fn a_left_row_with_no_time_stays_unmatched() {
    let folder = market().with("trades.csv", "id,t\na,\nb,NA\nc,6\n");
    assert_eq!(folder.run(&format!("join trades.csv quotes.csv {ASOF}"), "").rows(), ["a,,,", "b,,,", "c,6,5,8"]);
}

#[test]
fn compare_goes_by_line_or_by_a_further_column_or_by_value() {
    let trend = |flags: &str, input: &str| recant(&format!("compare --value v --trend --order {flags}"), input);
    for (flags, direction) in [
        ("day -w 3", "decreasing"),
        ("day,seq --diff diff", "decreasing"),
        ("day --ties value", "increasing"),
        ("day --diff diff --ties value", "increasing"),
    ] {
        assert_eq!(trend(flags, FALLING).rows()[0].split(',').next(), Some(direction), "{flags}");
    }
    trend("day --diff diff", FALLING).fails(1, &["tie at 1", "--order day,seq", "--ties value"]);
}

#[test]
fn only_a_tie_that_would_be_printed_stops_the_run() {
    let log = "e,diff,k,day,v\n0,1,a,1,9\n0,1,a,2,5\n1,1,a,2,6\n2,-1,a,2,5\n";
    let job = "compare --value v --order day --key k --diff diff --epoch e";
    assert!(recant(job, log).rows()[0].starts_with("a,1,2,9,6,decreasing"));
    recant(&format!("{job} --emit changes"), log).fails(1, &["of the key \"a\" tie at 2"]);
}

#[test]
fn each_side_of_a_join_has_its_own_upsert_key() {
    let folder = Folder::new()
        .with("f.csv", "id,carrier,delay\n1,AA,5\n2,AA,7\n1,AA,6\n")
        .with("a.csv", "carrier,name\nAA,Old\nAA,New\n");
    let run = |flags| folder.run(&format!("join f.csv a.csv --on carrier {flags}"), "");
    run("--upsert carrier").fails(1, &["--upsert left:id --upsert right:carrier"]);
    assert_eq!(run("--upsert left:id --upsert right:carrier").rows(), ["1,AA,6,New", "2,AA,7,New"]);
    assert_eq!(run("--upsert left:carrier --upsert right:carrier").rows(), ["1,AA,6,New"]);
    run("--upsert right:id").fails(1, &["the right input lacks that column"]);
}

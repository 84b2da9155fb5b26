//! `recant similar`, `recant canon` and `recant profile --motifs`.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::command::{Folder, recant};

/// Ten values from `first` on, so that neighbours have a similarity of 9/11.
fn run_of(id: impl Into<Value>, first: u32) -> Value {
    json!({"id": id.into(), "tags": Vec::from_iter(first..first + 10)})
}

fn lines(documents: impl IntoIterator<Item = Value>) -> String {
    documents.into_iter().map(|document| format!("{document}\n")).collect()
}

fn chain() -> String {
    lines([run_of(10, 0), run_of(9, 1), run_of(11, 2), run_of(3, 50)])
}

#[test]
fn clusters_are_named_by_their_least_id_and_pairs_have_their_exact_similarity() {
    let similar = |flags: &str| recant(&format!("similar --input jsonl {flags}"), &chain());
    assert_eq!(similar("--id id").stdout, "id,cluster\n9,9\n10,9\n11,9\n");
    let near = 9.0 / 11.0;
    assert_eq!(similar("--id id --pairs").stdout, format!("a,b,similarity\n9,10,{near}\n9,11,{near}\n"));
    assert_eq!(similar("--id id --pairs --threshold 0.6").rows().len(), 3);
    assert_eq!(similar("--id id --threshold 0.82").stdout, "id,cluster\n");
    assert_eq!(similar("--id id --features paths").rows(), ["3,3", "9,3", "10,3", "11,3"]);
}

#[test]
fn without_an_id_rows_are_numbered_and_every_column_counts() {
    assert_eq!(recant("similar --input jsonl", &chain()).stdout, "id,cluster\n");
    assert_eq!(recant("similar --input jsonl --value tags", &chain()).rows(), ["0,0", "1,0", "2,0"]);
    assert_eq!(recant("similar --pairs", "a,b\n1,x\n2,y\n1.0,x\n").rows(), ["0,2,1.0"]);
    assert_eq!(recant("similar --id ID", "id,v\n007,x\n7,x\nb,y\n").rows(), ["7,007", "007,007"]);
}

#[test]
fn rows_without_the_value_are_not_alike_for_that() {
    let rows = lines([json!({"v": null}), json!({"w": 1}), json!({"w": 1}), json!({"v": {}}), json!({"v": {}})]);
    assert_eq!(recant("similar --input jsonl --value v", &rows).rows(), ["3,3", "4,3"]);
}

#[test]
fn a_cluster_splits_when_the_document_that_joined_it_is_retracted_or_replaced() {
    let stamped = |epoch: u32, diff: i32, mut document: Value| {
        (document["epoch"], document["n"]) = (epoch.into(), diff.into());
        document
    };
    let first = || (0..5).map(|n| stamped(0, 1, run_of(n, n)));
    let retracted = lines(first().chain([stamped(1, -1, run_of(2, 2))]));
    let replaced = lines(first().chain([stamped(1, 1, run_of(2, 70))]));
    for (flag, rows) in [("--diff n", retracted), ("--upsert id", replaced)] {
        for workers in [1, 3] {
            let line = format!("similar --input jsonl --id id --epoch epoch {flag} -w {workers}");
            assert_eq!(recant(&line, &rows).rows(), ["0,0", "1,0", "3,3", "4,3"]);
            let changes = recant(&format!("{line} --emit changes"), &rows);
            assert_eq!(changes.rows()[5..], ["1,-1,2,0", "1,-1,3,0", "1,-1,4,0", "1,1,3,3", "1,1,4,3"]);
        }
    }
}

#[test]
fn a_retraction_matches_however_it_is_spelled_and_takes_its_pair_back_once() {
    let rows = r#"{"id":"a","d":1,"v":{"x":1,"y":2}}
                  {"id":"b","d":1,"v":{"x":1,"y":2}}
                  {"v":{"y":2.0, "x":1},"d":-1,"id":"a"}"#;
    let run = recant("similar --input jsonl --id id --value v --diff d --batch 2 --pairs --emit changes", rows);
    assert_eq!(run.rows(), ["0,1,a,b,1.0", "1,-1,a,b,1.0"]);
}

#[test]
fn a_crowd_is_one_cluster_but_too_many_pairs() {
    let rows = format!("v\n{}", "x\n".repeat(3300));
    assert!(recant("similar", &rows).rows().into_iter().eq((0..3300).map(|id| format!("{id},0"))));
    recant("similar --pairs --threshold 1", &rows).fails(1, &["over 5000000 pairs", "leave out --pairs"]);
}

#[test]
fn similar_names_what_is_wrong() {
    recant("similar --diff d", "").fails(2, &["need --id"]);
    recant("similar --threshold 80", "").fails(2, &["threshold is 80", "from 0.05 to 1"]);
    recant("similar --id id", "id,v\n1,x\n,x\n").fails(1, &["<stdin>:3", "column \"id\" is empty"]);
    recant("similar --input jsonl --value tag", &chain()).fails(1, &["no row has the column \"tag\""]);
    let rows = "{\"a\":1}\n{\"a\":1,\"a\":2}\n{\"a\":1}\n";
    recant("similar --input jsonl", rows).fails(1, &["<stdin>:2", "twice"]);
    assert_eq!(recant("similar --input jsonl --on-error skip", rows).rows(), ["0,0", "2,0"]);
}

#[test]
fn canon_prints_bare_lines_with_each_option() {
    let input = "{\"b\": [2, 1.0, 2], \"a\": \"e\u{301}\"}\n[3, 1E21]\n\"=1\"\n";
    let first = |flags: &str| recant(&format!("canon {flags}"), input).stdout.lines().next().unwrap().to_owned();
    assert_eq!(recant("canon", input).stdout, "{\"a\":\"e\u{301}\",\"b\":[2,1,2]}\n[3,1e+21]\n\"=1\"\n");
    assert_eq!(first("--nfc --arrays set"), "{\"a\":\"\u{e9}\",\"b\":[1,2]}");
    assert_eq!(first("--arrays multiset"), "{\"a\":\"e\u{301}\",\"b\":[1,2,2]}");
    assert_eq!(first("--hash"), blake3::hash(first("").as_bytes()).to_string());

    let folder = Folder::new().with("rows.csv", "b,a\n1.50,x\n");
    assert_eq!(folder.run("canon rows.csv -o rows.jsonl", "").code, Some(0));
    assert_eq!(folder.read("rows.jsonl"), "{\"a\":\"x\",\"b\":1.5}\n");
}

#[test]
fn canon_keeps_the_order_and_the_repeats_on_any_number_of_workers() {
    let mut input = String::new();
    (0..50_000).for_each(|n| writeln!(input, "[{},\"{:100}\"]", n * 7919 % 1000, "").unwrap());
    for workers in [1, 3] {
        assert!(recant(&format!("canon -w {workers}"), &input).stdout == input);
    }
}

#[test]
fn canon_takes_retractions_that_have_the_same_text() {
    let rows = "{\"d\":1,\"v\":[2,1]}\n{\"d\":1,\"v\":0}\n{\"d\":-1,\"v\":[1,2]}\n";
    assert_eq!(recant("canon --diff d --arrays set --output jsonl", rows).stdout, "{\"document\":{\"v\":0}}\n");
    recant("canon --diff d", rows).fails(1, &["<stdin>:3"]);
}

#[test]
fn with_a_state_row_numbers_go_on_and_canon_prints_all_documents_so_far() {
    let folder = Folder::new().with("a.jsonl", "[2.0]\n[3]\n").with("b.jsonl", "[1]\n[2]\n");
    assert_eq!(folder.run("similar a.jsonl --state near", "").stdout, "id,cluster\n");
    assert_eq!(folder.run("similar b.jsonl --state near", "").rows(), ["0,0", "3,0"]);
    assert_eq!(folder.run("canon a.jsonl --state text", "").stdout, "document\n[2]\n[3]\n");
    assert_eq!(folder.run("canon b.jsonl --state text", "").rows(), ["[1]", "[2]", "[2]", "[3]"]);
}

#[test]
fn canon_refuses_what_it_would_change_and_names_the_line() {
    for (flags, document, cause) in [
        ("", "[9007199254740993]", "RFC 8785 would round it"),
        ("", "1e999", "too large"),
        ("", "{\"a\":1,\"a\":1}", "twice"),
        ("", "{\"a\":", "JSON"),
        ("", &"[".repeat(100_000), "512 levels"),
        ("--nfc", "{\"e\u{301}\":1,\"\u{e9}\":2}", "NFC"),
    ] {
        recant(&format!("canon {flags}"), &format!("1\n{document}\n")).fails(1, &["<stdin>:2", cause]);
    }
    assert_eq!(recant("canon --on-error skip", "1\n{\n2.0\n").says(&["1 bad row skipped"]).stdout, "1\n2\n");
}

/// Three people share a home. One has a phone too, and one has a number for a name.
fn people() -> Vec<Value> {
    let person = |n: u32| json!({"id": n, "name": "x", "age": n, "home": {"at": [1, 2]}});
    let mut people = vec![person(1), person(2), person(3)];
    (people[1]["phone"], people[2]["name"]) = ("5".into(), 7.into());
    people.push(json!({"id": 4, "name": "y", "age": 4, "home": {"at": [3]}}));
    people
}

/// The rows of a profile's motifs without their hashes, sorted.
fn motifs(flags: &str, documents: Vec<Value>) -> Vec<String> {
    let run = recant(&format!("profile --motifs --input jsonl --output jsonl {flags}"), &lines(documents));
    let words = |row: Value| ["kind", "count", "path", "size"].map(|name| row[name].to_string()).join(" ");
    let rows = run.stdout.lines().map(|line| words(serde_json::from_str(line).unwrap()).replace('"', ""));
    let mut rows: Vec<_> = rows.collect();
    rows.sort();
    rows
}

#[test]
fn motifs_are_the_repeated_parts_and_the_near_shapes_of_the_live_documents() {
    assert_eq!(motifs("", people()), ["near 1 $ 5", "near 2 $ 4", "repeat 3 $.home 4", "repeat 3 $.home.at 3"]);
    let mut corrected = people();
    corrected.push(json!({"id": 2, "home": {"at": [3]}}));
    let expected = ["repeat 2 $.home 3", "repeat 2 $.home 4", "repeat 2 $.home.at 2", "repeat 2 $.home.at 3"];
    assert_eq!(motifs("--upsert id --batch 2 --stats -w 3", corrected), expected);
    recant("profile --motifs --pairs", "").fails(2, &["--motifs", "--pairs"]);
}

#[test]
fn the_view_of_motifs_says_how_a_shape_differs_from_the_usual_one() {
    let view = recant("profile --motifs --threshold 0.5 --input jsonl --output table", &lines(people())).stdout;
    for part in ["2 repeated parts", r#"{"at":[1,2]}"#, "1 group", "age, home, id, name", "+phone", "name: number"] {
        assert!(view.contains(part), "{part} is not in {view}");
    }
    let view = recant("profile --motifs --output table", "a\n1\n2\n").stdout;
    assert!(view.starts_with("No array or object occurs twice.\n\nNo two objects"), "{view}");
}

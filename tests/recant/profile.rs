//! `recant profile`.

use recant::document::Document;
use serde_json::{Value, json};

use crate::command::{Run, recant};
use crate::drift::{assert_changes_add_up, sample};

const SAMPLE: &str = "profile requests.csv --epoch epoch --diff diff";

fn of_json(flags: &str, documents: &str) -> Run {
    recant(&format!("profile --input jsonl {flags}"), documents)
}

/// The named columns of each row of a run with `--output jsonl`.
fn columns(run: &Run, names: &str) -> Value {
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let rows = run.stdout.lines().map(|line| line.parse::<Value>().unwrap());
    rows.map(|row| names.split(' ').map(|name| row.get(name).unwrap().clone()).collect::<Value>()).collect()
}

/// The lines of a view, each with single spaces.
fn words(run: &Run) -> Vec<String> {
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn the_leading_columns_are_fixed() {
    let run = recant("profile --percentiles 50,99.9", "v\n1\n2\n2\n9\n");
    let leading =
        "path,count,nulls,absent,types,distinct,entropy,normalized_entropy,min,median,max,mad,top,benford_chi2,";
    assert!(
        run.stdout.starts_with(leading) && run.stdout.contains(",p50,p99.9,mean,stddev,times,earliest,latest\n"),
        "{}",
        run.stdout
    );
    assert!(run.rows()[1].starts_with(r#"$.v,4,0,0,"{""number"":4}",3,1.5,0.946"#), "{}", run.stdout);
    assert!(recant("profile --pairs", "a,b\n").stdout.starts_with("x,y,conditional_entropy,pmi,"));
}

#[test]
fn a_number_with_the_other_decimal_mark_stops_the_run() {
    let rain = "city;rain\nAyr;2\nEly;1,5\nLyon;2,25\n";
    recant("profile", rain).fails(1, &[r#":3: column "rain": "1,5""#, "--decimal-comma", "--decimal-point"]);
    let run = recant("profile --output jsonl --decimal-comma", rain);
    assert_eq!((&columns(&run, "types")[2], &*run.stderr), (&json!([{"number": 3}]), ""));
}

#[test]
fn an_array_over_many_lines_is_not_json_lines() {
    of_json("", "[\n  {\"a\": 1}\n]\n").fails(1, &["JSON array", "--input json"]);
    assert_eq!(columns(&of_json("--output jsonl", "[1]\n[2]\n"), "path count"), json!([["$", 2], ["$[*]", 2]]));
}

#[test]
fn null_is_apart_from_absent_and_array_elements_share_a_path() {
    let run = of_json("--output jsonl", "{\"a\":null,\"b\":[1,\"x\",1]}\n{\"a\":true,\"b\":[]}\n{}\n");
    let expected = json!([
        ["$", 3, 0, 0, 1, {"object": 3}, []],
        ["$.a", 2, 1, 1, 0, {"null": 1, "boolean": 1}, [[true, 1]]],
        ["$.b", 2, 0, 1, 1, {"array": 2}, []],
        ["$.b[*]", 3, 0, 2, 0, {"number": 2, "string": 1}, [[1, 2], ["x", 1]]],
    ]);
    assert_eq!(columns(&run, "path count nulls absent empty types top"), expected);
}

#[test]
fn a_dot_in_a_key_is_not_a_step() {
    let run = of_json("--output jsonl", r#"{"a.b":1,"a":{"b":2}}"#);
    assert_eq!(columns(&run, "path max"), json!([["$", null], ["$.a", null], ["$.a.b", 2], [r#"$["a.b"]"#, 1]]));
}

#[test]
fn large_integers_are_told_apart() {
    let (csv, jsonl) = ("id\n1152921504606846976\n1152921504606846977\n", "1152921504606846976\n1152921504606846977\n");
    let expected = json!([2, 1152921504606846976_u64, 1152921504606846977_u64, 0.5]);
    assert_eq!(columns(&recant("profile --output jsonl", csv), "distinct min max mad")[1], expected);
    assert_eq!(columns(&of_json("--output jsonl", jsonl), "distinct min max mad")[0], expected);
}

#[test]
fn a_percentile_is_the_decimal_that_was_written() {
    let numbers: String = (1..=100).map(|n| format!("{n}\n")).collect();
    assert_eq!(columns(&of_json("--percentiles 7,55 --output jsonl", &numbers), "p7 p55"), json!([[7, 55]]));
}

#[test]
fn a_retraction_matches_however_it_is_spelled_and_takes_its_paths_along() {
    let changes = r#"{"e":0,"d":1,"n":1}
{"e":0,"d":1,"n":2.0,"typo":"é"}
{"typo":"\u00e9","n":2,"e":1,"d":-1}"#;
    let run = of_json("--epoch e --diff d --output jsonl", changes);
    assert_eq!(columns(&run, "path count max"), json!([["$", 1, null], ["$.n", 1, 1]]));
    of_json("--epoch e --diff d", &changes.replace("2.0", "3")).fails(1, &["<stdin>:3:", "--trust-diffs"]);

    let run = recant("profile --upsert id --output jsonl", "id,n\n1,900\n2,5\n1,7\n");
    assert_eq!(columns(&run, "path count max")[2], json!(["$.n", 2, 7]));
}

#[test]
fn change_logs_add_up_to_the_results() {
    for flags in ["", "--approximate", "--pairs --max-fields 3"] {
        assert_changes_add_up(&sample(), &format!("{SAMPLE} {flags}"));
    }
}

#[test]
fn an_approximate_profile_has_bounds_and_names_values_only_if_append_only() {
    let rows = "v\n100\n100\n200\n400\n";
    let run = recant("profile --approximate --output jsonl", rows);
    assert_eq!(
        columns(&run, "distinct_low distinct_high entropy_low entropy_high top")[1],
        json!([3, 3, 1.5, 1.5, []])
    );
    let run = recant("profile --approximate --append-only --top 1 --output jsonl", rows);
    assert_eq!(columns(&run, "top")[1], json!([[[100, 2, 0]]]));
    assert!(recant("profile --approximate --output table", rows).stdout.contains("within 0.54%"));
}

#[test]
fn only_the_most_common_fields_are_paired_and_a_note_says_so() {
    let run = recant("profile --pairs --max-fields 2 --output jsonl", "a,b,c\n1,x,p\n1,x,p\n,y,q\n2,y,q\n");
    run.says(&["paired the 2 most common of 3 fields"]);
    let expected = json!([
        ["$.b", "$.c", 0.0, [["x", "p", 1, 2], ["y", "q", 1, 2]]],
        ["$.c", "$.b", 0.0, [["p", "x", 1, 2], ["q", "y", 1, 2]]]
    ]);
    assert_eq!(columns(&run, "x y conditional_entropy pmi"), expected);
    assert_eq!(recant("profile --pairs", "a,b\n1,2\n").stderr, "");
}

#[test]
fn the_view_of_pairs_leaves_out_identifiers_and_constants() {
    let rows: String = (0..40).map(|id| format!("{id},{},{},0\n", id % 4, id % 2)).collect();
    let lines = words(&recant("profile --pairs --output table", &format!("id,a,b,c\n{rows}")));
    assert!(lines[0].starts_with("The 2 of 12 pairs") && lines[4].starts_with("$.a $.b 100%"), "{lines:#?}");
}

#[test]
fn a_bad_document_is_named_by_its_line_and_can_be_skipped() {
    let long_paths = format!("{{\"{}\":[{}0]}}", "k".repeat(50_000), "0,".repeat(1000));
    for (bad, cause) in [
        (r#"{"a":1,}"#, "JSON"),
        (r#"{"a":1} {"a":2}"#, "JSON"),
        (r#"{"a":{"b":1,"b":2}}"#, r#"the key "b" appears twice"#),
        (r#"{"a":1e999}"#, "too large for a float"),
        (&format!("[{}]", "123456789".repeat(9)), "would lose some"),
        (&long_paths, "at most 4 MiB"),
    ] {
        let documents = format!("{{}}\n{bad}\n{{}}\n");
        of_json("", &documents).fails(1, &["<stdin>:2:", cause]);
        assert_eq!(columns(&of_json("--on-error skip --output jsonl", &documents), "count"), json!([[2]]));
    }
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    let nested = |levels| format!("0\n{}{}\n", "[".repeat(levels), "]".repeat(levels));
    assert_eq!(of_json("", &nested(512)).rows().len(), 512);
    assert_eq!(words(&of_json("--output table", &nested(512)))[0], "2 documents, 512 paths");
    of_json("", &nested(513)).fails(1, &["<stdin>:2:", "512 levels"]);
}

#[test]
fn the_view_sums_up_keys_that_are_data() {
    let documents: String = (0..5000).map(|n| format!("{{\"by_user\":{{\"all\":1,\"u{n}\":true}}}}\n")).collect();
    assert_eq!(of_json("", &documents).rows().len(), 5003);
    let lines = words(&of_json("--output table", &documents));
    assert!(lines.len() < 30 && lines.contains(&"4,991 more keys".into()), "{lines:#?}");
    assert!(lines.contains(&".all number 1 0.00 1 100%".into()), "{lines:#?}");
}

#[test]
fn the_view_nests_odd_keys_and_escapes_what_a_terminal_would_obey() {
    let run = of_json("--output table", r#"{"a[":{"\"].":{"":"\u009b2J\u202e"}},"\u009b":"NA"}"#);
    let lines: Vec<_> = run.stdout.lines().skip(5).filter_map(|line| line.split("  string").next()).collect();
    assert!(lines[1].starts_with(r#"    ["\"]."] "#) && lines[2].starts_with(r#"      [""] "#), "{lines:#?}");
    assert!(!run.stdout.contains(['\u{9b}', '\u{202e}']));
}

#[test]
fn the_view_says_when_there_is_nothing_and_points_out_a_missing_number() {
    assert_eq!(words(&recant("profile --output table", "a,b\n")), ["No documents."]);
    assert_eq!(
        words(&recant("profile --pairs --output table", "a\n1\n")),
        ["No document has two fields outside arrays."]
    );
    assert!(recant("profile --output table", "a\n1\nNA\n").stdout.contains(r#"--null "NA""#));
    assert_eq!(columns(&recant("profile --null NA --output jsonl", "a\n1\nNA\n"), "nulls")[1], json!([1]));
}

#[test]
fn the_chart_has_histograms_common_values_and_digits() {
    let folder = sample();
    for flags in ["--output table", "--emit changes"] {
        folder.run(&format!("{SAMPLE} {flags} --plot chart.svg"), "").rows();
        let svg = folder.read("chart.svg");
        assert!(["Numbers", "$.latency_ms", "web-1", "\n300\n"].iter().all(|text| svg.contains(text)), "{svg}");
        folder
            .run(
                &format!("profile {flags} --plot chart.svg"),
                &(1..200).fold("v\n".to_owned(), |text, n| format!("{text}{}\n", n * n)),
            )
            .rows();
        assert!(!svg.contains("Leading digits") && folder.read("chart.svg").contains("Leading digits"));
        assert_eq!(folder.read("chart.svg").matches("<circle").count(), 9);
    }
    folder.run("profile --pairs --plot chart.svg", &format!("<a>,b\n{}", "1,x\n2,y\n".repeat(5))).rows();
    let svg = folder.read("chart.svg");
    assert!(svg.contains("$.&lt;a&gt;") && svg.matches("#0072B2").count() == 2, "{svg}");
    folder.run("profile --plot chart.svg", "").rows();
    assert!(folder.read("chart.svg").contains("nothing to draw"));
}

#[test]
fn the_stored_bytes_of_a_document_keep_their_meaning() {
    let long = "x".repeat(255);
    let stored: [&[u8]; 6] = [
        &[8, 50, 1, 0, 0, 1, b'a', 7, 43, 1, 0, 0, 0, 1, 2],
        &[3, 254, 255, 255, 255, 255, 255, 255, 255],
        &[4, 0, 0, 0, 0, 0, 0, 224, 63],
        &[5, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0],
        &[6, 255, 255, 0, 0, 0],
        long.as_bytes(),
    ];
    let json = format!(r#"{{"a":[null,false,true,-2,0.5,18446744073709551617,"{long}"]}}"#);
    assert_eq!(json!(json.parse::<Document>().unwrap()), json!(stored.concat()));
}

#[test]
fn bad_flags_exit_with_2() {
    for (flags, cause) in [
        ("--percentiles 101", "from 0 to 100"),
        ("--percentiles 5,5", "two columns"),
        ("--pairs --max-fields 1", "from 2 to 256"),
        ("--pairs --approximate", "cannot be used with"),
        ("--max-fields 4", "--pairs"),
        ("--approximate --append-only --diff d", "cannot be used with"),
        ("--emit closed", "for windows"),
    ] {
        recant(&format!("profile {flags}"), "a\n1\n").fails(2, &[cause]);
    }
}

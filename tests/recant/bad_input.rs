//! Errors name the place and the cause, and cost nothing that was there before.

use crate::command::{Folder, recant};

#[test]
fn the_earliest_bad_row_is_the_one_reported() {
    let mut lines: Vec<String> = (0..60_000).map(|value| format!("k,{value}")).collect();
    (lines[30_000], lines[50_000], lines[59_000]) = ("k,oops".into(), "k,later".into(), "k,\"open".into());
    let folder = Folder::new().with("in.csv", format!("k,v\n{}", lines.join("\n")));
    for workers in [1, 3] {
        folder.run(&format!("group in.csv --agg sum:v -w {workers}"), "").fails(1, &["in.csv:30002", "\"v\"", "oops"]);
    }
}

#[test]
fn a_failed_run_leaves_older_files_whole() {
    for emit in ["result", "changes"] {
        let folder = Folder::new().with("out.csv", "older").with("p.svg", "chart").with("r.jsonl", "rejects");
        let line = format!("group --agg sum:v -o out.csv --plot p.svg --rejects r.jsonl --emit {emit}");
        folder.run(&line, "v\n1\nx\n").fails(1, &[":3:"]);
        assert_eq!(["out.csv", "p.svg", "r.jsonl"].map(|name| folder.read(name)), ["older", "chart", "rejects"]);
        assert_eq!(folder.file_count(), 3);
    }
}

#[test]
fn skipped_rows_are_counted_and_saved() {
    let (folder, input) = (Folder::new(), "{\"t\":3}\n{\"t\":[3]}\n{\"t\":4}\n");
    let line = "window --input jsonl --time t --size 10 --agg count";
    folder.run(line, input).fails(1, &[":2:", "[3]"]);
    let run = folder.run(&format!("{line} --on-error skip --rejects r.jsonl"), input);
    assert_eq!(run.says(&["1 bad row skipped"]).rows(), ["0,10,2"]);
    let saved: serde_json::Value = serde_json::from_str(&folder.read("r.jsonl")).unwrap();
    assert_eq!((&saved["file"], &saved["line"], &saved["row"]["t"][0]), (&"<stdin>".into(), &2.into(), &3.into()));
}

#[test]
fn an_unclosed_quote_cannot_be_skipped() {
    recant("group --key k --agg sum:v --on-error skip", "k,v\na,1\nb,\"2\nc,3\n").fails(1, &[":3:", "quote"]);
}

#[test]
fn a_retraction_must_match_when_its_logical_time_ends() {
    let line = "group --agg count,min:v --diff d --epoch e";
    recant(line, "e,d,v\n0,1,8\n1,-1,3\n").fails(1, &[":3:", "matches no live row", "--trust-diffs"]);
    assert_eq!(recant(&format!("{line} --on-error skip"), "e,d,v\n0,1,8\n1,-1,3\n").rows(), ["1,8"]);
    assert_eq!(recant(line, "e,d,v\n0,1,8\n1,-1,3\n1,1,3.0\n").rows(), ["1,8"]);
    recant(&format!("{line} -w 3"), "e,d,v\n0,1,8\n1,-1,8\n1,-1,8\n").fails(1, &[":4:"]);
    assert_eq!(recant(&format!("{line} --trust-diffs"), "e,d,v\n0,1,8\n1,-1,3\n2,1,3\n").rows(), ["1,8"]);
}

#[test]
fn large_diffs_cost_nothing_until_they_overflow() {
    let line = "group --agg count,sum:v,median:v --diff d";
    assert_eq!(recant(line, "d,v\n1000000000000,3\n1,9\n").rows(), ["1000000000001,3000000000009,3"]);
    recant(line, "d,v\n9223372036854775807,1\n1,2\n1,3\n").fails(1, &[":3:", "2^63"]);
}

#[test]
fn a_time_whose_window_overflows_is_a_bad_row_that_moves_nothing() {
    let input = "t\n5\n9223372036854775807\n-9223372036854775806\n6\n";
    let line = "window --time t --size 10 --agg count --lateness 0 --batch 1";
    recant(line, input).fails(1, &[":3:", "9223372036854775807", "cannot be represented"]);
    let run = recant(&format!("{line} --on-error skip"), input);
    assert_eq!(run.says(&["2 bad rows", "0 late rows"]).rows(), ["0,10,2"]);
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new().with("in.csv", "t,v\n1,1\n");
    for (line, part) in [
        ("window --time t --agg count --size 0", "size"),
        ("window --time t --agg count --size 5 --slide 0", "slide"),
        ("window --time t --agg count --size 1d --slide 1", "100,000"),
        ("window --time t --agg count --size soon", "duration"),
        ("window --time t --agg count --size 5 --max-jump 9", "--lateness"),
        ("group --agg p99:v --accuracy 0", "accuracy"),
        ("group --agg p101:v", "percentile"),
        ("group --agg avg:v", "mean"),
        ("window --time t --agg count", "--session"),
        ("window --time t --agg count --size 5 --session 5", "--session"),
        ("window --time t --agg count --calendar day --slide 1h", "--slide"),
        ("group --agg top0:v", "top5"),
        ("group --agg sum", "sum:price"),
        ("group --agg count,count", "two columns"),
        ("group --agg count --emit closed", "windows"),
        ("group --agg count -o out.csv.gz", ".gz files are not written"),
        ("group --agg count -o out.Xlsx", ".xlsx files are not written"),
        ("group --agg count -w 0", "--workers"),
        ("group in.csv --agg count -o ./in.csv", "another file"),
    ] {
        folder.run(line, "t,v\n1,1\n").fails(2, &[part]);
    }
}

#[test]
fn append_only_makes_a_retraction_a_bad_row() {
    for job in ["group", "group --emit changes", "window --time v --size 5", "window --time v --session 5"] {
        let line = format!("{job} --agg tdigest-p50:v --diff d --append-only");
        recant(&line, "d,v\n1,3\n-1,3\n").fails(1, &[":3:", "--append-only"]);
        assert!(recant(&format!("{line} --on-error skip"), "d,v\n1,3\n-1,3\n").rows()[0].ends_with('3'));
    }
}

#[test]
fn a_value_that_an_hdr_histogram_cannot_hold_is_a_bad_row() {
    recant("group --agg hdr-p50:v", "v\n1\n-2\n").fails(1, &[":3:", "-2", "HDR"]);
}

#[test]
fn a_number_among_dates_is_a_bad_row_unless_its_unit_is_named() {
    let (line, input) = ("window --time t --size 1d --agg count", "t\n1970-01-01\n20240103\n");
    recant(line, input).fails(1, &[":3:", "20240103", "--time-unit"]);
    assert_eq!(recant(&format!("{line} --time-unit ms"), input).rows().len(), 1);
}

#[test]
fn a_row_with_no_epoch_can_be_skipped_and_one_between_windows_is_saved() {
    let folder = Folder::new();
    let line = "window --time t --size 2 --slide 5 --agg count --epoch e --on-error skip --rejects r.jsonl";
    assert_eq!(folder.run(line, "e,t\n0,1\nx,1\n1,7\n").rows(), ["0,2,1"]);
    let saved = folder.read("r.jsonl");
    assert!(saved.contains("not an integer") && saved.contains("between windows"), "{saved}");
}

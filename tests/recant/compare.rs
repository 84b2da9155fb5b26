//! `recant compare`: its flags, columns and bad rows.

use crate::command::{Folder, Run, recant};

/// One JSON line for each of the values, which are separated by spaces.
pub fn documents(values: &str) -> String {
    values.split_whitespace().map(|value| format!("{{\"v\":{value}}}\n")).collect()
}

/// Some columns of each row of JSON Lines, separated by spaces and with text unquoted.
#[track_caller]
pub fn columns(run: &Run, names: &str) -> Vec<String> {
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let pick = |line| {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let cells = names.split(' ').map(|name| row.get(name).unwrap());
        cells.map(|cell| cell.as_str().map_or_else(|| cell.to_string(), String::from)).collect::<Vec<_>>().join(" ")
    };
    run.stdout.lines().map(pick).collect()
}

#[test]
fn plain_numbers_give_the_sign_of_each_change() {
    assert_eq!(
        recant("compare --value v", "v\n5\n8\n8\n3\n").stdout,
        "previous_position,position,previous,current,relation,status,confidence,\
         previous_evaluated,evaluated,previous_trace,trace,difference,ratio\n\
         0,1,5,8,increasing,observed,1.0,5,8,,,3,1.6\n\
         1,2,8,8,stable,observed,1.0,8,8,,,0,1.0\n\
         2,3,8,3,decreasing,observed,1.0,8,3,,,-5,0.375\n"
    );
}

#[test]
fn every_mode_relates_nested_values() {
    for (flags, values, names, expected) in [
        ("", "[[5,2],[9,1]] [[8,3],[7,4]]", "previous_evaluated evaluated", "increasing 17 22"),
        ("--op product", "[[5,2],[9,1,3]] 269", "previous_evaluated", "decreasing 270"),
        ("--op mean", "[1,3] {\"a\":2}", "current", "stable {\"a\":2}"),
        ("--mode structure", "[[5,2],[9,1,3]] [[8],[7,4]]", "evaluated", "incomparable [1,2]"),
        ("--mode depth", "[8,3] [[[1]]]", "evaluated", "increasing 3"),
        ("--mode elementwise", "[5,2,9] [8,1,7]", "status", "mixed observed"),
        ("--mode lexicographic", "\"pear\" \"apple\"", "current", "decreasing apple"),
        ("--mode levels", "[[5,2],[9]] [[8],[8]]", "levels", r#"mixed ["stable","mixed"]"#),
        ("--mode set", "[1,2] [3,2,1]", "measure", "increasing 2.0"),
        ("--mode euclidean", "[0,0] [3,4]", "measure", "incomparable 5.0"),
        ("--mode cosine --threshold -0.5", "[1,0] [0,2]", "measure", "stable 0.0"),
        ("--mode jaccard --threshold 0.6", "[1,2,3] [2,3,4]", "measure", "mixed 0.5"),
        ("--max-depth 1", "[1] [[2]]", "status confidence trace", "unknown unknown 0.0 $[0][0] unseen"),
    ] {
        let run = recant(&format!("compare --value v --input jsonl --output jsonl {flags}"), &documents(values));
        assert_eq!(columns(&run, &format!("relation {names}")), [expected], "{flags}");
    }
}

#[test]
fn a_csv_cell_is_a_number_null_or_json() {
    let run = recant("compare --value v --decimal-comma --output jsonl", "v;w\n0;\n1.234,5;\nNA;\n[1.5, 2];\ntrue;\n");
    assert_eq!(columns(&run, "current evaluated"), ["1234.5 1234.5", "null null", "[1.5,2] 3.5", "true null"]);
}

#[test]
fn other_cells_are_bad_rows() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for (cell, why) in [
        ("high", "neither a number nor JSON"),
        ("\"[1,\"", "cannot be read as JSON: expected a value"),
        ("\"1,5\"", "--decimal-comma"),
        (&nested(513), "at most 512"),
    ] {
        let input = format!("v,w\n1,\n{cell},\n2,\n");
        recant("compare --value v", &input).fails(1, &[":3", "column \"v\"", why]);
        assert_eq!(
            recant("compare --value v --on-error skip", &input).rows(),
            ["0,2,1,2,increasing,observed,1.0,1,2,,,1,2.0"]
        );
    }
    let deepest = recant("compare --value v --mode depth --trend", &format!("v\n1\n{}\n", nested(512)));
    assert_eq!(deepest.rows(), ["increasing,1,0,0,0,0,0"]);
}

#[test]
fn a_late_row_and_its_retraction_change_only_their_neighbours() {
    let input = "e,diff,t,v\n0,1,2024-01-01,1\n0,1,2024-01-03,3\n1,1,2024-01-02,[ 9 ]\n2,-1,2024-01-02,[9.0]\n";
    let run = recant("compare --value v --order t --epoch e --diff diff --emit changes --output jsonl", input);
    let expected = [
        "0 1 2024-01-03T00:00:00Z increasing",
        "1 -1 2024-01-03T00:00:00Z increasing",
        "1 1 2024-01-02T00:00:00Z increasing",
        "1 1 2024-01-03T00:00:00Z decreasing",
        "2 -1 2024-01-02T00:00:00Z increasing",
        "2 -1 2024-01-03T00:00:00Z decreasing",
        "2 1 2024-01-03T00:00:00Z increasing",
    ];
    assert_eq!(columns(&run, "epoch diff position relation"), expected);
}

#[test]
fn a_trend_counts_each_keys_relations() {
    let input = "k,t,v\na,1,1\nb,1,5\na,2,0\nb,2,5\nb,3,4\nc,1,1\na,2,2\n";
    assert_eq!(
        recant("compare --value v --order t --key k --upsert k,t --trend -w 3", input).stdout,
        "k,trend,increasing,stable,decreasing,mixed,incomparable,unknown\n\
         a,increasing,1,0,0,0,0,0\nb,mixed,0,1,1,0,0,0\n"
    );
}

#[test]
fn a_corrected_referent_changes_the_comparisons_that_reach_it() {
    let folder = Folder::new().with("parts.csv", "e,diff,part,cost\n0,1,7,750\n1,-1,7,750\n1,1,7,\"[70,5]\"\n");
    let job = "compare --value v --order t --epoch e --diff diff --emit changes --output jsonl \
               --referents parts.csv --referent-id part --referent-value cost";
    let run = folder.run(job, "t,v\n2024-01-01,100\n2024-01-02,\"{\"\"$ref\"\":7}\"\n");
    let expected = ["0 1 750 increasing", "1 -1 750 increasing", "1 1 75 decreasing"];
    assert_eq!(columns(&run, "epoch diff evaluated relation"), expected);
    folder.run(&format!("{job} -o parts.csv"), "").fails(2, &["-o and an input"]);
}

#[test]
fn flags_that_make_no_sense_are_usage_errors() {
    for (flags, why) in [
        ("--diff d", "need --order"),
        ("--upsert d", "need --order"),
        ("--mode set --op max", "op is for"),
        ("--threshold 1", "a distance or a similarity"),
        ("--trend --plot p.svg", "--plot"),
    ] {
        recant(&format!("compare --value v {flags}"), "v,d\n1,1\n").fails(2, &[why]);
    }
}

#[test]
fn a_chart_has_a_legend_and_stays_small() {
    let folder = Folder::new();
    let long: String = (0..5000).map(|row| format!("{}\n", row % 7)).collect();
    for (rows, dots) in [("5\n8\n3\n", 3), (&long, 0)] {
        folder.run("compare --value v --plot p.svg", &format!("v\n{rows}")).rows();
        let svg = folder.read("p.svg");
        assert_eq!(svg.matches("<circle").count(), dots);
        assert!(svg.contains("\ndecreasing\n") && svg.len() < 50_000);
    }
}

#[test]
fn a_lateness_turns_rows_away_and_closes_comparisons_and_matches() {
    let input = "t,v\n10,1\n20,2\n40,9\n35,3\n50,4\n15,7\n60,5\n";
    let job = "compare --value v --order t --batch 1 --lateness 10 --max-jump none";
    let on_time = recant("compare --value v --order t", &input.replace("15,7\n", ""));
    for flags in ["", "--emit closed -w 3"] {
        assert_eq!(recant(&format!("{job} {flags}"), input).says(&["1 late row"]).rows(), on_time.rows());
        assert_eq!(
            recant(&format!("{job} {flags} --pattern increasing{{2}}decreasing --within 30"), input).rows(),
            ["20,50,2,4,3"]
        );
    }
}

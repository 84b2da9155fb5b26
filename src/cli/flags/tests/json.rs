use super::{check, csv, jsonl};

#[test]
fn a_dot_descends_unless_it_is_in_brackets() {
    let flags = r#"--number x.y --number ["x.y"] --number $.x["y"]"#;
    check(jsonl(r#"{"x.y": 5, "X": {"y": 6}}"#, flags), &["6 5 6"]);
}

#[test]
fn keys_and_items_are_text() {
    let text = "{\"k\":7}\n{\"k\":\"\\u00e9\"}\n{\"k\":[1, \"a b\"]}\n{\"k\":null}\n\n{}\n";
    check(jsonl(text, "--key k --item k"), &["<7> <7>", "<é> <é>", r#"<[1,"a b"]> <[1,"a b"]>"#, "- -", "- -"]);
}

#[test]
fn integers_beyond_a_float_stay_apart() {
    let text = "{\"id\":9007199254740993}\n{\"id\":9007199254740992}";
    check(jsonl(text, "--item id"), &["<9007199254740993>", "<9007199254740992>"]);
}

#[test]
fn a_malformed_time_spoils_only_its_row() {
    let text = "{\"t\":10}\n{\"t\": [11]}\n{\"t\":12}\n";
    check(jsonl(text, "--time t"), &["10", r#"bad 2: column "t": "[11]" is not a time*{"t":[11]}"#, "12"]);
}

#[test]
fn broken_documents_are_bad_rows() {
    let text = "{\"v\":1,\"w\":1,\"w\":2}\n{\"v\":1,\"v\":2}\n{\"v\":\n5\n{\"v\":1}{\"v\":2}\n";
    check(
        jsonl(text, "--number v"),
        &["1", "bad 2:*twice", "bad 3:*not valid", "bad 4:*not an object", "bad 5:*not valid"],
    );
}

#[test]
fn a_fault_is_shown_however_far_into_its_row() {
    let text = format!("{{\"note\": \"{}\", \"v\": None}}", "é".repeat(100));
    check(jsonl(&text, "--number v"), &[r#"bad 1:*(expected value at "None}")"#]);
}

#[test]
fn a_column_that_no_row_has_is_fatal() {
    check(jsonl("{\"a\":1}\n{\"b\":2}\n", "--number b"), &["-", "2"]);
    check(jsonl("{\"a\":{\"c\":1}}\n", "--number b"), &["-", r#"fatal in.jsonl:1: no row has the column "b"*"a.c""#]);
}

#[test]
fn the_wrong_format_is_named() {
    check(jsonl("[{\"a\":1}]", ""), &["fatal in.jsonl:1:*array"]);
    check(csv("{\"a\":1}\n{\"a\":2}\n", ""), &["fatal in.csv:1:*--input jsonl"]);
}

#[test]
fn nesting_stops_at_512_levels() {
    let nested = |levels: usize| format!("{{\"v\":1,\"w\":{}{}}}", "[".repeat(levels - 1), "]".repeat(levels - 1));
    check(jsonl(&nested(512), "--number v"), &["1"]);
    check(jsonl(&nested(513), "--number v"), &["fatal in.jsonl:1:*512 levels"]);
    check(jsonl(&format!("{{\"v\":1,\"w\":\"\\\"{}\"}}", "[".repeat(600)), "--number v"), &["1"]);
}

//! Files as people save them.

use crate::command::{Folder, Run, recant};
use crate::formats::gzip;

/// Gives `check` a run on `text` as a file, as a packed file and from a pipe.
fn each_way(line: &str, name: &str, text: &str, check: impl Fn(Run)) {
    let folder = Folder::new().with(name, text).with(&format!("{name}.gz"), gzip(text));
    check(folder.run(&format!("{line} {name}"), ""));
    check(folder.run(&format!("{line} {name}.gz -w 2"), ""));
    check(folder.run(&format!("{line} --input {}", name.rsplit('.').next().unwrap()), text));
}

/// A doubt is no bad row, so it cannot be skipped.
#[track_caller]
fn stops(line: &str, name: &str, text: &str, parts: &[&str]) {
    each_way(&format!("{line} --on-error skip"), name, text, |run| run.fails(1, parts));
}

#[track_caller]
fn gives(line: &str, name: &str, text: &str, rows: &[&str]) {
    each_way(line, name, text, |run| assert_eq!((run.rows(), &*run.stderr), (rows.to_vec(), ""), "{line}"));
}

/// More rows than any sample, block or chunk holds.
fn many(row: &str) -> String {
    row.repeat(300_000 / row.len())
}

#[test]
fn a_diff_column_that_nothing_reads_must_hold_no_retraction() {
    let (line, log) = ("group --agg count,sum:v", "v,Diff\n5,1\n7,1\n5,-1\n");
    stops(line, "a.csv", log, &[":4:", "--diff diff", "--no-diff"]);
    gives(&format!("{line} --diff diff"), "a.csv", log, &["1,7"]);
    gives(&format!("{line} --no-diff"), "a.csv", log, &["3,17"]);
    gives("group --agg sum:diff", "a.csv", log, &["1"]);
    gives(line, "a.csv", "v,diff\n-1,1\n3,-1.5\n", &["2,2"]);
    stops(line, "a.csv", &format!("v,diff\n{}\"5\",\"-1\"\n", many("50000,1\n")), &["--no-diff"]);
    stops(line, "a.jsonl", &format!("{}{{\"v\":1,\"diff\":-1}}", many("{\"v\":1}\n")), &["--no-diff"]);
    stops("profile", "a.json", r#"[{"v":1,"diff":-1}]"#, &["--no-diff"]);
    Folder::new()
        .with("a.csv", log)
        .with("b.csv", "v\n5\n")
        .run("join a.csv b.csv --on v", "")
        .fails(1, &["--no-diff"]);
}

#[test]
fn change_events_are_not_counted_as_rows() {
    let events = "{\"op\":\"c\",\"after\":{\"id\":1}}\n{\"op\":\"u\",\"before\":{\"id\":1},\"after\":{\"id\":1}}\n";
    let line = "group --agg count:after.id";
    stops(line, "a.jsonl", events, &[":1:", "--input debezium"]);
    stops("group --agg count", "a.json", r#"[{"payload":{"op":"d","before":{"id":1}}}]"#, &["--input debezium"]);
    gives(&format!("{line} --no-diff"), "a.jsonl", events, &["2"]);
    gives("group --key op --agg count", "a.jsonl", events, &["c,1", "u,1"]);
    gives("group --agg sum:after", "a.jsonl", "{\"op\":\"c\",\"before\":1,\"after\":2}", &["2"]);
}

#[test]
fn a_total_at_the_foot_must_be_declared() {
    let line = "group --agg sum:n";
    for label in ["Total", "Grand total:", "\"SUM\"", "2024 Subtotal"] {
        stops(line, "a.csv", &format!("shop,n\na,12\nb,5\n{label},17\n,\n"), &[":4:", "--footer 1", "--footer 0"]);
    }
    let sheet = "shop,n\r\na,12\r\nb,5\r\nTotal,17";
    gives(&format!("{line} --footer 1"), "a.csv", sheet, &["17"]);
    gives(&format!("{line} --footer 0"), "a.csv", sheet, &["34"]);
    let with_note = format!("{sheet}\r\n\r\n\"Source: us, mostly\",\r\n");
    stops(line, "a.csv", &with_note, &[":4:", "--footer 2"]);
    gives(&format!("{line} --footer 2"), "a.csv", &with_note, &["17"]);
    let long = format!("shop,n\n{}Total,30000\n", many("a shop ,1\n"));
    stops(line, "a.csv", &long, &[":30002:", "--footer 1"]);
    gives(&format!("{line} --footer 1"), "a.csv", &long, &["30000"]);
}

#[test]
fn other_last_rows_are_data() {
    for rows in ["Total,1\nb,2", "a,1\nTotal Wine,2", "a,1\nDimsum,2", "a,1\nbytes_total,2", "a,1\n\"b\ntotal\",2"] {
        gives("group --agg sum:n", "a.csv", &format!("shop,n\n{rows}\n"), &["3"]);
    }
}

#[test]
fn a_footer_is_dropped_only_from_the_side_of_a_join_that_has_one() {
    let folder = Folder::new().with("l.csv", "shop,n\na,12\nb,5\nTotal,17\n").with("r.csv", "shop,city\na,x\nb,y\n");
    assert_eq!(folder.run("join l.csv r.csv --on shop --kind left --footer 1", "").rows(), ["a,12,x", "b,5,y"]);
}

#[test]
fn a_repeated_header_is_passed_over() {
    let line = "group --key k --agg sum:v";
    for (mark, again) in [("", "k,v"), ("\u{feff}", "k,v"), ("\u{feff}", "\"K\",\"V\"")] {
        gives(line, "a.csv", &format!("{mark}k,v\na,1\n{mark}{again}\r\na,2\nk,4\n"), &["a,3", "k,4"]);
    }
    gives("group --agg count", "a.csv", "v\n1\nv\nV\n", &["2"]);
    gives(line, "a.jsonl", &"\u{feff}{\"k\":\"a\",\"v\":1}\n".repeat(2), &["a,2"]);
    gives(line, "a.json", &"\u{feff}[{\"k\":\"a\",\"v\":1}]\n".repeat(2), &["a,2"]);
    stops(line, "a.csv", "k,v\na,1\nv,k\n2,a\n", &[":3:", "another order"]);
    for flags in ["", "--footer 1"] {
        stops(&format!("{line} {flags}"), "a.csv", "k,v\na,1\nTotal,1\nk,v\na,2\nb,3\n", &[":4:", "one by one"]);
    }
}

#[test]
fn a_word_that_is_the_name_of_the_only_column_is_not_dropped() {
    let words = "word\nfirst\nword\n";
    recant("group --agg count", words).fails(1, &["<stdin>:3", "--footer 0"]);
    assert_eq!(recant("group --agg count --footer 0", words).rows(), ["2"]);
    assert_eq!(recant("group --agg count", "word\nfirst\n\u{feff}word\nlast\n").rows(), ["2"]);
    assert_eq!(recant("group --agg count", "n\n1\nn\n2\n").rows(), ["2"]);
}

#[test]
fn empty_fields_past_the_header_are_ignored() {
    for text in ["name,age\nann,3,\nbob,4,\n", "name,age,\nann,3\nbob,4,,\n", "name;age\nann;3;;\nbob;4\n"] {
        gives("group --agg count", "a.csv", text, &["2"]);
        gives("group --key name --agg sum:age", "a.csv", text, &["ann,3", "bob,4"]);
    }
    recant("group --agg count", "name,age\nann,3,x\nbob,4,y\n").fails(1, &[":2:", "3 fields"]);
}

#[test]
fn a_quote_that_would_swallow_rows_must_be_explained() {
    let (line, titles) = ("group --agg count", "t\tn\n\"Heroes\t100\nplain\t10\nsingle 12\"\t1\n");
    stops(line, "a.csv", titles, &[":2:", "--quote none", "--quote double"]);
    gives(&format!("{line} --quote none"), "a.csv", titles, &["3"]);
    gives(&format!("{line} --quote double"), "a.csv", titles, &["1"]);
    gives(line, "a.csv", "t\tn\n\"two\nlines\"\t1\n", &["1"]);
    gives("group --key t --agg count --quote none", "a.csv", "t,n\n\"a\",1\n", &["\"\"\"a\"\"\",1"]);
}

#[test]
fn a_point_that_may_mark_thousands_must_be_explained() {
    let (line, sheet) = ("group --agg sum:n", "k;n;rate\na;2.310;19,5\nb;846;3,0\n");
    let flags = ["2.310", "--decimal-comma", "--decimal-point"];
    stops(line, "a.csv", sheet, &flags);
    stops("profile", "a.csv", sheet, &["--decimal-comma", "--decimal-point"]);
    gives(&format!("{line} --decimal-comma"), "a.csv", sheet, &["3156"]);
    gives(&format!("{line} --decimal-point"), "a.csv", sheet, &["848.31"]);
    stops(line, "a.csv", &format!("k;n\n{}a;2.310\n", many("a;1000\n")), &flags);
    stops(line, "a.csv", &format!("n|rate\n{0}2.310|1\n{0}1|19,5\n", many("100|100\n")), &flags);
    stops(line, "a.csv", &format!("n,rate\n2.310,1\n{}1,\"19,5\"\n", many("100,100\n")), &flags);
    for text in ["k,n\na,2.250\nb,1.500\n", "k;n\na;2.250\nb;1.5\n", "k;n;r\na;2.250;0.5\nb;1.500;1\n"] {
        gives(line, "a.csv", text, &["3.75"]);
    }
}

#[test]
fn money_is_read_once_its_decimal_mark_is_named() {
    let (line, money) = ("group --agg sum:v", "k,v\na,\"612,000\"\nb,\"$2,500.50\"\nc,($20.25)\n");
    recant(line, money).fails(1, &[":2:", "--decimal-point"]);
    gives(&format!("{line} --decimal-point"), "a.csv", money, &["614480.25"]);
    gives(&format!("{line} --decimal-comma"), "a.csv", "k;v\na;1.200,50 €\nb;-€0,25\n", &["1200.25"]);
    gives(&format!("{line} --decimal-point"), "a.jsonl", "{\"v\":\"₹1,23,456\"}\n{\"v\":1}\n", &["123457"]);
    let mixed = format!("k,v\na,$1\n{}b,€2\n", many("a,10000\n"));
    stops(&format!("{line} --decimal-point"), "a.csv", &mixed, &["€2", "currency"]);
}

#[test]
fn pythons_words_for_nan_and_infinity_are_numbers() {
    let rows = "{\"k\":\"NaN\",\"v\":Infinity,\"w\":[NaN]}\n{\"k\":\"NaN\",\"v\":-Infinity}\n{\"k\":\"b\",\"v\":NaN}\n";
    gives("group --key k --agg min:v,max:v", "a.jsonl", rows, &["NaN,-inf,inf", "b,NaN,NaN"]);
    gives("group --agg sum:v", "a.json", "[{\"v\": 1, \"w\": NaN}]", &["1"]);
    assert!(!recant("profile --input jsonl", rows).rows().is_empty());
}

#[test]
fn a_repeated_name_is_numbered_in_every_command() {
    let table = "id,year,year\n1,2020,2024\n";
    gives("group --agg max:year,max:year_2", "a.csv", table, &["2020,2024"]);
    let joined = Folder::new().with("l.csv", table).with("r.csv", "id,w\n1,x\n").run("join l.csv r.csv --on id", "");
    assert_eq!(joined.stdout, "id,year,year_2,w\n1,2020,2024,x\n");
}

#[test]
fn bytes_that_mean_nothing_in_the_encoding_are_an_error() {
    let folder = Folder::new().with("a.csv", b"k\n\x82\xa0\n\xa0\n\xfd\n").with("b.csv", b"\xff\xfek\0\n\0\0\xd8\n\0");
    let line = "group a.csv --key k --agg count --encoding shift_jis";
    folder.run(line, "").fails(1, &["a.csv:3:", "--encoding"]);
    assert_eq!(folder.run(&format!("{line} --on-error skip"), "").says(&["2 bad rows"]).rows(), ["あ,1"]);
    folder.run("group b.csv --key k --agg count", "").fails(1, &["b.csv:2:", "--encoding"]);
}

#[test]
fn zeros_after_a_gzip_member_are_padding() {
    let members = [gzip("v\n1\n"), vec![0; 100_000], gzip("2\n"), vec![0; 3]].concat();
    let folder = Folder::new().with("b.csv.gz", [&members[..], b"junk and more"].concat()).with("a.csv.gz", members);
    assert_eq!(folder.run("group a.csv.gz --agg sum:v", "").rows(), ["3"]);
    folder.run("group b.csv.gz --agg sum:v", "").fails(1, &["damaged"]);
}

#[test]
fn a_file_that_is_only_named_as_packed_is_read() {
    assert_eq!(Folder::new().with("a.csv.gz", "v\n1\n2\n").run("group a.csv.gz --agg sum:v", "").rows(), ["3"]);
}

//! Files as people and programs save them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::command::{Folder, Run, recant};

const JOB: &str = "window --time day --key city --size 1d --agg count,sum:rain";
const RESULT: [&str; 2] =
    ["Köln,2024-03-25T00:00:00Z,2024-03-26T00:00:00Z,2,1238", "Oslo,2024-03-26T00:00:00Z,2024-03-27T00:00:00Z,1,"];
const CSV: &str = "day,city,rain\n2024-03-25,Köln,1234.5\n2024-03-25,Köln,3.5\n2024-03-26,Oslo,\n";
const OBJECTS: [&str; 3] = [
    r#"{"day": "2024-03-25", "city": "Köln", "rain": 1234.5}"#,
    r#"{"rain": 35e-1, "city": "K\u00f6ln", "day": "2024-03-25", "note": ["}", "\"]"]}"#,
    r#"{"day": "2024-03-26", "city": "Oslo"}"#,
];

fn run(name: &str, bytes: impl AsRef<[u8]>, job: &str) -> Run {
    Folder::new().with(name, bytes).run(&format!("{job} {name}"), "")
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn a_table_gives_one_result_however_it_was_saved() {
    let spreadsheet = "Rain in March;;\r\n;;\r\n DAY ;City;Rain\r\n25.03.2024;Köln;1.234,5\r\n;;\r\n\
                       25.03.2024;\"Köln\";3,5\r\n26.03.2024;Oslo;#N/A";
    let latin1: Vec<u8> = spreadsheet.chars().map(|c| u8::try_from(c).unwrap()).collect();
    let (head, tail) = CSV.split_at(20);
    let files = [
        ("a.csv", format!("\u{feff}{}", CSV.replace('\n', "\r\n")).into(), ""),
        ("a.csv", format!("sep=;\n{}", CSV.replace(',', ";")).into(), ""),
        ("a.csv", CSV.replace('\n', "\r").replace("2024-03-25", "\"Mar 25, 2024\"").into(), ""),
        ("a.txt", utf16(&CSV.replace(',', "\t"), u16::to_le_bytes), ""),
        ("a.csv", latin1, "--decimal-comma --encoding windows-1252"),
        ("A.CSV.GZ", [gzip(head), gzip(tail)].concat(), ""),
        ("a.csv.zst", [zstd(head), zstd(tail)].concat(), ""),
        ("a.jsonl.zst", zstd(OBJECTS.join("\r\n\r\n")), ""),
        ("a.json", format!("[{}]", OBJECTS.join(",")).into(), ""),
        ("a.json", OBJECTS.join("\n").replace(", \"", ",\n  \"").into(), ""),
        ("a.json.gz", gzip(utf16(&format!("[\r\n {}\r\n]\r\n", OBJECTS.join(" ,\r\n ")), u16::to_be_bytes)), ""),
    ];
    for (index, (name, bytes, flags)) in files.into_iter().enumerate() {
        assert_eq!(run(name, bytes, &format!("{JOB} {flags}")).rows(), RESULT, "file {index}");
    }
    assert_eq!(recant(&format!("{JOB} --input json"), &format!("[{}]", OBJECTS.join(","))).rows(), RESULT);
}

#[test]
fn each_file_has_its_own_header_and_format() {
    let folder = Folder::new().with("1.csv", "a,b\n1,10\n").with("2.csv", "b,a\n20,2\n").with("3.json", r#"[{"a":4}]"#);
    assert_eq!(
        folder.with("4.json", " [ ] ").run("group 1.csv 2.csv 3.json 4.json - --agg sum:a", "A\n8\n").rows(),
        ["15"]
    );
}

#[test]
fn a_dot_descends_unless_it_is_in_brackets() {
    for (column, sum) in [("a.b", "2"), (r#"["a.b"]"#, "1")] {
        assert_eq!(run("a.jsonl", r#"{"a.b":1,"a":{"b":2}}"#, &format!("group --agg sum:{column}")).rows(), [sum]);
    }
}

#[test]
fn ids_beyond_a_float_stay_apart() {
    let (a, b, job) = (1_u64 << 60, (1_u64 << 60) + 1, "group --agg exact-distinct:id,distinct:id");
    assert_eq!(run("a.csv", format!("id\n{a}\n{b}"), job).rows(), ["2,2"]);
    assert_eq!(run("a.json", format!(r#"[{{"id":{a}}},{{"id":{b}}}]"#), job).rows(), ["2,2"]);
}

#[test]
fn a_fault_in_an_array_is_named_at_its_line() {
    let job = "group --agg sum:v";
    let bad_row = "[\n{\"v\": 1},\n{\n\"v\": \"x\"},\n{\"v\": 2}]";
    run("a.json", bad_row, job).fails(1, &["a.json:3", "not a number"]);
    assert_eq!(run("a.json", bad_row, &format!("{job} --on-error skip")).rows(), ["3"]);
    for (text, parts) in [
        ("[{\"v\": 1}\n{\"v\": 2}]", ["a.json:2", "comma"]),
        ("[{\"v\": 1},\n{\"v\": 2}", ["a.json:2", "ends before its array"]),
        ("[{\"v\": 1},\n{\"v\":\n2", ["a.json:2", "ends inside"]),
        ("[{\"v\": 1},\n{\"v: 2},\n{\"v\": 3}]", ["a.json:2", "not closed"]),
    ] {
        run("a.json", text, &format!("{job} --on-error skip")).fails(1, &parts);
    }
}

#[test]
fn only_a_whole_byte_order_mark_is_skipped_between_arrays() {
    assert_eq!(run("a.json", "[{\"v\":1}]\u{feff}[{\"v\":2}]", "group --agg sum:v").rows(), ["3"]);
    // This letter begins and ends with the bytes that the mark does.
    run("a.json", "{\"v\":1}\n\u{febf} {\"v\":2}", "group --agg sum:v").fails(1, &["a.json:2", "\u{febf}"]);
}

#[test]
fn a_file_that_is_not_what_its_name_says_is_explained() {
    let packed = zstd(CSV);
    run("a.csv", &packed, JOB).fails(1, &["*.zst"]);
    run("a.csv", gzip(CSV), JOB).fails(1, &["*.gz"]);
    run("a.csv.zst", &packed[..packed.len() - 1], JOB).fails(1, &["zstd data is cut short"]);
    run("a.csv", "[{\"a\": 1}]", JOB).fails(1, &["--input json"]);
    run("a.csv", "PK\x03\x04", JOB).fails(1, &["workbook"]);
    for (bytes, name) in [(utf16(CSV, u16::to_le_bytes), "utf-16le"), (utf16(CSV, u16::to_be_bytes), "utf-16be")] {
        run("a.csv", &bytes[2..], "group --agg count").fails(1, &[&format!("--encoding {name}")]);
        assert_eq!(run("a.csv", &bytes[2..], &format!("{JOB} --encoding {name}")).rows(), RESULT);
    }
    run("a.csv", "PAR1\x15\x04", JOB).fails(1, &["--input parquet"]);
    let mend = "Parquet data is cut short";
    run("a.parquet", "PAR1\x15\x04", JOB).fails(1, &["a.parquet", mend]);
}

#[test]
fn limits_refuse_packed_input_long_before_its_end() {
    // Unpacked, each file would be 64 GiB.
    let endless = |start: &str, filler: &str| [zstd(start), zstd(filler.repeat(4 << 20)).repeat(16 << 10)].concat();
    for (name, start, filler, parts) in [
        ("a.csv.zst", "v\n1\n\"", "x", [":3", "64 MiB"]),
        ("a.csv.zst", "", "x", [":1", "64 MiB"]),
        ("a.jsonl.zst", "{\"v\":1}\n{\"v\":\"", "x", [":2", "64 MiB"]),
        ("a.json.zst", "[{\"v\":1},\n{\"v\":\"", "x", [":2", "64 MiB"]),
        ("a.json.zst", "[{\"v\":1},\n{\"v\":", "[", [":2", "512 levels"]),
    ] {
        run(name, endless(start, filler), "group --agg sum:v").fails(1, &parts);
    }
    let members = [gzip("v\n1\n"), gzip("x".repeat(4 << 20)).repeat(1 << 10)].concat();
    run("a.csv.gz", members, "group --agg sum:v").fails(1, &[":3", "64 MiB"]);
}

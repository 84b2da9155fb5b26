use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{check, csv, read_files};

const CITY_RAIN: &str = "--key city --number rain";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn delimiters_line_breaks_and_blank_rows_change_nothing() {
    for delimiter in [",", ";", "\t", "|"] {
        for line_break in ["\n", "\r\n", "\r"] {
            let text = "\u{feff}\n City ,RAIN\nOslo,4\n\n,\n\"\",\"\"\nLima, 0.5";
            let text = text.replace(',', delimiter).replace('\n', line_break);
            check(csv(text, CITY_RAIN), &["<Oslo> 4", "<Lima> 0.5"]);
        }
    }
}

#[test]
fn only_quotes_keep_the_outer_spaces_of_a_key() {
    check(csv("rain, city\n4, Oslo\n7, \"Lima, PE\"\n", CITY_RAIN), &["<Oslo> 4", "<Lima, PE> 7"]);
    check(csv("rain,city\n4, Oslo\n5,\" Lima\"\n6, \n", CITY_RAIN), &["<Oslo> 4", "< Lima> 5", "- 6"]);
}

#[test]
fn titles_are_skipped_and_counted() {
    let text = "Rainfall\n\nby city, in mm\ncity;rain\nOslo;4\n";
    check(csv(text, CITY_RAIN), &["note in.csv: skipped 2 lines above the header", "<Oslo> 4"]);
    check(csv("Rainfall\ncity,rain\nOslo,4\n", ""), &["note *1 line ", ""]);
    check(csv("Place,,Rain,\ncity,land,mm,days\nOslo,NO,4,2\n", ""), &["note *1 line ", ""]);
    check(csv("# Rainfall\n# March\ncity,rain\nOslo,4\n", ""), &["note *2 lines ", ""]);
    check(csv("rain\n4\n1,5\n2,5\n", ""), &["", "bad 3:*--decimal-comma", "bad 4:*--decimal-comma"]);
    check(csv(",city,\n0,Oslo,\n1,Lima,\n", ""), &["", ""]);
    check(csv("Rainfall,\ncity,rain\nOslo,4\n", ""), &["note *1 line ", ""]);
}

#[test]
fn a_total_at_the_foot_is_fatal() {
    check(csv("id,city,rain\n1,Oslo,4\n,TOTAL:,4\n,,\n", CITY_RAIN), &["<Oslo> 4", "fatal in.csv:3:*--footer 1"]);
    check(csv("city,rain\nTotal,4\nOslo,4", CITY_RAIN), &["<Total> 4", "<Oslo> 4"]);
}

#[test]
fn keys_that_only_look_alike_stay_apart() {
    check(csv("city\nKöln\nköln\nKöln.\nＫöln\n", "--key city"), &["<Köln>", "<köln>", "<Köln.>", "<Ｋöln>"]);
}

#[test]
fn a_file_without_rows_is_no_error() {
    check(csv("", CITY_RAIN), &[]);
    check(csv("city,rain\n", CITY_RAIN), &[]);
}

#[test]
fn a_missing_or_ambiguous_column_is_fatal() {
    check(csv("Title\ncity,snow\nOslo,4\n", CITY_RAIN), &[r#"fatal in.csv:2: no column "rain" among "city", "snow"*"#]);
    check(csv("city,Rain,RAIN\nOslo,4,5\n", CITY_RAIN), &["fatal in.csv:1:*field 2 or 3"]);
    check(csv("city,Rain,rain\nOslo,4,5\n", CITY_RAIN), &["<Oslo> 5"]);
}

#[test]
fn each_file_has_its_own_header() {
    let files: [(&str, &[u8]); 2] = [("1.csv", b"city,rain\nOslo,4\n"), ("2.tsv", b"rain\tcity\n7\tLima\n")];
    check(read_files(&files, CITY_RAIN), &["<Oslo> 4", "<Lima> 7"]);
}

#[test]
fn quoted_cells_hold_delimiters_quotes_and_lines() {
    let text = "city,rain\n\"Oslo, \"\"N\"\"\r\nO\",\"4\"\n5\" pipe,1\nLima,wet\n";
    let rejected = r#"bad 5: column "rain": "wet" is not a number*{"city":"Lima","rain":"wet"}"#;
    check(csv(text, CITY_RAIN), &["<Oslo, \"N\"\r\nO> 4", "<5\" pipe> 1", rejected]);
}

#[test]
fn an_unclosed_quote_is_fatal_where_it_opens() {
    for last_row in ["Rome,2", "\"Rome\",2", "\" Rome\",2", "5\" pipe,2"] {
        let text = format!("city,rain\nOslo,4\nLima,\"7\n{last_row}\n");
        check(csv(text, CITY_RAIN), &["<Oslo> 4", "fatal in.csv:3:*quote"]);
    }
}

#[test]
fn an_unclosed_quote_at_the_top_is_not_taken_for_a_title() {
    for flags in [CITY_RAIN, ""] {
        check(csv("\"city,rain\nOslo,4\nLima,7\n", flags), &["fatal in.csv:1:*never properly closed"]);
        check(csv("Rainfall\ncity,\"rain\nOslo,4\nLima,7\n", flags), &["fatal in.csv:2:*never properly closed"]);
        check(csv("city;rain\nOslo;\"4\nLima;7\nRome;2\n", flags), &["fatal in.csv:2:*never properly closed"]);
    }
    check(csv("city,rain\nOslo\nLima,\"7\n", CITY_RAIN), &["bad 2:*1 field", "fatal in.csv:3:*never properly closed"]);
}

#[test]
fn a_title_may_span_lines() {
    check(csv("\"Rain\nin March\n\";\ncity;rain\nOslo;4\n", CITY_RAIN), &["note *above the header", "<Oslo> 4"]);
}

#[test]
fn broken_rows_are_bad_rows() {
    let lines = csv(b"city,rain\nOslo\nLima,1,5\n\"Ro\"me,2\nK\xf6ln,3\nBern,9\n", CITY_RAIN);
    check(lines, &["bad 2:*1 field but", "bad 3:*3 fields", "bad 4:*bad quoting", "bad 5:*--encoding", "<Bern> 9"]);
}

#[test]
fn other_encodings_are_decoded() {
    check(csv(b"city\nK\xf6ln\n", "--key city --encoding latin1"), &["<Köln>"]);
    let utf16: Vec<u8> = "\u{feff}city\nKöln\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    check(csv(utf16, "--key city"), &["<Köln>"]);
}

#[test]
fn gzip_is_read_to_its_last_member_and_must_be_whole() {
    let members = [gzip("rain\n4\n"), gzip("7\n")].concat();
    check(read_files(&[("in.csv.gz", &members)], "--number rain"), &["4", "7"]);
    let lines = read_files(&[("in.csv.gz", &members[..members.len() - 3])], "--number rain");
    assert!(lines.last().unwrap().starts_with("fatal in.csv.gz: the gzip data is cut short"), "{lines:?}");
}

#[test]
fn rows_and_lines_hold_across_blocks() {
    let rows: String = (0..40_000).map(|row| format!("\"a\r\nb\",{row}\r\n")).collect();
    let lines = csv(format!("city,rain\r\n{rows}c,wet"), "--number rain");
    assert!(lines[..40_000].iter().enumerate().all(|(row, line)| *line == row.to_string()));
    check(lines[40_000..].to_vec(), &["bad 80002:*wet"]);
}

#[test]
fn a_huge_record_is_refused() {
    let text = format!("city\nOslo\n{}\n", "x".repeat((64 << 20) + 1));
    check(csv(text, "--key city"), &["<Oslo>", "fatal in.csv:3:*64 MiB"]);
}

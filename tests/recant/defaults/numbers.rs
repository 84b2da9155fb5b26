//! Decimals are the numbers that they spell.

use crate::command::{Folder, recant};

/// The one row that `line` gives for a column `v` of `cells`, which is the same from CSV and from JSON.
#[track_caller]
fn row_of(line: &str, cells: &[&str]) -> String {
    let csv = recant(line, &format!("v\n{}\n", cells.join("\n")));
    let objects: String = cells.iter().map(|cell| format!("{{\"v\":{cell}}}\n")).collect();
    assert_eq!(recant(&format!("{line} --input jsonl --output csv"), &objects).rows(), csv.rows());
    assert_eq!(csv.stderr, "");
    csv.rows().join("\n")
}

/// The relation and the status of the second of two items to the first.
fn relation(flags: &str, items: [&str; 2]) -> String {
    let folder = Folder::new().with("search.toml", include_str!("../../../examples/config/search.toml"));
    let folder = folder.with("first.toml", "[search]\ntarget = { between = { min = 100 } }\nstop-after = 1");
    let input = items.map(|item| format!("{{\"v\":{item}}}\n")).concat();
    let run = folder.run(&format!("compare --value v --input jsonl --output jsonl {flags}"), &input);
    let row: serde_json::Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    ["relation", "status"].map(|name| row[name].as_str().unwrap()).join(" ")
}

#[test]
fn money_adds_up_to_the_cent() {
    assert_eq!(row_of("group --agg sum:v", &["19.99", "0.01", "1.10"]), "21.1");
    assert_eq!(row_of("group --agg sum:v,mean:v", &["0.10", "0.20", "-0.30"]), "0,0.0");
    assert_eq!(row_of("group --agg sum:v", &["12345678901234567.89", "0.01"]), "12345678901234567.9");
    assert_eq!(recant("group --agg sum:v --decimal-comma", "k;v\na;0,1\na;1.000,2\n").rows(), ["1000.3"]);
}

#[test]
fn a_sum_is_exact_up_to_38_digits_and_rounded_once_beyond() {
    assert_eq!(row_of("group --agg sum:v", &["1e30", "1e-7"]), "1000000000000000000000000000000.0000001");
    assert_eq!(row_of("group --agg sum:v", &["1e30", "1e-8"]), "1000000000000000019884624838656");
    assert_eq!(row_of("group --agg sum:v", &["1e300", "1e-300", "2e-300", "-1e300"]), "3e-300");
}

#[test]
fn other_figures_are_computed_on_the_decimals() {
    assert_eq!(row_of("group --agg mean:v,median:v,mad:v", &["0.1", "0.2"]), "0.15,0.15,0.05");
    assert_eq!(row_of("group --agg var:v,stddev:v", &["1000000.1", "1000000.2", "1000000.3"]), "0.01,0.1");
    let neighbours = ["123456789012345.68", "123456789012345.67"];
    assert_eq!(row_of("group --agg max:v,min:v", &neighbours), neighbours.join(","));
}

#[test]
fn a_retraction_finds_its_decimal_however_it_is_spelled() {
    assert_eq!(recant("group --agg sum:v --diff d", "v,d\n1.10,1\n0.2,1\n11e-1,-1\n").rows(), ["0.2"]);
}

#[test]
fn equal_sums_of_decimals_compare_as_stable() {
    assert_eq!(relation("", ["[0.1,0.2]", "[0.3]"]), "stable observed");
    assert_eq!(relation("--mode euclidean --threshold 0.5", ["[0.1,0.7]", "[0.4,1.1]"]), "stable observed");
}

#[test]
fn a_fraction_is_a_bad_row_for_hdr() {
    recant("group --agg hdr-p99:v", "v\n0.12\n0.25\n0.31\n").fails(1, &["0.12", "HDR"]);
    assert_eq!(row_of("group --agg hdr-p99:v", &["12.0"]), "12");
}

#[test]
fn an_outlier_among_equal_values_is_found() {
    let row = row_of("outliers --value v", &["5", "5", "5", "5", "9000"]);
    assert!(row.starts_with("9000,1,3.989"), "{row}");
    assert_eq!(row_of("outliers --value v", &["5", "5", "5"]), "");
}

#[test]
fn a_search_that_is_cut_short_is_unknown_unless_it_was_told_to_stop() {
    let items = ["[200]", "[100,1,1,1,1,1,1,900]"];
    assert_eq!(relation("--config search.toml", items), "unknown unknown");
    assert_eq!(relation("--config first.toml", items), "decreasing observed");
}

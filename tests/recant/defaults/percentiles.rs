//! Percentiles and distinct counts.

use crate::command::{Folder, recant};

fn column(values: impl IntoIterator<Item = u32>) -> String {
    values.into_iter().fold("v\n".into(), |text, value| format!("{text}{value}\n"))
}

fn numbers(line: &str, input: &str) -> Vec<f64> {
    recant(line, input).rows()[0].split(',').map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn a_percentile_is_one_of_the_values() {
    assert_eq!(recant("group --agg p99:v", &column([100; 3])).rows(), ["100"]);
    assert_eq!(recant("window --time v --size 500 --agg p50:v,p99:v", &column([100; 3])).rows(), ["0,500,100,100"]);
}

#[test]
fn a_high_percentile_names_the_slowest_row() {
    let input = column([12, 15, 900]);
    assert_eq!(recant("group --agg p99:v,exact-p99:v,hdr-p99:v", &input).rows(), ["900,900,900"]);
    let [estimate, exact] = numbers("group --agg p99:v,exact-p99:v --accuracy 0.01", &input)[..] else { panic!() };
    assert!(estimate != 900.0 && (estimate - 900.0).abs() <= 9.0 && exact == 900.0, "{estimate} and {exact}");
}

#[test]
fn a_distinct_count_is_exact_unless_an_accuracy_is_given() {
    let input = column(1..=300);
    assert_eq!(recant("group --agg distinct:v", &input).rows(), ["300"]);
    assert_eq!(recant("group --agg distinct:v,exact-distinct:v --accuracy 0.01", &input).rows(), ["301,300"]);
}

#[test]
fn a_ddsketch_has_an_accuracy_of_a_hundredth_unless_another_is_given() {
    let sketch = |flag| recant(&format!("group --agg ddsketch:v {flag}"), &column([12, 15, 900])).rows().concat();
    assert_eq!(sketch(""), sketch("--accuracy 0.01"));
    assert_ne!(sketch(""), sketch("--accuracy 0.1"));
}

#[test]
fn no_rows_are_one_group_only_without_keys() {
    for workers in [1, 3] {
        let job = format!("group --agg count,sum:v -w {workers}");
        assert_eq!(recant(&job, "v\n").rows(), ["0,"]);
        assert_eq!(recant(&format!("{job} --emit changes"), "v\n").rows(), ["0,1,0,"]);
        assert_eq!(recant(&format!("{job} --diff d --batch 1"), "d,v\n1,5\n-1,5\n").rows(), ["0,"]);
        assert_eq!(recant(&format!("{job} --key v"), "v\n").rows(), [""; 0]);
    }
    assert_eq!(recant("group --agg count:v,distinct:v,p99:v,min:v,top1:v", "v\n").rows(), ["0,0,,,[]"]);
}

#[test]
fn the_row_of_no_rows_comes_and_goes_in_a_change_log() {
    let run = recant("group --agg count,sum:v --epoch e --diff d --emit changes", "e,d,v\n1,1,5\n2,-1,5\n3,1,7\n");
    assert_eq!(run.rows(), ["1,1,1,5", "2,-1,1,5", "2,1,0,", "3,-1,0,", "3,1,1,7"]);
}

#[test]
fn a_state_knows_whether_the_row_of_no_rows_stands() {
    let inputs = ["d,v\n1,5\n", "d,v\n-1,5\n", "d,v\n", "d,v\n1,7\n"];
    let runs = |emit| {
        let (folder, job) = (Folder::new(), format!("group --agg count,sum:v --diff d --state s --emit {emit}"));
        inputs.map(|input| folder.run(&job, input).rows().join(" "))
    };
    assert_eq!(runs("result"), ["1,5", "0,", "0,", "1,7"]);
    assert_eq!(runs("changes"), ["0,1,1,5", "1,-1,1,5 1,1,0,", "", "2,-1,0, 2,1,1,7"]);
}

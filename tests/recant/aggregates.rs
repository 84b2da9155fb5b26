//! What the columns are called and what they hold.

use crate::command::{Folder, recant};

#[test]
fn every_aggregate_has_its_name_and_value() {
    let list = "count,count:v,sum:v,mean:v,min:v,max:v,var:v,stddev:v,median:v,exact-p50:v,exact-p99.9:v";
    let run = recant(&format!("group --key k --agg {list}"), "k,v\na,1\na,3\na,\nb,\nc,2\nc,4\nc,6\n");
    let header = "k,count,count_v,sum_v,mean_v,min_v,max_v,var_v,stddev_v,median_v,exact_p50_v,exact_p99.9_v";
    assert_eq!(run.stdout.lines().next(), Some(header));
    assert_eq!(
        run.rows(),
        ["a,3,2,4,2.0,1,3,2.0,1.4142135623730951,2,1,3", "b,1,0,,,,,,,,,", "c,3,3,12,4.0,2,6,4.0,2.0,4,4,6"]
    );
}

#[test]
fn a_percentile_is_within_the_accuracy() {
    let input: String = (0..=1000).fold("v\n".into(), |text, value| format!("{text}{value}\n"));
    for accuracy in [0.1, 0.01, 0.0001] {
        let run = recant(&format!("group --agg p29:v --accuracy {accuracy}"), &input);
        assert!((run.rows()[0].parse::<f64>().unwrap() / 290.0 - 1.0).abs() <= accuracy, "{}", run.stdout);
    }
    assert_eq!(recant("group --agg exact-p29:v,exact-p5.7:v", &input).rows(), ["290,57"]);
    // As floats, 0.07 and 0.55 of 100 are just above 7 and 55.
    let input: String = (1..=100).fold("v\n".into(), |text, value| format!("{text}{value}\n"));
    assert_eq!(recant("group --agg exact-p7:v,exact-p55:v", &input).rows(), ["7,55"]);
}

#[test]
fn sums_are_exact_past_64_bits_and_rounded_once() {
    let sum = |values: &str| recant("group --agg sum:v", &format!("v\n{}", values.replace(' ', "\n"))).rows().concat();
    assert_eq!(sum("9223372036854775807 9223372036854775807 3"), "18446744073709551617");
    assert_eq!(sum("1e30 0.1 -1e30"), "0.1");
    assert_eq!(sum("0.1 0.2 0.3"), "0.6");
    assert_eq!(sum("6e35 2e35").parse(), Ok(6e35 + 2e35));
}

#[test]
fn keys_are_text_and_null_is_a_group() {
    let run = recant("group --key a,b --agg count", "a,b\n007,x\n7,x\nNA,x\n,x\n7,\n7,x\n");
    assert_eq!(run.rows(), [",x,1", "7,,1", "7,x,2", "007,x,1", "NA,x,1"]);
}

#[test]
fn windows_are_aligned_by_floor_division_and_offset() {
    let run = recant("window --time t --size 7 --slide 3 --agg count", "t\n1\n6\n7\n");
    assert_eq!(run.rows(), ["-3,4,1", "0,7,2", "3,10,2", "6,13,2"]);
    assert_eq!(
        recant("window --time t --size 10 --offset -3 --agg count", "t\n-4\n-3\n").rows(),
        ["-13,-3,1", "-3,7,1"]
    );
    let gaps = recant("window --time t --size 2 --slide 10 --agg count", "t\n1\n5\n");
    assert_eq!(gaps.says(&["1 row fell between windows"]).rows(), ["0,2,1"]);
}

#[test]
fn times_print_as_the_input_had_them() {
    let run = recant("window --time t --size 1h --agg count --output jsonl", "t\n2024-05-01 10:30\n");
    let row = r#"{"window_start":"2024-05-01T10:00:00Z","window_end":"2024-05-01T11:00:00Z","count":1}"#;
    assert_eq!(run.stdout.trim(), row);
    assert_eq!(recant("window --time t --time-unit s --size 1m --agg count", "t\n61\n").rows(), ["60,120,1"]);
}

#[test]
fn a_plot_shows_the_final_result_in_every_mode() {
    for emit in ["result", "changes", "closed"] {
        let folder = Folder::new();
        let line =
            format!("window --time t --key k --size 5 --agg count --diff d --epoch e --emit {emit} --plot p.svg");
        folder.run(&line, "e,d,t,k\n0,1,1,kept<\n0,1,7,other\n0,1,1,gone\n1,-1,1,gone\n").rows();
        let svg = folder.read("p.svg");
        assert!(svg.contains("kept&lt;") && !svg.contains("gone"), "{emit}: {svg}");
    }
}

#[test]
fn items_are_counted_as_keys_are() {
    let list = "distinct:v,exact-distinct:v,entropy:v,top2:v,heavy2:v";
    let input = "d,v\n4,NA\n2,7\n1,007\n1,7.0\n1,\n";
    for flags in ["--diff d", "--diff d --append-only"] {
        let run = recant(&format!("group --agg {list} {flags} --output jsonl"), input);
        let row = r#"{"distinct_v":3,"exact_distinct_v":3,"entropy_v":1.4056390622295665,"top2_v":[["NA",4],["7",3]],"heavy2_v":[["NA",4,0],["7",3,0]]}"#;
        assert_eq!(run.stdout.trim(), row);
    }
    let ids =
        "{\"id\":1152921504606846976}\n{\"id\":1152921504606846977}\n{\"id\":\"x\"}\n{\"id\":1152921504606846977}\n";
    let run = recant("group --input jsonl --agg distinct:id,exact-distinct:id,top1:id", ids);
    assert_eq!(run.rows(), [r#"3,3,"[[""1152921504606846977"",2]]""#]);
}

#[test]
fn every_aggregate_forgets_a_retracted_row() {
    let list = "min:v,max:v,mad:v,entropy:v,p90:v,hdr-p90:v,tdigest-p90:v,distinct:v,exact-distinct:v,top2:v,heavy2:v,\
                ewma:v,ddsketch:v,hll:v,hdr:v,tdigest:v";
    for kind in ["--size 10 --slide 5", "--session 4", "--calendar day"] {
        let job = format!("window --time t {kind} --half-life 3 --accuracy 0.01 --agg {list}");
        let fresh = recant(&job, "t,v\n1,5\n2,5\n8,30\n9,2\n");
        let log = "d,t,v\n1,5,9000\n1,9,2\n2,1,5\n1,8,30\n1,2,5\n-1,5,9000\n-1,1,5\n";
        assert_eq!(recant(&format!("{job} --diff d --batch 2 -w 3"), log).rows(), fresh.rows(), "{kind}");
        assert!(!fresh.rows().is_empty());
    }
}

#[test]
fn the_decayed_mean_halves_a_weight_for_each_half_life() {
    assert_eq!(
        recant("window --time t --size 100 --half-life 10 --agg ewma:v", "t,v\n0,9\n10,3\n20,\n").rows(),
        ["0,100,5.0"]
    );
    recant("group --agg ewma:v", "v\n1\n").fails(2, &["--half-life"]);
}

#[test]
fn sessions_merge_and_split() {
    let run = recant(
        "window --time t --session 5 --agg count --diff d --epoch e --emit changes",
        "e,d,t\n0,1,0\n0,1,8\n1,1,4\n2,-1,4\n",
    );
    let merge = ["0,1,0,5,1", "0,1,8,13,1", "1,-1,0,5,1", "1,-1,8,13,1", "1,1,0,13,3"];
    assert_eq!(run.rows(), [&merge[..], &["2,-1,0,13,3", "2,1,0,5,1", "2,1,8,13,1"]].concat());
}

#[test]
fn a_calendar_day_follows_the_clocks() {
    let input = "t\n2025-10-25T22:30Z\n2025-10-26T22:30Z\n";
    let run = recant("window --time t --calendar day --timezone Europe/Berlin --agg count", input);
    assert_eq!(run.rows(), ["2025-10-26T00:00:00+02:00,2025-10-27T00:00:00+01:00,2"]);
    assert_eq!(recant("window --time t --time-unit s --calendar month --agg count", "t\n9\n").rows(), ["0,2678400,1"]);
}

#[test]
fn a_whole_mean_keeps_its_point_in_every_text_format() {
    let printed = |format: &str| {
        recant(&format!("group --key k --agg sum:v,mean:v --output {format}"), "k,v\na,-2\nb,1e300\nc,inf\n")
    };
    assert_eq!(printed("csv").rows(), ["a,-2,-2.0", "b,1e+300,1e+300", "c,inf,inf"]);
    assert_eq!(printed("jsonl").stdout.lines().next(), Some(r#"{"k":"a","sum_v":-2,"mean_v":-2.0}"#));
    assert!(printed("table").stdout.lines().any(|line| line.split_whitespace().eq(["a", "-2", "-2.0"])));
}

//! What a state makes of files that have grown, changed, been rotated or been copied.

use std::fs;

use crate::command::Folder;
use crate::formats::gzip;

const SUM: &str = "group --agg sum:v --state state";
const FLAGS: [&str; 2] = ["--snapshot", "--append"];

#[track_caller]
fn sum(folder: &Folder, rest: &str) -> String {
    folder.run(&format!("{SUM} {rest}"), "").rows().concat()
}

#[track_caller]
fn stops(folder: &Folder, rest: &str, file: &str) {
    folder.run(&format!("{SUM} {rest}"), "").says(&[file]).fails(1, &FLAGS);
}

#[test]
fn an_edited_file_stops_until_it_is_called_a_snapshot_or_new_rows() {
    for (flag, expected) in FLAGS.into_iter().zip(["26", "943"]) {
        let folder = Folder::new().with("a.csv", "v\n12\n5\n900\n");
        assert_eq!(sum(&folder, "a.csv"), "917");
        let folder = folder.with("a.csv", "v\n12\n5\n9\n");
        stops(&folder, "a.csv", "a.csv");
        // The same path with the same bytes is not read twice.
        for rest in [flag, flag, ""] {
            assert_eq!(sum(&folder, &format!("a.csv {rest}")), expected);
        }
    }
}

#[test]
fn a_newest_first_export_is_a_changed_file() {
    let folder = Folder::new().with("a.csv", "v\n2\n1\n");
    assert_eq!(sum(&folder, "a.csv"), "3");
    let folder = folder.with("a.csv", "v\n4\n2\n1\n");
    stops(&folder, "./a.csv", "a.csv");
    assert_eq!(sum(&folder, "a.csv --snapshot"), "7");
}

#[test]
fn a_file_that_returns_to_earlier_bytes_is_a_changed_file() {
    let mut folder = Folder::new();
    for value in ["1", "2"] {
        folder = folder.with("a.csv", format!("v\n{value}\n"));
        assert_eq!(sum(&folder, "a.csv --snapshot"), value);
    }
    let folder = folder.with("a.csv", "v\n1\n");
    stops(&folder, "a.csv", "a.csv");
    assert_eq!(sum(&folder, "a.csv --snapshot"), "1");
}

#[test]
fn another_path_with_the_same_rows_stops_and_nothing_of_its_run_is_taken() {
    let folder = Folder::new().with("mon.csv", "v\n5\n").with("tue.csv", "v\n5\n").with("wed.csv", "v\n100\n");
    assert_eq!(sum(&folder, "mon.csv --batch 1"), "5");
    stops(&folder, "wed.csv tue.csv --batch 1", "mon.csv");
    assert_eq!(sum(&folder, "mon.csv --batch 1"), "5");
    assert_eq!(sum(&folder, "tue.csv --append --batch 1"), "10");
    assert_eq!(sum(&folder, "mon.csv tue.csv wed.csv --batch 1"), "110");
}

#[test]
fn a_header_alone_is_the_start_of_no_other_file() {
    let folder = Folder::new().with("empty.csv", "v\n").with("a.csv", "v\n5\n");
    assert_eq!(sum(&folder, "empty.csv a.csv"), "5");
}

#[test]
fn upserts_are_read_in_full_whatever_their_files_look_like() {
    for names in [["1.csv", "2.csv", "3.csv"], ["1.csv"; 3]] {
        let mut folder = Folder::new();
        for (name, status) in names.into_iter().zip(["open", "closed", "open"]) {
            folder = folder.with(name, format!("id,status\n1,{status}\n"));
            let run = folder.run(&format!("group {name} --upsert id --key status --agg count --state state"), "");
            assert_eq!(run.rows(), [format!("{status},1")]);
        }
    }
}

#[test]
fn a_change_that_repeats_an_earlier_file_needs_append() {
    let (insert, retract) = ("v,d\n7,1\n", "v,d\n7,-1\n");
    let folder = Folder::new().with("1.csv", insert).with("2.csv", retract).with("3.csv", insert);
    assert_eq!(sum(&folder, "1.csv --diff d"), "7");
    sum(&folder, "2.csv --diff d");
    stops(&folder, "3.csv --diff d", "3.csv");
    assert_eq!(sum(&folder, "3.csv --diff d --append"), "7");
}

#[test]
fn a_half_written_row_is_corrected() {
    let mut folder = Folder::new();
    let steps =
        [("100\n12", "112,12"), ("100\n123", "223,100"), ("100\n1234\n5", "1339,5"), ("100\n1234\n5\n", "1339,5")];
    for (rows, expected) in steps {
        folder = folder.with("a.csv", format!("ms\n{rows}"));
        assert_eq!(folder.run("group a.csv --agg sum:ms,min:ms --state state", "").rows(), [expected]);
    }
}

#[test]
fn a_half_written_row_keeps_its_number() {
    let line = "compare a.csv --value v";
    let folder = Folder::new().with("a.csv", "v\n50\n12");
    folder.run(&format!("{line} --state state"), "").rows();
    let folder = folder.with("a.csv", "v\n50\n123\n7\n");
    assert_eq!(folder.run(&format!("{line} --state state"), "").rows(), folder.run(line, "").rows());
}

#[test]
fn a_half_written_upsert_is_replaced_unless_its_key_was_cut() {
    let line = "group a.csv --upsert id --agg count,sum:v --state";
    let folder = Folder::new().with("a.csv", "id,v\n1,12");
    folder.run(&format!("{line} whole"), "").rows();
    let folder = folder.with("a.csv", "id,v\n1,123\n");
    assert_eq!(folder.run(&format!("{line} whole"), "").rows(), ["1,123"]);

    let folder = folder.with("a.csv", "v,id\n5,1\n6,1");
    folder.run(&format!("{line} cut"), "").rows();
    let folder = folder.with("a.csv", "v,id\n5,1\n6,12\n");
    folder.run(&format!("{line} cut"), "").fails(1, &["a.csv:3", "half written", "--snapshot"]);
    assert_eq!(folder.run(&format!("{line} cut --snapshot"), "").rows(), ["2,11"]);
}

#[test]
fn a_rotated_log_gives_only_what_is_new() {
    for files in ["app.log.1.gz app.log", "app.log app.log.1.gz"] {
        let folder = Folder::new().with("app.log", "v\n1\n");
        assert_eq!(sum(&folder, "app.log"), "1");
        let folder = folder.with("app.log.1.gz", gzip("v\n1\n20\n")).with("app.log", "v\n300\n");
        assert_eq!(sum(&folder, files), "321");

        fs::rename(folder.path("app.log.1.gz"), folder.path("app.log.2.gz")).unwrap();
        let folder = folder.with("app.log.1.gz", gzip("v\n300\n")).with("app.log", "v\n4000\n");
        assert_eq!(sum(&folder, &format!("{files} app.log.2.gz")), "4321");
    }
}

#[test]
fn a_rotation_with_no_new_row_is_remembered() {
    let folder = Folder::new().with("app.log", "v\n1\n").with("app.log-20260105", "v\n1\n");
    sum(&folder, "app.log");
    assert_eq!(sum(&folder, "app.log-20260105"), "1");
    assert_eq!(sum(&folder.with("app.log", "v\n20\n"), "app.log"), "21");
}

#[test]
fn an_edited_lookup_table_is_a_snapshot_of_one_side() {
    let line = "join sales.csv shops.csv --on shop --state state";
    let folder = Folder::new().with("sales.csv", "shop,n\na,1\n").with("shops.csv", "shop,city\na,Oslo\n");
    assert_eq!(folder.run(line, "").rows(), ["a,1,Oslo"]);
    let folder = folder.with("sales.csv", "shop,n\na,1\na,2\n").with("shops.csv", "shop,city\na,Bergen\n");
    folder.run(line, "").says(&["shops.csv"]).fails(1, &FLAGS);
    let changes = folder.run(&format!("{line} --snapshot=right --emit changes"), "");
    assert_eq!(changes.rows(), ["1,-1,a,1,Oslo", "1,1,a,1,Bergen", "1,1,a,2,Bergen"]);

    let folder = folder.with("shops.csv", "shop,city\n");
    let changes = folder.run(&format!("{line} --snapshot=right --emit changes"), "");
    assert_eq!(changes.rows(), ["2,-1,a,1,Bergen", "2,-1,a,2,Bergen"]);
}

#[test]
fn the_flags_need_a_state_and_exclude_each_other() {
    let folder = Folder::new();
    for flag in FLAGS {
        folder.run(&format!("group --agg count {flag}"), "v\n").fails(2, &[flag, "--state"]);
        folder.run(&format!("{SUM} {flag}=right"), "v\n").fails(2, &["one input"]);
    }
    folder.run(&format!("{SUM} --snapshot --append"), "v\n").fails(2, &FLAGS);
}

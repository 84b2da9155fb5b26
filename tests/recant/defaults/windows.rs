//! Where windows start, and which changes reach them.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::command::{Folder, recant};

const SUMS: &str = "window --time t --agg count,sum:v --epoch e";

#[test]
fn an_update_replaces_its_row_in_an_open_window() {
    for guard in ["", "--max-jump none"] {
        let job = format!("{SUMS} --upsert id --size 60 --lateness 10 {guard}");
        let run = recant(&job, "e,id,t,v\n0,a,10,50\n1,b,50,2\n2,a,55,55\n");
        assert_eq!(run.says(&["0 late rows"]).rows(), ["0,60,2,57"]);
    }
}

#[test]
fn a_change_goes_to_its_open_windows_and_is_reported_once_if_one_has_closed() {
    let input = "e,d,t,v\n0,1,3,1\n0,1,7,2\n1,1,12,4\n2,1,11,8\n2,1,8,16\n2,-1,7,2\n2,-1,3,1\n";
    for flags in ["", "--trust-diffs", "--state s", "--state s --trust-diffs", "-w 3 --emit closed"] {
        let folder = Folder::new();
        let run = folder.run(&format!("{SUMS} --diff d --size 10 --slide 5 --lateness 0 --rejects r {flags}"), input);
        assert_eq!(run.says(&["3 late rows"]).rows(), ["-5,5,1,1", "0,10,2,3", "5,15,3,28", "10,20,2,12"], "{flags}");
        assert_eq!(folder.read("r").matches(r#""reason":"late""#).count(), 3);
    }
}

#[test]
fn a_retraction_is_checked_until_its_last_window_closes() {
    let job = format!("{SUMS} --diff d --size 10 --slide 5 --lateness 0");
    recant(&job, "e,d,t,v\n0,1,7,2\n1,1,12,4\n2,-1,7,3\n").fails(1, &[":4:", "matches no live row"]);
}

#[test]
fn an_update_that_moves_a_row_into_a_closed_window_takes_it_out_of_the_open_one() {
    let run = recant(&format!("{SUMS} --upsert id --size 10 --lateness 0"), "e,id,t,v\n0,a,21,1\n1,b,22,2\n2,a,5,4\n");
    assert_eq!(run.says(&["1 late row"]).rows(), ["20,30,1,2"]);
}

#[test]
fn an_update_is_late_once_though_both_of_its_rows_are() {
    let (folder, input) = (Folder::new(), "e,id,t,v\n0,a,7,1\n1,b,12,2\n2,a,8,4\n3,a,8,4\n4,a,13,8\n");
    let run = folder.run(&format!("{SUMS} --upsert id --size 10 --slide 5 --lateness 0 --rejects r"), input);
    assert_eq!(run.says(&["2 late rows"]).rows(), ["0,10,1,1", "5,15,2,10", "10,20,2,10"]);
    let rejects = folder.read("r");
    assert!(
        rejects.contains(r#""line":4,"reason":"late","#) && rejects.contains(r#""line":6,"reason":"late: the row"#)
    );
}

#[test]
fn a_row_between_windows_is_never_late() {
    for flags in ["", "--diff d", "--diff d --trust-diffs", "--upsert v"] {
        let job = format!("{SUMS} --size 2 --slide 10 --lateness 0 {flags}");
        let run = recant(&job, "e,d,t,v\n0,1,20,1\n1,1,24,2\n2,1,25,3\n2,1,5,4\n");
        assert_eq!(run.says(&["0 late rows", "3 rows fell between"]).rows(), ["20,22,1,1"], "{flags}");
    }
}

#[test]
fn a_session_takes_no_row_below_the_watermark() {
    let run = recant(&format!("{SUMS} --session 10 --lateness 0"), "e,t,v\n0,1,1\n1,8,2\n2,5,4\n");
    assert_eq!(run.says(&["1 late row"]).rows(), ["1,18,2,3"]);
}

/// Each epoch's rows as upserts and as diffs, and what windows of 12 that slide by 4 hold with a lateness of 1.
fn corrections(seed: u64) -> ([Vec<String>; 2], Vec<String>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut table, mut windows, mut latest) = (BTreeMap::new(), BTreeMap::<i64, Vec<i64>>::new(), i64::MIN / 2);
    let [mut upserts, mut diffs] = [Vec::new(), Vec::new()];
    for epoch in 0..6 {
        let (level, mut as_upserts, mut as_diffs) = (latest - 1, String::new(), String::new());
        for id in [0, 3, 6].map(|first| first + random.random_range(0..3)) {
            // No two values are equal, so that no retraction cancels an insert of its own epoch.
            let (time, value) = (epoch * 4 + random.random_range(-12..4), epoch * 10 + id);
            latest = latest.max(time);
            as_upserts += &format!("{epoch},{id},1,{time},{value}\n");
            as_diffs += &format!("{epoch},{id},1,{time},{value}\n");
            as_diffs.extend(
                table.insert(id, (time, value)).map(|(time, value)| format!("{epoch},{id},-1,{time},{value}\n")),
            );
        }
        for start in (-24..28).step_by(4).filter(|start| start + 12 > level) {
            let rows = table.values().filter(|(time, _)| (start..start + 12).contains(time));
            windows.insert(start, rows.map(|&(_, value)| value).collect());
        }
        upserts.push(as_upserts);
        diffs.push(as_diffs);
    }
    let row = |(start, values): (i64, Vec<i64>)| {
        Some(format!("{start},{},{},{},{}", start + 12, values.len(), values.iter().sum::<i64>(), values.iter().max()?))
    };
    ([upserts, diffs], windows.into_iter().filter_map(row).collect())
}

#[test]
fn each_window_is_a_fresh_run_on_what_came_before_it_closed_however_often_the_job_stops() {
    for seed in 0..2 {
        let ([upserts, diffs], expected) = corrections(seed);
        for (flags, epochs) in [("--upsert id", &upserts), ("--diff d", &diffs), ("--diff d --trust-diffs", &diffs)] {
            let job = format!("{SUMS} --agg max:v --size 12 --slide 4 --lateness 1 --max-jump none {flags}");
            let (folder, input) = (Folder::new(), |rows: &str| format!("e,id,d,t,v\n{rows}"));
            assert_eq!(folder.run(&format!("{job} -w 3"), &input(&epochs.concat())).rows(), expected, "{flags}");
            let runs: Vec<_> =
                epochs.iter().map(|rows| folder.run(&format!("{job} --state s"), &input(rows))).collect();
            assert_eq!(runs[5].rows(), expected, "{flags}, with a state");
        }
    }
}

#[test]
fn one_row_from_the_next_century_makes_no_other_late() {
    let time = |row| if row == 9_998 { 4_860_000_000 } else { 1_700_000_000 + row };
    let input = (0..50_000_i64).fold("t\n".to_owned(), |text, row| text + &format!("{}\n", time(row)));
    let job = "window --time t --time-unit s --size 1m --lateness 2m --agg count";
    let run = recant(job, &input);
    let counts = run.says(&["0 late rows"]).rows().into_iter().map(|row| row.rsplit(',').next().unwrap());
    assert_eq!(counts.map(|count| count.parse::<u32>().unwrap()).sum::<u32>(), 50_000);
    recant(&format!("{job} --max-jump none"), &input).says(&["40000 late rows"]);
}

#[test]
fn the_guard_allows_ten_times_the_larger_of_the_lateness_and_the_window() {
    let kinds = [("--size 10 --lateness 2", 100), ("--size 2 --lateness 10", 100), ("--session 7 --lateness 0", 70)];
    for (flags, jump) in kinds.into_iter().chain([("--calendar day --lateness 0", 864_000)]) {
        for (leap, late) in [(jump, "1 late row"), (jump + 1, "0 late rows")] {
            let input = format!("t\n1700000000\n1700000000\n{}\n1700000000\n", 1_700_000_000 + leap);
            recant(&format!("window --time t --time-unit s --agg count --batch 1 {flags}"), &input).says(&[late]);
        }
    }
}

fn bounds(flags: &str, time: &str) -> String {
    let run = recant(&format!("window --time t --agg count {flags}"), &format!("t\n{time}\n"));
    run.rows()[0].trim_end_matches(",1").to_owned()
}

#[test]
fn a_day_or_a_week_is_the_calendar_s() {
    let new_york = |size| bounds(&format!("--size {size} --timezone America/New_York"), "2025-03-09T20:00");
    assert_eq!(new_york("1d"), "2025-03-09T00:00:00-05:00,2025-03-10T00:00:00-04:00");
    assert_eq!(new_york("1w"), "2025-03-03T00:00:00-05:00,2025-03-10T00:00:00-04:00");
    assert_eq!(new_york("7d"), new_york("1w"));
    assert_eq!(new_york("24h"), "2025-03-09T00:00:00-05:00,2025-03-10T01:00:00-04:00");
    assert_eq!(new_york("1d --slide 1d"), new_york("24h"));
    assert_eq!(new_york("1d --offset 0"), "2025-03-09T20:00:00-04:00,2025-03-10T20:00:00-04:00");
}

#[test]
fn other_sizes_are_shifted_by_the_standard_offset() {
    let kolkata = |flags| bounds(&format!("--size 1h --timezone Asia/Kolkata {flags}"), "2025-01-15T10:40");
    assert_eq!(kolkata(""), "2025-01-15T10:00:00+05:30,2025-01-15T11:00:00+05:30");
    assert_eq!(kolkata("--offset 0"), "2025-01-15T10:30:00+05:30,2025-01-15T11:30:00+05:30");
    for (zone, month, offset) in [("Australia/Sydney", "07", "+10:00"), ("Europe/Dublin", "01", "+00:00")] {
        let found = bounds(&format!("--size 6h --timezone {zone}"), &format!("2025-{month}-15T10:40"));
        assert_eq!(found, format!("2025-{month}-15T06:00:00{offset},2025-{month}-15T12:00:00{offset}"));
    }
}

#[test]
fn whole_weeks_start_on_monday_unless_an_offset_is_given() {
    let start = |flags| bounds(flags, "2025-01-15T10:40")[..10].to_owned();
    assert_eq!(["--size 1w", "--size 168h", "--size 3d --slide 1w"].map(start), ["2025-01-13"; 3]);
    assert_eq!(["--size 2w", "--size 2w --slide 1w"].map(start), ["2025-01-06"; 2]);
    assert_eq!(start("--size 1w --offset 0"), "2025-01-09");
}

#[test]
fn a_refused_row_with_a_huge_diff_blocks_no_later_retraction() {
    for huge in [i64::MIN, i64::MIN + 1] {
        let (folder, job) = (Folder::new(), "group --agg sum:v --diff d --on-error skip");
        let (first, second) = (format!("d,v\n{huge},9\n1,5\n1,7\n"), "-1,5\n");
        assert_eq!(folder.run(job, &format!("{first}{second}")).says(&["1 bad row"]).rows(), ["7"]);
        assert_eq!(folder.run(&format!("{job} --state s"), &first).rows(), ["12"]);
        assert_eq!(folder.run(&format!("{job} --state s"), &format!("d,v\n{second}")).rows(), ["7"]);
        assert_eq!(folder.run(&format!("{job} --append-only"), &format!("{first}{second}")).rows(), ["12"]);
    }
}

#[test]
fn a_huge_diff_counts_only_while_one_of_its_windows_is_open() {
    let job = format!("{SUMS} --diff d --trust-diffs --size 10 --slide 5 --lateness 0");
    let input = |time| format!("e,d,t,v\n0,1,12,1\n1,2,12,2\n2,{},{time},1\n3,-1,12,2\n", i64::MIN + 1);
    assert_eq!(recant(&job, &input(3)).says(&["1 late row"]).rows(), ["5,15,2,3", "10,20,2,3"]);
    recant(&job, &input(7)).fails(1, &[":5:", "past 2^63"]);
}

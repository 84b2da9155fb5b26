//! Times as people write them.

use std::process::Command;

use crate::command::{Folder, RECANT, Run, recant};

const DAILY: &str = "window --time t --agg count --size 1d";

#[test]
fn a_time_in_the_repeated_hour_is_bad_where_its_two_readings_differ() {
    let (line, night) = ("window --time t --agg count --timezone Europe/Vienna", "t\n2025-10-26 02:30\n");
    for windows in ["--size 1h", "--session 5m", "--size 1h --time-format %Y-%m-%d%t%H:%M"] {
        recant(&format!("{line} {windows}"), night).fails(1, &[":2:", "offsets", "--timezone"]);
    }
    let with_offsets = "t\n2025-10-26 02:30+02:00\n2025-10-26 02:30+01:00\n";
    assert_eq!(recant(&format!("{line} --size 1h"), with_offsets).rows().len(), 2);
    recant("compare --order t --value v --timezone Europe/Vienna", "t,v\n26.10.2025 02:30,1\n").fails(1, &["offsets"]);
}

#[test]
fn only_the_zone_names_of_rfc_2822_are_read() {
    let run =
        |zone| recant("window --time t --agg count --size 1h", &format!("t\n\"Fri, 25 Jun 2021 14:30:00 {zone}\""));
    for zone in ["JST", "CEST (summer)", "A"] {
        run(zone).fails(1, &[":2:", "RFC 2822", "offset"]);
    }
    for (zone, start) in [("EDT", "T18"), ("+0900 (JST)", "T05"), ("UTC", "T14")] {
        assert!(run(zone).rows()[0].starts_with(&format!("2021-06-25{start}")), "{zone}");
    }
}

#[test]
fn one_file_has_one_order_of_day_and_month() {
    let dates = format!("t\n{}01/13/2024\n", "13/01/2024\n".repeat(2000));
    recant(&format!("{DAILY} --on-error skip"), &dates).fails(1, &[":2002:", "13/01/2024", "--time-format"]);
    let folder = Folder::new().with("eu.csv", "t\n13/01/2024\n").with("us.csv", "t\n01/13/2024\n");
    assert_eq!(
        folder.run(&format!("{DAILY} eu.csv us.csv"), "").rows(),
        ["2024-01-13T00:00:00Z,2024-01-14T00:00:00Z,2"]
    );
}

#[test]
fn times_may_count_days() {
    assert_eq!(recant(&format!("{DAILY} --time-unit d"), "t\n20500\n20500.5\n").rows(), ["20500,20501,2"]);
    let line = format!("{DAILY} --time-unit d --timezone America/New_York");
    assert_eq!(recant(&line, "t\n2026-02-16 23:00\n2026-02-17T01:00Z\n").rows(), ["2026-02-16,2026-02-17,2"]);
}

#[test]
fn a_format_may_stop_at_the_month_or_the_year() {
    for (format, time, start) in [("%Y%m", "202106", "2021-06-01T"), ("%Y", "2021", "2021-01-01T")] {
        assert!(recant(&format!("{DAILY} --time-format {format}"), &format!("t\n{time}")).rows()[0].starts_with(start));
    }
}

#[test]
fn the_last_day_of_the_calendar_is_a_time() {
    let run = recant("window --time t --agg count --size 1h", "t\n9999-12-31 12:30\n");
    assert_eq!(run.rows(), ["9999-12-31T12:00:00Z,9999-12-31T13:00:00Z,1"]);
}

#[test]
fn utc_needs_no_zone_database() {
    let folder = Folder::new().with("a.csv", "t\n2024-01-13\n");
    let mut command = Command::new(RECANT);
    command
        .args(DAILY.split(' '))
        .arg(folder.path("a.csv"))
        .args(["--timezone", "Etc/UTC"])
        .env("TZDIR", folder.path(""));
    assert_eq!(Run::from(command.output().unwrap()).rows(), ["2024-01-13T00:00:00Z,2024-01-14T00:00:00Z,1"]);
}

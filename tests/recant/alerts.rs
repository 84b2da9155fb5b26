//! `outliers` with a baseline or a season.

use std::collections::BTreeSet;
use std::fs;

use crate::command::{Folder, recant};
use crate::real_data::load;

const JOB: &str = "outliers --value v --time t";

#[test]
fn the_days_of_a_spreadsheet_are_not_taken_for_milliseconds() {
    let pattern = "compare --value v --order t --pattern increasing --within 3d";
    for job in [&format!("{JOB} --baseline 10d"), &format!("{JOB} --season 1d"), pattern] {
        recant(job, "t,v\n46023,1\n46024,2\n").fails(1, &["46023", "a count of days"]);
    }
}

#[test]
fn a_correction_restates_only_the_alerts_that_follow_it_within_the_baseline() {
    let value = |t: i64| if t % 20 == 19 { 90 } else { 10 + t % 3 };
    let rows = String::from_iter((0..100).map(|t| format!("0,1,{t},{}\n", value(t))));
    let input = format!("e,diff,t,v\n{rows}1,-1,55,11\n");
    let run = recant(&format!("{JOB} --baseline 8 --epoch e --diff diff --emit changes"), &input);
    let starts =
        Vec::from_iter(run.says(&["5 rows are not scored"]).rows().iter().map(|row| row.split(",90,").next().unwrap()));
    assert_eq!(starts, ["0,1,19", "0,1,39", "0,1,59", "0,1,79", "0,1,99", "1,-1,59", "1,1,59"]);
}

#[test]
fn a_season_keeps_to_the_local_clock_and_a_chart_changes_no_row() {
    let noon = |day: u32| format!("2026-03-{day}T12:00,{}\n2026-03-{day}T13:00,{}\n", 100 + day % 2, 7 + day % 2);
    let input = format!("t,v\n{}2026-03-31T12:00,7\n", String::from_iter((20..31).map(noon)));
    let (folder, job) = (Folder::new(), format!("{JOB} --season 1d --timezone Europe/Oslo"));
    let run = folder.run(&job, &input);
    assert!(matches!(run.rows()[..], [row] if row.starts_with("2026-03-31T12:00:00+02:00,7,") && row.ends_with(",11")));
    assert_eq!(folder.run(&format!("{job} --plot chart.svg"), &input).stdout, run.stdout);
    assert!(folder.read("chart.svg").contains("<polygon") && folder.read("chart.svg").matches("<circle").count() == 1);
    folder.run(&format!("{job} --baseline 4d"), &input).fails(2, &["5 seasons"]);
}

/// How many of the labelled stretches have an alert, and on how many days there is one outside all of them.
fn tally(folder: &Folder, job: &str, labelled: &[[String; 2]]) -> [usize; 2] {
    let run = folder.run(job, "");
    let alerts = Vec::from_iter(run.rows().iter().map(|row| row[..19].to_owned()));
    let holds = |[from, to]: &[String; 2], alert: &String| from <= alert && alert <= to;
    let others = alerts.iter().filter(|alert| !labelled.iter().any(|own| holds(own, alert)));
    let found = labelled.iter().filter(|own| alerts.iter().any(|alert| holds(own, alert)));
    [found.count(), BTreeSet::from_iter(others.map(|alert| &alert[..10])).len()]
}

#[test]
#[ignore = "needs the public data sets"]
fn the_manual_has_what_is_found_of_the_labelled_anomalies() {
    let (manual, (_, windows)) =
        (fs::read_to_string("docs/reference/drift.md").unwrap(), load("metrics/anomaly_windows.csv"));
    let time = |text: &String| text.trim_matches('"')[..19].replace(' ', "T");
    let numenta = BTreeSet::from_iter(windows.iter().map(|row| format!("metrics/{}", row[0])));
    let microsoft = ["api_requests", "data_ingress", "dependency_latency", "mongodb_queries"];
    let lines = numenta.into_iter().chain(microsoft.map(|name| format!("cloud_metrics/{name}.csv"))).map(|path| {
        let ((folder, rows), file) = (load(&path), path.split('/').nth(1).unwrap());
        let runs =
            rows.chunk_by(|a, b| a.get(2) == b.get(2)).filter(|run| run[0].get(2).is_some_and(|it| it.trim() == "1"));
        let runs = runs.map(|run| [&run[0][0], &run[run.len() - 1][0]]);
        let listed = windows.iter().filter(|row| row[0] == file).map(|row| [&row[1], &row[2]]);
        let labelled = Vec::from_iter(listed.chain(runs).map(|ends| ends.map(time)));
        let [[found, days], [found_by_all, days_by_all]] = ["--season 1d --baseline 14d --threshold 8", ""]
            .map(|flags| tally(&folder, &format!("outliers {file} --value value --time timestamp {flags}"), &labelled));
        let all_days = BTreeSet::from_iter(rows.iter().map(|row| time(&row[0])[..10].to_owned())).len();
        let name = file.trim_end_matches(".csv");
        format!("| `{name}` | {all_days} | {} | {found} | {days} | {found_by_all} | {days_by_all} |\n", labelled.len())
    });
    let table = String::from_iter(lines);
    assert!(manual.contains(&table), "{table}");
}

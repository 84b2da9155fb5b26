//! Four-week totals of weekly case counts, where each release of the counts is a logical time.

use recant::experiment::{Experiment, Setting};
use recant::jiff::civil::{Date, date};
use recant::prelude::*;

use crate::{Result, Sweep};

const HEADER: &str = "epoch,diff,week,region,age_group,week_start,cases";
/// Days count from a Monday, so that windows start on one.
const MONDAY: Date = date(1970, 1, 5);

/// ((region, age group), (day, cases))
type Row = ((String, String), (i64, i64));

pub fn sweeps(csv: &str) -> Result<Vec<Sweep>> {
    let log = parse(csv)?;
    let first_release = log.iter().take_while(|change| change.time == log[0].time).count();
    let spec = Sliding::new(28, 7)?;
    let totals = Experiment::<Row, _>::new("four-week totals", move |rows, watermark| {
        rows.window_with(spec, Sum, watermark).results
    });
    let totals = totals.history(first_release).lateness(0, |&(_, (day, _))| day);
    let measurements = totals.sweep(Setting::Lateness, [7, 28, 364, 3640], &log)?;
    Ok(vec![Sweep { name: "influenza", setting: Setting::Lateness, measurements }])
}

fn parse(csv: &str) -> Result<Vec<Change<Row>>> {
    let mut lines = csv.lines();
    if lines.next() != Some(HEADER) {
        return Err(format!("the header must be {HEADER}").into());
    }
    lines.zip(2..).map(|(line, number)| change(line).map_err(|why| format!("line {number}: {why}").into())).collect()
}

fn change(line: &str) -> Result<Change<Row>> {
    let [epoch, diff, _, region, age_group, week_start, cases] = line.split(',').collect::<Vec<_>>()[..] else {
        return Err("there must be 7 fields".into());
    };
    let day = week_start.parse::<Date>()?.duration_since(MONDAY).as_hours() / 24;
    let payload = ((region.to_owned(), age_group.to_owned()), (day, cases.parse()?));
    Ok(Change { payload, time: epoch.parse()?, diff: diff.parse()? })
}

#[test]
fn a_revision_counts_only_within_the_lateness() {
    let releases = "0,1,2024-W01,A,all,2024-01-01,5\n0,1,2024-W10,A,all,2024-03-04,9\n\
                    1,-1,2024-W01,A,all,2024-01-01,5\n1,1,2024-W01,A,all,2024-01-01,6";
    let sweeps = sweeps(&format!("{HEADER}\n{releases}")).unwrap();
    let counts: Vec<_> = sweeps[0].measurements.iter().map(|run| (run.changes_late(), run.changes_out())).collect();
    assert_eq!(counts, [(2, 0), (2, 0), (0, 8), (0, 8)]);
    assert_eq!(parse(&format!("{HEADER}\n0,1")).unwrap_err().to_string(), "line 2: there must be 7 fields");
}

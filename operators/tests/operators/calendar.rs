//! Calendar windows against a clock that is read every quarter of an hour.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::RngExt;
use recant_operators::Windows;
use recant_operators::jiff::civil::Date;
use recant_operators::jiff::{Timestamp, tz::TimeZone};
use recant_operators::prelude::*;

use crate::generate::{history, pick, seeds};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts};
use crate::model::time::{Row, watermark};
use crate::windows::Output;

const MINUTE: i64 = 60_000;
const DAY: i64 = 1440 * MINUTE;

fn zone(name: &str) -> TimeZone {
    TimeZone::get(name).unwrap()
}

fn millis(text: &str) -> i64 {
    text.parse::<Timestamp>().unwrap().as_millisecond()
}

fn dataflow(calendar: Calendar, lateness: i64) -> Dataflow<Row, Output> {
    Dataflow::new(move |rows: Rows<Row>| {
        let times = Windows::from(calendar.clone()).times();
        let watermark = rows.watermark(Lateness::new(lateness).unwrap().within(times));
        let out = rows.window_with(calendar.clone(), (Count, Sum), &watermark);
        let results = out.results.map(Output::Result);
        results.concat(out.closed.map(Output::Closed)).concat(out.rejected.map(Output::Rejected))
    })
}

/// The times at which the clock first shows a period later than any before.
fn boundaries(zone: &TimeZone, period: fn(Date) -> (i16, i16), from: i64, to: i64) -> Vec<i64> {
    let shown = |time| period(zone.to_datetime(Timestamp::from_millisecond(time).unwrap()).date());
    let mut latest = shown(from);
    let mut is_new = |now: (i16, i16)| {
        let before = latest;
        latest = latest.max(now);
        before < now
    };
    (from..to).step_by(15 * MINUTE as usize).filter(|&time| is_new(shown(time))).collect()
}

fn model(past: &[Batch<Row>], boundaries: &[i64], lateness: i64) -> Batch<Output> {
    let (mut outputs, mut totals) = (Batch::new(), BTreeMap::<_, (i64, i64)>::new());
    for (now, batch) in past.iter().enumerate() {
        let before = watermark(&past[..now], lateness, None);
        for &(row @ (key, (time, value)), diff) in batch {
            let next = boundaries.iter().position(|&start| start > time).unwrap();
            let window = Window { start: boundaries[next - 1], end: boundaries[next] };
            if window.end <= before {
                outputs.push((Output::Rejected((row, Rejection::Late)), diff));
                continue;
            }
            let (count, sum) = totals.entry((key, window)).or_default();
            (*count, *sum) = (*count + diff as i64, *sum + value * diff as i64);
        }
    }
    for ((key, window), (count, sum)) in totals.into_iter().filter(|(_, (count, _))| *count > 0) {
        let totals = (key, (window, (count, Some(sum.into()))));
        outputs.push((Output::Result(totals), 1));
        outputs.extend((window.end <= watermark(past, lateness, None)).then_some((Output::Closed(totals), 1)));
    }
    outputs
}

#[test]
fn windows_tile_time_across_every_kind_of_clock_change() {
    type Kind = (fn(TimeZone) -> Calendar, fn(Date) -> (i16, i16), i64);
    let kinds: [Kind; 3] = [
        (Calendar::days, |day| (day.year(), day.day_of_year()), 1),
        (Calendar::weeks, |day| (day.iso_week_date().year(), day.iso_week_date().week().into()), 7),
        (Calendar::months, |day| (day.year(), day.month().into()), 31),
    ];
    let changes = [
        ("Europe/Berlin", "2025-03-30T01:00Z"),
        ("America/Sao_Paulo", "2017-10-15T03:00Z"), // no midnight
        ("America/Havana", "2020-11-01T05:00Z"),    // two midnights, on the first of a month
        ("America/Santiago", "2024-04-07T03:00Z"),  // back from midnight
        ("America/St_Johns", "2009-11-01T02:31Z"),  // back from 00:01 to 23:01
        ("America/Toronto", "1919-03-31T04:30Z"),   // on from 23:30 to 00:30, into a Monday
        ("Pacific/Apia", "2011-12-30T10:00Z"),      // no 30 December
        ("Pacific/Kwajalein", "1969-09-30T13:00Z"), // 23 hours back
    ];
    let cases = changes.into_iter().flat_map(|change| kinds.map(|kind| (change, kind)));
    for (mut random, ((name, change), (calendar, period, days))) in seeds(24).zip(cases) {
        let (zone, change) = (zone(name), millis(change));
        let (noon, reach) = (change - change.rem_euclid(DAY) + DAY / 2, (2 * days + 3) * DAY);
        let boundaries = boundaries(&zone, period, noon - reach, noon + reach);
        let history = history(&mut random, |random, position| {
            let step = pick(random, &[MINUTE, 30 * MINUTE, 30 * MINUTE, days * DAY / 32]);
            (0, (change + (position - 30) * step - random.random_range(0..2), random.random_range(0..3)))
        });
        let lateness = days * DAY / 2;
        let minimal = |out: &Output| !matches!(out, Output::Rejected(_));
        dataflow(calendar(zone), lateness).check_where(&history, |past| model(past, &boundaries, lateness), minimal);
    }
}

#[track_caller]
fn assert_one_day(name: &str, times: &[&str], start: &str, end: &str) {
    for (unit, scale) in [(1_000_000_000, 1), (1_000_000, 1000), (1000, 1_000_000), (1, 1_000_000_000)] {
        let ticks = |text: &str| millis(text) / 1000 * scale;
        let days = Calendar::days(zone(name)).unit(Duration::from_nanos(unit)).unwrap();
        let (window, count) = (Window { start: ticks(start), end: ticks(end) }, times.len() as i64);
        let rows = inserts(times.iter().map(|time| (0, (ticks(time), 1))));
        dataflow(days, 0).expect(&[rows], &[vec![Output::Result((0, (window, (count, Some(count.into())))))]]);
    }
}

#[test]
fn the_day_that_daylight_saving_ends_has_25_hours() {
    let times = ["2025-10-25T22:30Z", "2025-10-26T22:30Z"];
    assert_one_day("Europe/Berlin", &times, "2025-10-25T22:00Z", "2025-10-26T23:00Z");
}

#[test]
fn a_day_with_no_midnight_starts_when_the_clocks_jump() {
    assert_one_day("America/Santiago", &["2024-09-08T12:00Z"], "2024-09-08T04:00Z", "2024-09-09T03:00Z");
}

#[test]
fn times_past_the_calendar_are_rejected_and_the_last_ones_are_not() {
    let kinds = [Calendar::days, Calendar::weeks, Calendar::months];
    for (calendar, name) in kinds.into_iter().flat_map(|kind| [(kind, "Pacific/Kiritimati"), (kind, "America/Adak")]) {
        for unit in [Duration::from_secs(1), Duration::from_nanos(1)] {
            let calendar = calendar(zone(name)).unit(unit).unwrap();
            let (first, last) = Windows::from(calendar.clone()).times().into_inner();
            let rows = inserts([i64::MIN, first - 1, first, last, last + 1, i64::MAX].map(|time| (0, (time, 1))));
            let outputs = dataflow(calendar, 0).run(SETUPS[0], &[rows]).changes.concat();
            let count = |test: &dyn Fn(&Output) -> bool| outputs.iter().filter(|output| test(&output.0)).count();
            assert_eq!(count(&|out| matches!(out, Output::Rejected((_, Rejection::Unrepresentable)))), 4);
            assert_eq!(count(&|out| matches!(out, Output::Result((_, (window, _))) if window.start == first)), 1);
            assert_eq!(count(&|out| matches!(out, Output::Result((_, (window, _))) if window.end == last + 1)), 1);
        }
    }
    assert!([0, 2000, 60_000].iter().all(|&ms| Calendar::days(TimeZone::UTC).unit(Duration::from_millis(ms)).is_err()));
}

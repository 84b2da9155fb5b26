//! A watermark that the slowest source holds back, seen through which rows are late.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::SourcesState;
use recant_operators::prelude::*;

use crate::generate::{Random, pick, seeds};
use crate::harness::{Batch, Dataflow, SETUPS, inserts, net};

const LATENESS: i64 = 3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Row(u64, i64),
    Listed(u64, i64),
    State(SourcesState),
}
use Event::*;

/// Gives the late rows, and perhaps the state.
fn dataflow(lateness: Lateness, is_state_wanted: bool) -> Dataflow<Event, Event> {
    Dataflow::<Event, Event>::new(move |events| {
        let times = events.clone().flat_map(|event| if let Row(id, time) = event { Some((id, time)) } else { None });
        let open = events.clone().flat_map(|event| if let Listed(id, time) = event { Some((id, time)) } else { None });
        let earlier = events.flat_map(|event| if let State(state) = event { Some(state) } else { None });
        let rows = times.clone().map(|(source, time)| (source, (time, ())));
        let (held, state) = rows.watermark(lateness.clone()).held_by_slowest(&lateness, open, times, earlier);
        let late = rows.on_time(&held).rejected.map(|((source, (time, ())), _)| Row(source, time));
        late.concat(state.filter(move |_| is_state_wanted).map(State))
    })
}

fn model(history: &[Batch<Event>]) -> Batch<Event> {
    let (mut level, mut largest, mut late) = (i64::MIN, i64::MIN, Vec::new());
    // For each listed source, the time that it is listed with and the largest of its rows.
    let mut sources = BTreeMap::<u64, (i64, i64)>::new();
    for batch in history {
        let listed = batch.iter().filter_map(|(event, _)| match *event {
            Listed(source, time) => Some((source, (time, sources.get(&source).map_or(i64::MIN, |known| known.1)))),
            _ => None,
        });
        let listed: BTreeMap<_, _> = listed.collect();
        if !listed.is_empty() {
            sources = listed;
        }
        for (event, diff) in batch {
            let &Row(source, time) = event else { continue };
            late.extend((time < level).then(|| (event.clone(), *diff)));
            largest = largest.max(time);
            sources.entry(source).and_modify(|known| known.1 = known.1.max(time));
        }
        let slowest = sources.values().map(|&(listed, rows)| listed.max(rows)).fold(largest, i64::min);
        level = level.max(slowest.saturating_sub(LATENESS));
    }
    late
}

/// Three sources at different speeds, which come, go and fall silent.
fn history(random: &mut Random) -> Vec<Batch<Event>> {
    let mut batch = |step: i64| {
        let mut events = Vec::new();
        let lists = random.random_bool(0.3);
        for source in 0..3 {
            if lists && random.random_bool(0.8) {
                events.push(Listed(source, pick(random, &[i64::MIN, i64::MIN, 0, i64::MAX])));
            }
            for _ in 0..random.random_range(0..3) {
                events.push(Row(source, 10 + step * (source as i64 + 1) - random.random_range(0..8)));
            }
        }
        inserts(events)
    };
    (0..25).map(&mut batch).collect()
}

#[test]
fn the_slowest_listed_source_decides_which_rows_are_late() {
    for mut random in seeds(6) {
        let history = history(&mut random);
        dataflow(Lateness::new(LATENESS).unwrap(), false).check_where(&history, model, |_| false);
    }
}

#[test]
fn a_wrong_clock_does_not_lift_the_hold_of_its_source() {
    let lateness = Lateness::new(LATENESS).unwrap().max_jump(100).unwrap();
    let history = [
        inserts([Listed(0, 10), Listed(1, 10), Row(0, 10), Row(0, 50)]),
        inserts([Row(0, 90)]),
        inserts([Listed(1, 10), Row(1, 10), Row(1, 9_000), Row(1, 20)]),
        inserts([Row(1, 17), Row(1, 16)]),
    ];
    dataflow(lateness, false).expect(&history, &[vec![], vec![], vec![], vec![Row(1, 16)]]);
}

#[test]
fn it_goes_on_from_its_state_without_falling() {
    let dataflow = dataflow(Lateness::new(LATENESS).unwrap(), true);
    let before = [inserts([Listed(0, 0), Row(0, 50)]), inserts([Listed(0, 0), Listed(1, 20)])];
    let after = [inserts([Row(0, 90), Row(1, 46)]), inserts([Row(1, 47)])];
    for setup in SETUPS {
        let resumed = [&[net(&dataflow.run(setup, &before).changes)], &after[..]].concat();
        let mut late = net(&dataflow.run(setup, &resumed).changes);
        late.retain(|(event, _)| matches!(event, Row(..)));
        assert_eq!(late, [(Row(1, 46), 1)]);
    }
}

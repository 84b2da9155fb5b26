//! The aggregates in a dataflow.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::aggregate::{
    AppendOnly, ConservativeFrequencies, Distinct, Frequencies, HeavyHitters, PlainDistinct, Reading, Rebuilt,
};
use recant_operators::prelude::*;
use recant_operators::sketch::{ConservativeCountMin, CountMin, CountingHyperLogLog, HyperLogLog, SpaceSaving};

use super::model;
use crate::generate::{Random, history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};

type Value = Option<i64>;
type Row = (u8, Value);
/// The results of the summaries, and their bytes.
type Summaries = (i64, Vec<u64>, Vec<(i64, u64, u64)>, Vec<u8>, Vec<u8>, Vec<u8>);

// Small, so that items collide and every sketch changes form.
const PRECISION: u8 = 5;
const SIZE: (usize, usize) = (24, 2);
const CAPACITY: usize = 5;
const WATCHED: [i64; 3] = [7, 0, 99];

macro_rules! summaries {
    ($adapter:ident) => {{
        let distinct = PlainDistinct::default().precision(PRECISION).unwrap();
        let frequencies = ConservativeFrequencies::new(WATCHED).size(SIZE.0, SIZE.1).unwrap();
        let hitters = HeavyHitters::new(3, CAPACITY).unwrap();
        (
            $adapter(distinct.clone()),
            $adapter(frequencies.clone()),
            $adapter(hitters.clone()),
            $adapter(Reading(distinct, HyperLogLog::to_bytes)),
            $adapter(Reading(frequencies, ConservativeCountMin::to_bytes)),
            $adapter(Reading(hitters, SpaceSaving::<i64>::to_bytes)),
        )
    }};
}

/// Results from the models, and bytes from new sketches that see only `inserts`, in that order.
fn summaries_of(inserts: &[(i64, isize)]) -> Summaries {
    let mut distinct = HyperLogLog::new(PRECISION).unwrap();
    let mut frequencies = ConservativeCountMin::new(SIZE.0, SIZE.1).unwrap();
    let mut hitters = SpaceSaving::new(CAPACITY).unwrap();
    for (item, count) in inserts {
        distinct.update(item);
        frequencies.update(item, *count as u64);
        hitters.update(item, *count as u64);
    }
    (
        model::distinct(inserts, PRECISION).round() as i64,
        WATCHED.map(|item| model::conservative(inserts, SIZE, item)).into(),
        model::space_saving(inserts, CAPACITY).into_iter().take(3).collect(),
        distinct.to_bytes(),
        frequencies.to_bytes(),
        hitters.to_bytes(),
    )
}

fn row(random: &mut Random, _: i64) -> Row {
    (random.random_range(0..2), random.random_bool(0.9).then_some(random.random_range(0..40)))
}

/// The items of each key that has a result, in the order given.
fn groups(rows: Batch<Row>) -> impl Iterator<Item = (u8, Batch<i64>)> {
    let mut groups = BTreeMap::<u8, (isize, Batch<i64>)>::new();
    for ((key, value), count) in rows {
        let group = groups.entry(key).or_default();
        group.0 += count;
        group.1.extend(value.map(|item| (item, count)));
    }
    groups.into_iter().filter(|(_, group)| group.0 > 0).map(|(key, group)| (key, group.1))
}

#[test]
fn results_and_bytes_are_as_if_retracted_rows_were_never_seen() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        let distinct = Distinct::default().precision(PRECISION).unwrap();
        let frequencies = Frequencies::new(WATCHED).size(SIZE.0, SIZE.1).unwrap();
        let bytes = (
            Reading(distinct.clone(), CountingHyperLogLog::to_bytes),
            Reading(frequencies.clone(), CountMin::to_bytes),
        );
        rows.group((distinct, frequencies, bytes, summaries!(Rebuilt)))
    });
    for mut random in seeds(5) {
        let mut history = history(&mut random, row);
        history.push(undo(&history));
        dataflow.check(&history, |past| {
            inserts(groups(net(past)).map(|(key, mut items)| {
                let mut distinct = CountingHyperLogLog::new(PRECISION).unwrap();
                let mut frequencies = CountMin::new(SIZE.0, SIZE.1).unwrap();
                for (item, count) in &items {
                    distinct.update(item, *count);
                    frequencies.update(item, *count);
                }
                let estimate = model::distinct(&items, PRECISION).round() as i64;
                let counts = WATCHED.map(|item| model::count_min(&items, SIZE, item)).to_vec();
                items.retain(|item| item.1 > 0);
                (key, (estimate, counts, (distinct.to_bytes(), frequencies.to_bytes()), summaries_of(&items)))
            }))
        });
    }
}

#[test]
fn append_only_summaries_are_the_same_on_any_number_of_workers() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| rows.group(summaries!(AppendOnly)));
    for mut random in seeds(4) {
        let mut history = history(&mut random, row);
        history.iter_mut().flatten().for_each(|change| change.1 = change.1.abs());
        dataflow.check(&history, |past| {
            let sorted_within_times = past.chunks(1).flat_map(net).collect();
            inserts(groups(sorted_within_times).map(|(key, items)| (key, summaries_of(&items))))
        });
    }
}

#[test]
fn a_repeated_item_counts_until_its_last_copy_goes() {
    let dataflow = Dataflow::new(|rows: Rows<(u8, char)>| rows.group(Distinct::default()));
    let (u, w) = ((0, 'u'), (0, 'w'));
    let history = [inserts([u, u, w]), vec![(u, -1)], vec![(u, -1)], vec![(w, -1)]];
    dataflow.expect(&history, &[vec![(0, 2)], vec![(0, 2)], vec![(0, 1)], vec![]]);
}

#[test]
fn parameters_out_of_range_are_refused() {
    assert!(Distinct::default().precision(3).is_err() && PlainDistinct::default().precision(22).is_err());
    assert!(Frequencies::new([1]).size(0, 1).is_err() && ConservativeFrequencies::new([1]).size(1, 33).is_err());
    for (k, capacity) in [(0, 1), (2, 1), (1, usize::MAX)] {
        assert!(HeavyHitters::<u8>::new(k, capacity).is_err());
    }
}

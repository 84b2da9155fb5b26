//! Pairs and clusters against the model.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use rand::seq::SliceRandom;
use recant_operators::Number;
use recant_operators::prelude::*;
use recant_operators::similar::{Features, Similarity};

use super::model::{Set, components, near};
use crate::generate::{Random, batched, changes, history, seeds, undo};
use crate::harness::{Batch, Dataflow, SETUPS, inserts, net};

/// An id, and an index into a list of sets.
type Row = (u32, usize);

fn features(sets: &[Set]) -> Vec<Features> {
    sets.iter().map(|set| set.iter().copied().collect()).collect()
}

fn pairs(sets: &[Set], similarity: Similarity) -> Dataflow<Row, (u32, u32, Number)> {
    let features = features(sets);
    Dataflow::new(move |rows| {
        let features = features.clone();
        rows.map(move |(id, set): Row| (id, features[set].clone())).similar_pairs(similarity)
    })
}

fn clusters(sets: &[Set], similarity: Similarity) -> Dataflow<Row, (u32, u32)> {
    let features = features(sets);
    Dataflow::new(move |rows| {
        let features = features.clone();
        rows.map(move |(id, set): Row| (id, features[set].clone())).clusters(similarity)
    })
}

fn links(past: &[Batch<Row>], near: &BTreeMap<(usize, usize), f64>) -> Vec<(Row, Row)> {
    let live: Vec<_> = net(past).into_iter().filter(|(_, count)| *count > 0).collect();
    let pairs = live.iter().flat_map(|a| live.iter().map(move |b| (*a, b.0)));
    let pairs = pairs.filter(|&((a, count), b)| a < b || a == b && count > 1).map(|((a, _), b)| (a, b));
    pairs.filter(|(a, b)| near.contains_key(&(a.1, b.1))).collect()
}

/// `sets` must be distinct. Returns the most links that there were at once.
fn check(sets: &[Set], similarity: Similarity, history: &[Batch<Row>]) -> usize {
    let near = near(sets, similarity);
    pairs(sets, similarity).check(history, |past| {
        let pairs = links(past, &near).into_iter().map(|(a, b)| (a.0, b.0, near[&(a.1, b.1)].into()));
        inserts(pairs.collect::<BTreeSet<_>>())
    });
    clusters(sets, similarity).check(history, |past| {
        inserts(
            components(&links(past, &near)).into_iter().map(|(row, least)| (row.0, least.0)).collect::<BTreeSet<_>>(),
        )
    });
    (1..=history.len()).map(|times| links(&history[..times], &near).len()).max().unwrap()
}

fn distinct(sets: impl Iterator<Item = Set>) -> Vec<Set> {
    sets.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Runs of numbers, which form chains, and the empty set.
fn runs(random: &mut Random) -> Vec<Set> {
    let run = |_| {
        let first = random.random_range(0..12);
        (first..first + random.random_range(7..11)).collect()
    };
    distinct((0..25).map(run).chain([Set::new()]))
}

#[test]
fn pairs_and_clusters_match_the_model() {
    let at = |threshold| Similarity::new(threshold).unwrap();
    // With a low recall many pairs are missed, and they must be the same ones whatever the history.
    let similarities = [at(0.8), at(0.5), at(1.0), at(0.05), at(0.7).recall(0.3).unwrap(), at(0.75)];
    for (mut random, similarity) in seeds(6).zip(similarities) {
        let sets = runs(&mut random);
        let mut history =
            history(&mut random, |random, _| (random.random_range(0..30), random.random_range(0..sets.len())));
        history.push(undo(&history));
        assert!(check(&sets, similarity, &history) > 5);
    }
}

#[test]
fn crowded_buckets_match_the_model_as_they_fill_and_empty() {
    // The shared features fill the buckets. Sets that differ in one field are near, so more choices give thinner chains.
    for (mut random, choices) in seeds(3).zip([5, 9, 16]) {
        let sets = distinct((0..200).map(|_| {
            let fields = [1, 2, 3].map(|field| 100 * field + random.random_range(0..choices));
            (0..17).chain(fields).collect()
        }));
        let arrivals = changes(&mut random, 400, |_, n| (n as u32, n as usize % sets.len()));
        let mut history = batched(&mut random, &arrivals, 3);
        let mut departures = undo(&history);
        departures.shuffle(&mut random);
        history.extend(departures.chunks(departures.len() / 5).map(<[_]>::to_vec));
        assert!(check(&sets, Similarity::new(0.85).unwrap(), &history) > 100);
    }
}

#[test]
fn a_pair_is_retracted_once_however_many_bands_matched() {
    let history = [inserts([(1, 0), (2, 0)]), vec![((1, 0), -1)]];
    for setup in SETUPS {
        let changes = pairs(&[(0..10).collect()], Similarity::default()).run(setup, &history).changes;
        assert_eq!(changes, [[((1, 2, 1.into()), 1)], [((1, 2, 1.into()), -1)]]);
    }
}

#[test]
fn a_cluster_splits_when_its_middle_is_retracted_and_is_renamed_when_its_least_is() {
    let sets: Vec<Set> = (0..5).map(|first| (first..first + 12).collect()).collect();
    let history = [inserts((0..5).map(|n| (n as u32, n))), vec![((2, 2), -1)], vec![((2, 2), 1), ((0, 0), -1)]];
    let outputs = [
        vec![(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)],
        vec![(0, 0), (1, 0), (3, 3), (4, 3)],
        vec![(1, 1), (2, 1), (3, 1), (4, 1)],
    ];
    clusters(&sets, Similarity::default()).expect(&history, &outputs);
}

/// Listing the pairs would take hours.
#[test]
fn a_hundred_thousand_identical_rows_are_one_cluster() {
    let history = [inserts((0..100_000).map(|id| (id, 0))), vec![((7, 0), -1)]];
    let changes = clusters(&[(0..10).collect()], Similarity::default()).run(SETUPS[0], &history).changes;
    assert_eq!(net(&changes[..1]), inserts((0..100_000).map(|id| (id, 0))));
    assert_eq!(changes[1], [((7, 0), -1)]);
}

#[test]
fn pairs_past_the_limit_are_an_overflow() {
    let overflows = Dataflow::new(|ids| {
        let rows = ids.map(|id: u32| (id, Features::from_iter(0..10)));
        rows.similar_pairs_up_to(Similarity::default(), 10).overflows.map(|_| ())
    });
    let history = [inserts(0..5), vec![(0, -1), (5, 1)], inserts([6])];
    for setup in SETUPS {
        let changes = overflows.run(setup, &history).changes;
        assert_eq!(changes.iter().map(Vec::is_empty).collect::<Vec<_>>(), [true, true, false]);
    }
}

#[test]
fn bands_reach_the_recall_with_the_hashes_that_there_are() {
    for percent in 5..=100 {
        let similarity = Similarity::new(f64::from(percent) / 100.0).unwrap();
        let (bands, rows) = (similarity.bands() as i32, similarity.rows() as i32);
        let chance = |bands, rows| 1.0 - (1.0 - similarity.threshold().powi(rows)).powi(bands);
        assert!(bands * rows <= 128 && chance(bands, rows) >= 0.995, "{similarity:?}");
        assert!(chance(bands - 1, rows) < 0.995 && chance(128 / (rows + 1), rows + 1) < 0.995, "{similarity:?}");
    }
    assert!([0.0, 0.04, 1.01, f64::NAN].iter().all(|&threshold| Similarity::new(threshold).is_err()));
    assert!([0.0, 1.0, 0.9999].iter().all(|&recall| Similarity::new(0.05).unwrap().recall(recall).is_err()));
}

#[test]
fn pairs_right_at_the_threshold_are_found_as_often_as_promised() {
    let sets: Vec<Set> = (0..2000).map(|n| (0..9).map(|item| n / 2 * 10 + n % 2 + item).collect()).collect();
    let history = [inserts((0..2000).map(|n| (n as u32, n)))];
    let found = pairs(&sets, Similarity::default()).run(SETUPS[0], &history).changes.remove(0);
    assert!(found.len() >= 990, "{}", found.len());
    assert!(found.iter().all(|&((a, b, similarity), _)| (a % 2, b - a, similarity) == (0, 1, 0.8.into())));
}

//! Count-Min and Space-Saving as plain structures.

use rand::RngExt;
use recant_operators::sketch::{ConservativeCountMin, CountMin, ErrorBound, Sketch, SpaceSaving};

use super::model;
use crate::generate::{Random, batched, seeds};
use crate::harness::Batch;

/// Low items are far more frequent than high ones.
fn skewed(random: &mut Random) -> Batch<i64> {
    (0..400).map(|_| (200 / random.random_range(1..200), random.random_range(1..4_i64) as isize)).collect()
}

fn truth(inserts: &[(i64, isize)], item: i64) -> u64 {
    inserts.iter().filter(|insert| insert.0 == item).map(|insert| insert.1 as u64).sum()
}

#[test]
fn a_retraction_leaves_a_shared_counter_right() {
    let mut sketch = CountMin::new(1, 5).unwrap();
    [('a', 3), ('b', 2), ('a', -1)].iter().for_each(|(item, diff)| sketch.update(item, *diff));
    assert_eq!((sketch.estimate(&'b'), sketch.total()), (4, 4));
    sketch.update(&'b', -4);
    assert!(sketch.is_zero());
}

#[test]
fn the_default_count_min_starts_small_and_keeps_its_bound() {
    let mut sketch = CountMin::default();
    sketch.update(&0, 1);
    assert!(sketch.heap_bytes() < 200);
    (1..20_000).for_each(|item| sketch.update(&item, 1));
    let ErrorBound::Overcount { fraction, confidence } = sketch.error_bound() else { panic!("another kind of bound") };
    assert!(fraction <= 0.001 && confidence > 0.99);
    let within = (0..20_000).filter(|item| (1..=21).contains(&sketch.estimate(item))).count();
    assert!(within as f64 >= confidence * 20_000.0);
}

#[test]
fn merged_conservative_estimates_lie_between_the_truth_and_count_min() {
    for mut random in seeds(10) {
        let inserts = skewed(&mut random);
        let (mut merged, mut plain) = (ConservativeCountMin::new(16, 3).unwrap(), CountMin::new(16, 3).unwrap());
        for part in batched(&mut random, &inserts, 3) {
            let mut sketch = ConservativeCountMin::new(16, 3).unwrap();
            part.iter().for_each(|(item, count)| sketch.update(item, *count as u64));
            part.iter().for_each(|(item, count)| plain.update(item, *count));
            merged.merge(&sketch).unwrap();
        }
        for item in 0..=200 {
            assert!((truth(&inserts, item)..=plain.estimate(&item) as u64).contains(&merged.estimate(&item)));
        }
    }
}

#[test]
fn space_saving_equals_its_model_and_merges_within_its_bounds() {
    for mut random in seeds(40) {
        let (inserts, capacity) = (skewed(&mut random), random.random_range(1..30));
        let mut merged = SpaceSaving::new(capacity).unwrap();
        for part in batched(&mut random, &inserts, 6) {
            let mut sketch = SpaceSaving::new(capacity).unwrap();
            if random.random_bool(0.3) {
                part.iter().for_each(|(item, count)| merged.update(item, *count as u64));
                continue;
            }
            part.iter().for_each(|(item, count)| sketch.update(item, *count as u64));
            assert_eq!(sketch.top(usize::MAX), model::space_saving(&part, capacity));
            merged.merge(&bincode::deserialize(&bincode::serialize(&sketch).unwrap()).unwrap()).unwrap();
        }
        for item in 0..=200 {
            let (count, error) = merged.estimate(&item);
            assert!((count - error..=count).contains(&truth(&inserts, item)));
            assert!(error <= merged.total() / capacity as u64);
        }
        let read = SpaceSaving::from_bytes(&merged.to_bytes(), |bytes| bytes.try_into().ok().map(i64::from_le_bytes));
        assert_eq!(read.unwrap().top(capacity), merged.top(capacity));
    }
}

#[test]
fn a_heavy_newcomer_inherits_the_least_count_as_its_error() {
    let mut sketch = SpaceSaving::new(3).unwrap();
    [('p', 6), ('q', 4), ('r', 2), ('s', 9)].iter().for_each(|(item, count)| sketch.update(item, *count));
    assert_eq!(sketch.top(3), [('s', 11, 2), ('p', 6, 0), ('q', 4, 0)]);
}

#[test]
fn huge_counts_saturate() {
    let (mut hitters, mut frequencies) = (SpaceSaving::new(1).unwrap(), ConservativeCountMin::default());
    for item in ['a', 'b', 'a'] {
        hitters.update(&item, u64::MAX);
        frequencies.update(&item, u64::MAX);
    }
    hitters.merge(&hitters.clone()).unwrap();
    frequencies.merge(&frequencies.clone()).unwrap();
    assert_eq!((hitters.estimate(&'a').0, frequencies.estimate(&'a')), (u64::MAX, u64::MAX));
}

#[test]
fn unlike_sketches_are_refused_and_nothing_changes() {
    let (mut empty, mut other) = (CountMin::new(6, 2).unwrap(), CountMin::new(4, 3).unwrap());
    other.update(&1, 1);
    assert!(empty.merge(&other).is_err() && empty.is_zero());
    let (mut empty, mut other) = (ConservativeCountMin::new(4, 2).unwrap(), ConservativeCountMin::new(4, 3).unwrap());
    other.update(&1, 1);
    assert!(empty.merge(&other).is_err() && empty.is_zero());
    let (mut empty, mut other) = (SpaceSaving::new(2).unwrap(), SpaceSaving::new(3).unwrap());
    other.update(&1, 1);
    assert!(empty.merge(&other).is_err() && empty.is_zero());
}

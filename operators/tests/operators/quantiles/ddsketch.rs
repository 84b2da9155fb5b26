//! `DdSketch` against exact quantiles, and against itself under other histories.

use rand::RngExt;
use recant_operators::sketch::{DdSketch, Sketch};
use recant_operators::{Error, Number, Quantile};

use super::{percentiles, value};
use crate::generate::{changes, scattered, seeds, undo};
use crate::harness::{Batch, net};
use crate::model::ranks;

fn merged(accuracy: f64, parts: &[Batch<Number>]) -> DdSketch {
    let mut total = DdSketch::new(accuracy).unwrap();
    for part in parts {
        let mut sketch = DdSketch::new(accuracy).unwrap();
        part.iter().for_each(|&(value, diff)| sketch.update(value, diff));
        total.merge(&sketch).unwrap();
    }
    total
}

#[test]
fn every_percentile_is_within_the_accuracy() {
    for accuracy in [0.0001, 0.001, 0.01, 0.05, 0.9] {
        for (mut random, wild_share) in seeds(3).zip([0.0, 0.02, 1.0]) {
            let values = net(&[(0..500).map(|_| (value(&mut random, wild_share), 2)).collect()]);
            let sketch = merged(accuracy, &scattered(&mut random, &values, 2));
            assert!(sketch.relative_error() <= accuracy);
            for (percent, estimate) in (0..).zip(percentiles(|q| sketch.quantile(q))) {
                let (item, estimate) = (ranks::percentile(&values, percent).unwrap(), estimate.unwrap());
                // The estimate is itself a float, and so off by up to one step, which matters for subnormals.
                let bound = item.to_f64().abs() * sketch.relative_error() * (1.0 + 1e-9) + 5e-324;
                let near = item.is_finite() && (estimate.to_f64() - item.to_f64()).abs() <= bound;
                assert!(estimate == item || near, "{estimate} for {item} at {accuracy}");
            }
        }
    }
}

#[test]
fn answers_depend_on_the_net_counts_alone() {
    for (mut random, wild_share) in seeds(9).zip([0.0, 0.01, 1.0].repeat(3)) {
        let changes = changes(&mut random, 900, |random, _| value(random, wild_share));
        let changes: Vec<_> = changes.into_iter().map(|(value, diff)| (value, diff.clamp(-9, 9))).collect();
        let answers = |sketch: &DdSketch| (percentiles(|q| sketch.quantile(q)), sketch.count(), sketch.nan_count());
        let expected = answers(&merged(0.01, &[net(std::slice::from_ref(&changes))]));
        let mut unmerged = DdSketch::default();
        changes.iter().for_each(|&(value, diff)| unmerged.update(value, diff));
        assert_eq!(answers(&unmerged), expected);
        for parts in [2, 40] {
            let mut parts = scattered(&mut random, &changes, parts);
            assert_eq!(answers(&merged(0.01, &parts)), expected);
            parts.push(undo(&parts));
            assert!(merged(0.01, &parts).is_zero());
        }
    }
}

#[test]
fn a_count_of_zero_is_not_a_zero_sketch() {
    assert!(!merged(0.01, &[vec![(8.into(), 1), (3.into(), -1)]]).is_zero());
    assert!(!merged(0.01, &[vec![(Number::NAN, 1)]]).is_zero());
}

#[test]
fn a_merge_of_another_accuracy_is_refused_and_changes_nothing() {
    let mut sketch = merged(0.01, &[vec![(7.into(), 2)]]);
    let before = bincode::serialize(&sketch).unwrap();
    assert!(matches!(sketch.merge(&merged(0.1, &[vec![(0.into(), 5)]])), Err(Error::Unlike { .. })));
    assert_eq!(bincode::serialize(&sketch).unwrap(), before);
}

#[test]
fn buckets_are_listed_by_their_opentelemetry_index() {
    let values = [(1, 2), (2, 1), (3, 4), (4, 1), (100, 1), (100, -1), (0, 7), (-8, 3)];
    let sketch = merged(0.5, &[values.map(|(value, diff)| (value.into(), diff)).to_vec()]);
    assert_eq!((sketch.scale(), sketch.zero_count()), (0, 7));
    assert_eq!(sketch.positive_buckets().collect::<Vec<_>>(), [(-1, 2), (0, 1), (1, 5)]);
    assert_eq!(sketch.negative_buckets().collect::<Vec<_>>(), [(2, 3)]);
}

/// Retractions that wait for their inserts make some counts negative.
#[test]
fn a_quantile_is_the_first_bucket_that_its_rank_reaches_from_the_nearer_end() {
    for (mut random, negative_share) in seeds(12).zip([0.0, 0.02, 0.3].repeat(4)) {
        let mut sketch = DdSketch::default();
        for _ in 0..600 {
            let outlier = if random.random_bool(0.01) { random.random_range(-200.0..200.0) } else { 0.0 };
            let value =
                [-1.0, 0.0, 1.0, 1.0][random.random_range(0..4)] * 2_f64.powf(random.random_range(0.0..6.0) + outlier);
            sketch.update(value.into(), if random.random_bool(negative_share) { -1 } else { 2 });
        }
        let negative = Vec::from_iter(sketch.negative_buckets().map(|(index, count)| (-1.0, index, count)));
        let positive = sketch.positive_buckets().map(|(index, count)| (1.0, index, count));
        let rising = Vec::from_iter(negative.into_iter().rev().chain([(0.0, 0, sketch.zero_count())]).chain(positive));
        for percent in 1..=100 {
            let rank = (sketch.count() * percent + 99) / 100 - 1;
            let (from_top, mut passed) = (sketch.count() - 1 - rank, 0);
            let reaches = |&&(_, _, count): &&(f64, i32, i64)| {
                passed += count;
                passed > rank.min(from_top)
            };
            let (sign, index, _) =
                if from_top < rank { rising.iter().rfind(reaches) } else { rising.iter().find(reaches) }.unwrap();
            let [low, high] = [0, 1].map(|end| 2_f64.powf(f64::from(index + end) / f64::from(1 << sketch.scale())));
            let found = sketch.quantile(Quantile::new(percent as f64 / 100.0).unwrap()).unwrap().to_f64();
            assert!(if *sign == 0.0 { found == 0.0 } else { (low..=high).contains(&(found * sign)) }, "p{percent}");
        }
    }
}

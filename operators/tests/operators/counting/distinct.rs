//! Both HyperLogLogs as plain structures.

use rand::RngExt;
use recant_operators::Number;
use recant_operators::sketch::{CountingHyperLogLog, ErrorBound, HyperLogLog, Sketch};

use super::model;
use crate::generate::{changes, pick, scattered, seeds, undo};
use crate::harness::net;

pub fn plain(precision: u8, items: impl IntoIterator<Item = i64>) -> HyperLogLog {
    let mut sketch = HyperLogLog::new(precision).unwrap();
    items.into_iter().for_each(|item| sketch.update(&item));
    sketch
}

fn counting(precision: u8, changes: &[(i64, isize)]) -> CountingHyperLogLog {
    let mut sketch = CountingHyperLogLog::new(precision).unwrap();
    changes.iter().for_each(|(item, diff)| sketch.update(item, *diff));
    sketch
}

#[test]
fn any_order_and_split_gives_the_models_estimate_and_undoes_to_zero() {
    for mut random in seeds(40) {
        let (precision, count) = (pick(&mut random, &[4, 7, 10]), pick(&mut random, &[5, 100, 1500]));
        let mut changes = changes(&mut random, count, |random, _| random.random_range(0..2000));
        // Either side of what a narrow counter holds.
        changes.extend([(1, 32_767), (1, 1), (2, -32_768), (2, 1), (3, 0)]);
        let mut merged = CountingHyperLogLog::new(precision).unwrap();
        for part in scattered(&mut random, &changes, 4) {
            let sent = bincode::serialize(&counting(precision, &part)).unwrap();
            merged.merge(&bincode::deserialize(&sent).unwrap()).unwrap();
        }
        let expected = model::distinct(&changes, precision);
        assert!((merged.estimate() - expected).abs() <= 1e-9 * expected);
        let history = [changes];
        assert_eq!(merged.to_bytes(), counting(precision, &net(&history)).to_bytes());
        merged.merge(&counting(precision, &undo(&history))).unwrap();
        assert!(merged.is_zero());
        assert_eq!((merged.estimate(), merged.to_bytes()), (0.0, plain(precision, []).to_bytes()));
    }
}

#[test]
fn a_large_sketch_retracts_to_the_plain_sketch_of_what_is_left() {
    let (mut sketch, mut live) = (CountingHyperLogLog::default(), 100_000);
    (0..live).for_each(|item| sketch.update(&item, 1));
    assert!(sketch.heap_bytes() < 850_000);
    for left in [50_000, 900, 3, 0] {
        (left..live).for_each(|item| sketch.update(&item, -1));
        live = left;
        let fresh = plain(15, 0..left);
        assert_eq!((sketch.estimate(), sketch.to_bytes()), (fresh.estimate(), fresh.to_bytes()));
        assert_eq!(HyperLogLog::from(&sketch).to_bytes(), fresh.to_bytes());
    }
    sketch.update(&1, -1);
    assert!(!sketch.is_zero(), "a retraction waits for its insert");
}

#[test]
#[ignore = "slow without optimization"]
fn ten_million_items_take_less_than_a_megabyte() {
    let mut sketch = CountingHyperLogLog::default();
    (0..10_000_000).for_each(|item| sketch.update(&item, 1));
    assert!(sketch.heap_bytes() < 1_000_000, "{}", sketch.heap_bytes());
    assert!((sketch.estimate() / 1e7 - 1.0).abs() < 0.015);
}

#[test]
fn errors_have_no_bias_and_the_stated_spread_at_any_size() {
    const TRIALS: i64 = 100;
    let ErrorBound::StandardError(stated) = plain(8, []).error_bound() else { panic!("another kind of bound") };
    for size in [1, 20, 200, 640, 1300, 4000] {
        let error = |trial| plain(8, trial * size..(trial + 1) * size).estimate() / size as f64 - 1.0;
        let errors: Vec<_> = (0..TRIALS).map(error).collect();
        let mean = errors.iter().sum::<f64>() / TRIALS as f64;
        let spread = (errors.iter().map(|error| error * error).sum::<f64>() / TRIALS as f64).sqrt();
        assert!(mean.abs() < 0.3 * stated && spread < 1.2 * stated, "{size}: {mean}, {spread}");
    }
}

#[test]
fn few_items_are_counted_closely_in_little_space() {
    let mut sketch = CountingHyperLogLog::default();
    assert_eq!(sketch.heap_bytes(), 0);
    [1152921504606846976_u64, 1152921504606846977].iter().for_each(|&id| sketch.update(&Number::from(id), 1));
    assert_eq!(sketch.estimate().round(), 2.0);
    assert!(sketch.heap_bytes() < 200);

    let mut sketch = CountingHyperLogLog::default();
    (0..300).for_each(|n| sketch.update(&format!("user {n}"), 1));
    assert!((sketch.estimate() / 300.0 - 1.0).abs() < 0.015);
}

#[test]
fn another_precision_is_refused_until_it_is_reduced() {
    let (mut coarse, fine) = (plain(6, 0..500), plain(12, 300..900));
    assert!(coarse.merge(&fine).is_err() && coarse.reduced(7).is_err() && coarse.reduced(3).is_err());
    assert_eq!(coarse.to_bytes(), plain(6, 0..500).to_bytes());
    coarse.merge(&fine.reduced(6).unwrap()).unwrap();
    assert_eq!(coarse.to_bytes(), plain(6, 0..900).to_bytes());

    let mut empty = counting(6, &[]);
    assert!(empty.merge(&counting(7, &[(1, 1)])).is_err() && empty.is_zero());
}

//! MinHash and SimHash against their definitions and their error bounds.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use rand::RngExt;
use recant_operators::aggregate::{MinHashSignature, SimHashFingerprint};
use recant_operators::document::Document;
use recant_operators::prelude::*;
use recant_operators::similar::Features;
use recant_operators::sketch::{BBitMinHash, ErrorBound, MinHash, SimHash};

use super::model::{Set, item_hash, minima};
use crate::generate::{history, seeds};
use crate::harness::{Dataflow, inserts, net};

fn min_hash(items: impl IntoIterator<Item = u16>) -> MinHash {
    let mut sketch = MinHash::default();
    items.into_iter().for_each(|item| sketch.update(&item));
    sketch
}

fn min_hash_bytes(set: &Set) -> Vec<u8> {
    b"RMNH\x01".iter().copied().chain(minima(set).into_iter().flat_map(u64::to_le_bytes)).collect()
}

#[test]
fn signatures_of_groups_match_their_definitions_under_retraction() {
    let dataflow = Dataflow::<(u8, u16), _>::new(|rows| {
        let both = (Rebuilt(MinHashSignature::default()), SimHashFingerprint::default());
        rows.group(both).results.map(|(key, (signature, bits))| (key, signature.to_bytes(), bits))
    });
    for mut random in seeds(3) {
        let history = history(&mut random, |random, _| (random.random_range(0..3), random.random_range(0..12)));
        dataflow.check(&history, |past| {
            let mut groups = BTreeMap::<u8, Vec<_>>::new();
            net(past).into_iter().for_each(|((key, item), count)| groups.entry(key).or_default().push((item, count)));
            groups.retain(|_, items| items.iter().map(|item| item.1).sum::<isize>() > 0);
            inserts(groups.into_iter().map(|(key, items)| {
                let vote = |bit: u32, &(item, count): &(u16, isize)| {
                    if item_hash(item) >> bit & 1 == 1 { count } else { -count }
                };
                let bits = (0..64).filter(|&bit| items.iter().map(|item| vote(bit, item)).sum::<isize>() > 0);
                let set = items.iter().filter(|item| item.1 > 0).map(|item| item.0).collect();
                (key, min_hash_bytes(&set), bits.map(|bit| 1_u64 << bit).sum())
            }))
        });
    }
}

/// Over 200 pairs of sets that have 20 of their 30 items each in common.
#[track_caller]
fn assert_within(bound: ErrorBound, truth: f64, estimate: impl Fn(Features, Features) -> f64) {
    let ErrorBound::AbsoluteStandardError(bound) = bound else { panic!("{bound:?}") };
    let set = |first: u32| (first..first + 30).collect();
    let errors: Vec<_> = (0..200).map(|pair| estimate(set(pair * 40), set(pair * 40 + 10)) - truth).collect();
    let bias = errors.iter().sum::<f64>() / 200.0;
    let deviation = (errors.iter().map(|error| error * error).sum::<f64>() / 200.0).sqrt();
    assert!(bias.abs() < 0.3 * bound && deviation < 1.1 * bound, "bias {bias}, deviation {deviation}, bound {bound}");
}

#[test]
fn estimates_are_unbiased_and_within_their_standard_errors() {
    assert_within(MinHash::default().error_bound(), 0.5, |a, b| a.min_hash().similarity(&b.min_hash()));
    for bits in [1, 2, 16] {
        let short = |set: Features| set.min_hash().to_b_bit(bits).unwrap();
        let bound = MinHash::default().to_b_bit(bits).unwrap().error_bound();
        assert_within(bound, 0.5, |a, b| short(a).similarity(&short(b)).unwrap());
    }
    let angle = (20.0_f64 / 30.0).acos() / PI;
    assert_within(SimHash::default().error_bound(), angle, |a, b| {
        f64::from(a.sim_hash().distance(&b.sim_hash())) / 64.0
    });
}

#[test]
fn a_merge_is_the_sketch_of_the_union_and_empty_sets_are_alike() {
    let mut merged = min_hash(0..20);
    merged.merge(&min_hash(10..30)).unwrap();
    assert_eq!(merged, Features::from_iter(0..30).min_hash());
    assert!(MinHash::default().is_zero() && !merged.is_zero());
    assert_eq!((min_hash([]).similarity(&min_hash([])), min_hash([]).similarity(&merged)), (1.0, 0.0));
    assert_eq!(Features::from_iter(0..0).jaccard(&Features::from_iter(0..0)), 1.0);
}

#[test]
fn bytes_read_back_and_others_are_refused() {
    let set = Features::from_iter(0..9);
    let (full, short, tallies) = (set.min_hash(), set.min_hash().to_b_bit(3).unwrap(), set.sim_hash());
    assert_eq!(MinHash::from_bytes(&full.to_bytes()).unwrap(), full);
    assert_eq!(BBitMinHash::from_bytes(&short.to_bytes()).unwrap(), short);
    assert_eq!(SimHash::from_bytes(&tallies.to_bytes()).unwrap(), tallies);
    assert_eq!(short.to_bytes().len(), 6 + 3 * 16);

    assert!(MinHash::from_bytes(&full.to_bytes()[..1000]).is_err());
    assert!(SimHash::from_bytes(&full.to_bytes()).is_err());
    assert!(BBitMinHash::from_bytes(b"RBMH\x01\x00").is_err());
    assert!(full.to_b_bit(0).is_err() && full.to_b_bit(17).is_err());
    assert!(short.similarity(&full.to_b_bit(4).unwrap()).is_err());
}

#[test]
fn features_tell_apart_what_json_does() {
    let values = |json: &str| Features::values(json.parse::<Document>().unwrap().root());
    let distinct = [
        r#"{"a":null}"#,
        r#"{"a":[]}"#,
        r#"{"a":{}}"#,
        r#"{"a":[null]}"#,
        r#"{"a":"1"}"#,
        r#"{"a":1}"#,
        r#"{"a":1.5}"#,
        // The bits of 1.5.
        r#"{"a":4609434218613702656}"#,
        r#"{"a":4609434218613702657}"#,
        r#"{"a.b":1}"#,
        r#"{"a":{"b":1}}"#,
        "{}",
        "1",
    ];
    for (a, b) in distinct.iter().flat_map(|a| distinct.map(|b| (*a, b))) {
        assert_eq!(values(a).jaccard(&values(b)), f64::from(a == b), "{a} and {b}");
    }
    assert_eq!(values(r#"{"a":[1,2,1],"b":"x"}"#), values(r#"{"b":"\u0078","a":[2.0,1]}"#));
}

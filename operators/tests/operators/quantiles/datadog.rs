//! `DdSketch` to and from Datadog's protobuf, against messages put together byte by byte.

use std::f64::consts::LN_2;

use rand::RngExt;
use recant_operators::Quantile;
use recant_operators::sketch::DatadogConvention::{GoAndJava, Python};
use recant_operators::sketch::{DdSketch, ErrorBound, Sketch};

use super::{assert_damage_is_harmless, is_malformed, percentiles, value};
use crate::generate::{changes, seeds};

fn double(field: u8, value: f64) -> Vec<u8> {
    [&[field << 3 | 1][..], &value.to_le_bytes()].concat()
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number > 127 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn signed(field: u8, number: i32) -> Vec<u8> {
    [vec![field << 3], varint(((number << 1) ^ (number >> 31)) as u32 as usize)].concat()
}

fn nested(field: u8, parts: &[Vec<u8>]) -> Vec<u8> {
    let body = parts.concat();
    [vec![field << 3 | 2], varint(body.len()), body].concat()
}

fn map_entry(bin: i32, count: f64) -> Vec<u8> {
    nested(1, &[signed(1, bin), double(2, count)])
}

fn message(gamma: f64, offset: f64, interpolation: u8, positive: &[Vec<u8>]) -> Vec<u8> {
    [nested(1, &[double(1, gamma), double(2, offset), vec![3 << 3, interpolation]]), nested(2, positive)].concat()
}

#[test]
fn the_contiguous_form_is_written_and_both_forms_are_read() {
    let mut sketch = DdSketch::new(0.5).unwrap();
    [(3, 5), (16, 1), (0, 2)].into_iter().for_each(|(value, diff)| sketch.update(value.into(), diff));
    for (convention, first) in [(Python, 2), (GoAndJava, 1)] {
        let store = [nested(2, &[5.0, 0.0, 1.0].map(|count: f64| count.to_le_bytes().to_vec())), signed(3, first)];
        let bytes = [nested(1, &[double(1, 2.0)]), nested(2, &store), nested(3, &[]), double(4, 2.0)].concat();
        assert_eq!(sketch.to_datadog(convention), bytes);

        let both = message(2.0, 1.0, 0, &[map_entry(first, 7.0), map_entry(first + 1, 1.0), store.concat()]);
        let read = DdSketch::from_datadog(&both, convention).unwrap();
        assert_eq!(read.positive_buckets().collect::<Vec<_>>(), [(0, 12), (1, 1), (2, 1)]);
    }
}

#[test]
fn a_round_trip_loses_only_nans() {
    for (mut random, (accuracy, wild_share)) in seeds(4).zip([(0.0001, 0.0), (0.01, 0.0), (0.1, 1.0), (0.9, 1.0)]) {
        let mut sketch = DdSketch::new(accuracy).unwrap();
        for (value, diff) in changes(&mut random, 200, |random, _| value(random, wild_share)) {
            sketch.update(value, diff);
        }
        sketch.update(f64::from_bits(u64::from(wild_share > 0.0)).into(), 1);
        let all = |s: &DdSketch| (percentiles(|q| s.quantile(q)), s.count(), s.error_bound(), s.to_bytes());
        assert_eq!(all(&DdSketch::from_bytes(&sketch.to_bytes()).unwrap()), all(&sketch));
        assert_eq!(all(&DdSketch::from_datadog(&sketch.to_datadog(GoAndJava), GoAndJava).unwrap()), all(&sketch));
    }
}

#[test]
fn an_import_of_any_mapping_keeps_the_bound_that_it_states() {
    type StandIn = fn(f64) -> f64;
    let interpolations: [(StandIn, f64); 5] = [
        (|s| (1.0 + s).log2(), 1.0 / LN_2),
        (|s| s, 1.0),
        (|s| s * (4.0 - s) / 3.0, 4.0 / 3.0),
        (|s| (6.0 * s.powi(3) - 21.0 * s * s + 50.0 * s) / 35.0, 10.0 / 7.0),
        (|s| (-2.0 * s.powi(4) + 8.0 * s.powi(3) - 17.0 * s * s + 36.0 * s) / 25.0, 36.0 / 25.0),
    ];
    let ratio: f64 = 1.01 / 0.99;
    for (mut random, (interpolation, (stand_in, slope))) in seeds(5).zip((0..).zip(interpolations)) {
        for _ in 0..500 {
            let (exponent, fraction) = (random.random_range(-900..900), random.random::<f64>());
            let item = (1.0 + fraction) * 2f64.powi(exponent);
            let position = (f64::from(exponent) + stand_in(fraction)) / (slope * ratio.ln());
            let go = (GoAndJava, ratio.powf(slope * LN_2), 7.25, (position + 7.25).floor());
            for (convention, gamma, offset, bin) in [go, (Python, ratio, -3.0, position.ceil() - 3.0)] {
                let bytes = message(gamma, offset, interpolation, &[map_entry(bin as i32, 1.0)]);
                let mut sketch = DdSketch::default();
                sketch.merge(&DdSketch::from_datadog(&bytes, convention).unwrap()).unwrap();
                let ErrorBound::Relative(bound) = sketch.error_bound() else { panic!("no relative bound") };
                let error = (sketch.quantile(Quantile::MEDIAN).unwrap().to_f64() / item - 1.0).abs();
                assert!(error <= bound && bound < 0.0155, "{error} and {bound} for {item}, {convention:?}");
            }
        }
    }
}

#[test]
fn damaged_messages_are_refused_or_harmless() {
    let one = [map_entry(1, 1.0)];
    let mut refused = vec![vec![], message(2.0, f64::NAN, 0, &one), message(2.0, 0.0, 5, &one)];
    refused.extend([1.0, -2.0, f64::NAN, f64::INFINITY].map(|gamma| message(gamma, 0.0, 0, &one)));
    refused.extend([0.5, f64::NAN, f64::INFINITY, 1e19].map(|count| message(2.0, 0.0, 0, &[map_entry(1, count)])));
    refused.extend([5e18, -5e18].map(|count| message(2.0, 0.0, 0, &[map_entry(1, count), map_entry(2, count)])));
    for gamma in [2.0, 1.02] {
        refused.extend([i32::MIN, i32::MAX].map(|bin| message(gamma, 0.0, 0, &[map_entry(bin, 1.0)])));
    }
    assert!(refused.iter().all(|bytes| is_malformed(DdSketch::from_bytes(bytes))));

    let store = [map_entry(-300, 2.0), nested(2, &vec![3f64.to_le_bytes().to_vec(); 4]), signed(3, 200)];
    for bytes in [message(2.0, 0.0, 0, &store), message(1.02, 0.5, 3, &store)] {
        assert!(is_malformed(DdSketch::from_bytes(&bytes[..bytes.len() - 1])));
        assert_damage_is_harmless(&bytes, DdSketch::from_bytes, |sketch| {
            sketch.quantile(Quantile::MEDIAN);
        });
    }
}

//! `TDigest` against sorted values, and against DataSketches.

use std::path::Path;

use datasketches::tdigest::TDigestMut;
use rand::RngExt;
use recant_operators::sketch::{Sketch, TDigest};
use recant_operators::{Number, Quantile};

use super::{assert_damage_is_harmless, assert_merge_is_refused, assert_only_the_whole_is_read, percentiles};
use crate::generate::{NUMBER_KINDS, number_of_kind, pick, seeds, wild_number};

fn of(k: u16, values: impl IntoIterator<Item = (f64, u64)>) -> TDigest {
    let mut digest = TDigest::new(k).unwrap();
    values.into_iter().for_each(|(value, weight)| digest.update(value.into(), weight));
    digest
}

fn estimates(digest: &TDigest) -> Vec<f64> {
    percentiles(|q| digest.quantile(q).unwrap().to_f64())
}

#[test]
fn quantiles_rise_from_the_least_value_to_the_greatest() {
    for (mut random, kind) in seeds(36).zip((0..=NUMBER_KINDS).cycle()) {
        let weights = pick(&mut random, &[[1, 1, 1], [1, 2, 400], [1, 7, 1 << 55]]);
        let mut values = Vec::new();
        for _ in 0..pick(&mut random, &[2, 30, 300]) {
            let value = if kind == NUMBER_KINDS { wild_number(&mut random) } else { number_of_kind(&mut random, kind) };
            values.push((value.to_f64(), pick(&mut random, &weights)));
        }
        let (first, second) = values.split_at(values.len() / 2);
        let mut digest = of(10, first.to_vec());
        digest.merge(&of(10, second.to_vec())).unwrap();
        values.retain(|value| !value.0.is_nan());
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let estimates = estimates(&digest);
        assert!(estimates.is_sorted(), "{estimates:?}");
        assert_eq!((estimates[0], estimates[100]), (values[0].0, values[values.len() - 1].0));
        assert_eq!(digest.count(), values.iter().map(|value| value.1).sum::<u64>());

        let read = TDigest::from_bytes(&digest.to_bytes()).unwrap();
        assert_eq!((read.to_bytes(), read.count()), (digest.to_bytes(), digest.count() - digest.infinite_count()));
        assert!(digest.infinite_count() > 0 || self::estimates(&read) == estimates);
    }
}

#[test]
fn ranks_are_near_the_truth_and_datasketches_reads_the_same() {
    for mut random in seeds(2) {
        let mut values: Vec<_> = (0..20_000).map(|_| -random.random::<f64>().ln()).collect();
        let mut digest = of(100, []);
        values.chunks(700).for_each(|part| digest.merge(&of(100, part.iter().map(|&value| (value, 1)))).unwrap());
        assert!(digest.to_bytes().len() < 16 * 210);
        values.sort_by(f64::total_cmp);
        let mut theirs = TDigestMut::deserialize(&digest.to_bytes()).unwrap();
        for (percent, estimate) in (0..).map(f64::from).zip(estimates(&digest)) {
            let below = values.partition_point(|&value| value < estimate) as f64;
            assert!((below / 200.0 - percent).abs() < 1.0, "{below} values are below percentile {percent}");
            assert!((theirs.quantile(percent / 100.0).unwrap().unwrap() - estimate).abs() < 1e-9);
        }
    }
}

#[test]
fn repeats_are_not_smeared() {
    let weighted = [(0.3, 400), (0.9, 200), (50.0, 1)];
    let singly = weighted.into_iter().flat_map(|(value, weight)| vec![(value, 1); weight as usize]);
    let expected = [vec![0.3; 67], vec![0.9; 33], vec![50.0]].concat();
    for digest in [of(100, weighted), of(100, singly)] {
        assert_eq!(estimates(&digest), expected);
        let mut theirs = TDigestMut::deserialize(&digest.to_bytes()).unwrap();
        assert_eq!(percentiles(|q| theirs.quantile(q.to_f64()).unwrap().unwrap()), expected);
    }
}

#[test]
fn extremes_are_counted_and_unlike_digests_refused() {
    let digest = of(10, [(f64::NEG_INFINITY, 10), (2.0, 80), (f64::INFINITY, 10), (f64::NAN, 3), (7.0, 0)]);
    let read = |q| digest.quantile(Quantile::new(q).unwrap()).unwrap().to_f64();
    assert_eq!([0.095, 0.105, 0.895, 0.905].map(read), [f64::NEG_INFINITY, 2.0, 2.0, f64::INFINITY]);
    assert_eq!((digest.count(), digest.infinite_count(), digest.nan_count()), (100, 20, 3));
    assert_eq!(of(10, [(1.0, u64::MAX), (2.0, u64::MAX), (f64::INFINITY, 1)]).count(), u64::MAX);
    assert!(of(10, [(1.0, 0)]).is_zero() && !of(10, [(f64::NAN, 1)]).is_zero());
    assert_merge_is_refused(digest, &of(11, [(1.0, 1)]));
    assert!(TDigest::new(9).is_err());
}

#[test]
fn damaged_bytes_are_refused_or_harmless() {
    let doubles = |values: &[f64]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>();
    let floats = |values: &[f32]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>();
    let verbose = [vec![0, 0, 0, 1], doubles(&[1.0, 9.0, 100.0]), vec![0, 0, 0, 2], doubles(&[3.0, 2.0, 4.0, 8.0])];
    let small = [
        vec![0, 0, 0, 2],
        doubles(&[1.0, 9.0]),
        floats(&[100.0]),
        vec![0, 0, 0, 0, 0, 2],
        floats(&[3.0, 2.0, 4.0, 8.0]),
    ];
    let mut buffered = [of(10, [(1.0, 5), (9.0, 7)]).to_bytes(), 4f64.to_le_bytes().to_vec()].concat();
    buffered[12] = 1;
    let ours = [0, 1, 12].map(|count| of(10, (0..count).map(|value| (f64::from(value), 1))).to_bytes());
    for bytes in ours.into_iter().chain([verbose.concat(), small.concat(), buffered]) {
        assert_only_the_whole_is_read(&bytes, TDigest::from_bytes);
        assert_damage_is_harmless(&bytes, TDigest::from_bytes, |digest| {
            assert!([0.0, 0.3, 0.7, 1.0].map(|q| digest.quantile(Quantile::new(q).unwrap())).is_sorted());
            assert!(TDigest::from_bytes(&digest.to_bytes()).is_ok());
        });
    }
}

/// DataSketches 5.2 interpolates from the upper centroid down to the lower, so its quantiles fall as q rises between
/// the two. Returns its answer where ours is `estimate`: the mirror image in the gap between their means.
fn mirrored(digest: &TDigest, estimate: f64) -> f64 {
    let bytes = digest.to_bytes();
    let means: Vec<_> = bytes.as_chunks().0.iter().skip(4).step_by(2).map(|mean| f64::from_le_bytes(*mean)).collect();
    let gap = means.windows(2).find(|gap| gap[0] < estimate && estimate < gap[1]);
    gap.map_or(estimate, |gap| gap[0] + gap[1] - estimate)
}

#[test]
#[ignore = "needs the public data sets"]
fn the_files_of_datasketches_are_read() {
    let folder = Path::new(&std::env::var("RECANT_DATA").unwrap()).join("datasketches");
    let expected = std::fs::read_to_string(folder.join("tdigest_expected.csv")).unwrap();
    assert_eq!(expected.lines().skip(1).count(), 26);
    for line in expected.lines().skip(1) {
        let fields: Vec<_> = line.split(',').collect();
        let mut digest = TDigest::from_bytes(&std::fs::read(folder.join(fields[0])).unwrap()).unwrap();
        assert_eq!(digest.count().to_string(), fields[1]);
        digest.merge(&of(fields[2].parse().unwrap(), [])).unwrap();
        for (q, expected) in [0.0, 1.0, 0.5, 0.99].into_iter().zip(&fields[3..]) {
            let estimate = digest.quantile(Quantile::new(q).unwrap()).map(Number::to_f64);
            let Some(estimate) = estimate else {
                assert_eq!(*expected, "");
                continue;
            };
            let (min, n) = (fields[3].parse::<f64>().unwrap(), digest.count() as f64);
            assert!((estimate - min - q * n).abs() <= 1.0 + 0.005 * n, "{estimate} at {q} of {line}");
            let error = mirrored(&digest, estimate) - expected.parse::<f64>().unwrap();
            assert!(error.abs() < 1e-6, "{estimate} at {q} of {line} is off by {error}");
        }
    }
}

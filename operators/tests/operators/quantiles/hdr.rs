//! `HdrHistogram` against the `hdrhistogram` crate.

use hdrhistogram::Histogram;
use hdrhistogram::serialization::{Deserializer, Serializer, V2DeflateSerializer, V2Serializer};
use rand::RngExt;
use recant_operators::sketch::{ErrorBound, HdrHistogram, Sketch};
use recant_operators::{Number, Quantile};

use super::{assert_damage_is_harmless, assert_merge_is_refused, assert_only_the_whole_is_read, percentiles};
use crate::generate::{pick, seeds};
use crate::model::ranks;

fn of(digits: u8, values: &[(Number, isize)]) -> HdrHistogram {
    let mut histogram = HdrHistogram::new(digits).unwrap();
    values.iter().for_each(|&(value, diff)| histogram.update(value, diff));
    histogram
}

fn encodings(histogram: &Histogram<u64>) -> [Vec<u8>; 2] {
    let (mut plain, mut compressed) = (Vec::new(), Vec::new());
    V2Serializer::new().serialize(histogram, &mut plain).unwrap();
    V2DeflateSerializer::new().serialize(histogram, &mut compressed).unwrap();
    [plain, compressed]
}

fn recorded(histogram: &Histogram<u64>) -> Vec<(u64, u64)> {
    histogram.iter_recorded().map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value())).collect()
}

#[test]
fn quantiles_and_bytes_agree_with_the_crate() {
    for (mut random, (digits, bits)) in seeds(5).zip([(1, 64), (2, 64), (3, 40), (4, 18), (5, 19)]) {
        let (mut ours, mut theirs) = (of(digits, &[]), Histogram::<u64>::new(digits).unwrap());
        let largest = u64::MAX >> (64 - bits);
        for position in 0..300 {
            let value =
                if position == 0 { largest } else { random.random::<u64>() >> random.random_range(64 - bits..64) };
            let count = if (digits, position) == (1, 9) { 1 << 60 } else { pick(&mut random, &[1, 1, 2, 200]) };
            ours.update(value.into(), count);
            theirs.record_n(value, count as u64).unwrap();
            let ErrorBound::Relative(bound) = ours.error_bound() else { panic!("no relative bound") };
            assert!((theirs.highest_equivalent(value) - value) as f64 <= bound * value as f64);
        }
        // The crate's last bucket ends one short of the greatest value that it holds.
        let mended = |value| if value == u64::MAX - 1 { u64::MAX } else { value };
        // The crate computes its rank in floats, so only its buckets are used.
        let buckets: Vec<_> = recorded(&theirs).into_iter().map(|(top, n)| (mended(top).into(), n as isize)).collect();
        let mut expected: Vec<_> = (0..=100).map(|percent| ranks::percentile(&buckets, percent)).collect();
        expected[0] = Some(theirs.min().into());
        assert_eq!(percentiles(|q| ours.quantile(q)), expected);

        let bytes = ours.to_bytes();
        let read: Histogram<u64> = Deserializer::new().deserialize(&mut &bytes[..]).unwrap();
        assert_eq!(recorded(&read), recorded(&theirs));
        for encoding in encodings(&theirs) {
            assert_eq!(HdrHistogram::from_bytes(&encoding).unwrap().to_bytes(), bytes);
        }
    }
}

#[test]
fn fractions_and_values_out_of_range_are_counted_apart() {
    let outside = [f64::NAN, 0.25, -3.0, 2f64.powi(64), f64::INFINITY].map(|value| (value.into(), 1));
    assert!(outside.iter().all(|&(value, _)| !HdrHistogram::holds(value)));
    assert!([0.into(), 2.0.into(), u64::MAX.into()].into_iter().all(HdrHistogram::holds));
    let mut histogram = of(3, &outside);
    assert_eq!(
        (histogram.outside_count(), histogram.quantile(Quantile::MEDIAN), histogram.is_zero()),
        (5, None, false)
    );
    histogram.update(Number::decimal(30, -1), 1);
    assert_eq!((histogram.count(), histogram.quantile(Quantile::MEDIAN)), (1, Some(3.into())));
    histogram.update(8.into(), -1);
    assert_eq!(histogram.to_bytes(), of(3, &[(3.into(), 1)]).to_bytes());
}

#[test]
fn an_import_of_wider_buckets_promises_nothing() {
    let mut theirs = Histogram::<u64>::new_with_bounds(1_000, 1 << 40, 2).unwrap();
    for (value, has_bound) in [(1 << 30, true), (700, false)] {
        theirs.record(value).unwrap();
        let mut ours = of(2, &[]);
        ours.merge(&HdrHistogram::from_bytes(&encodings(&theirs)[0]).unwrap()).unwrap();
        assert_eq!(ours.quantile(Quantile::MEDIAN), Some(theirs.value_at_quantile(0.5).into()));
        assert_eq!(ours.error_bound() != ErrorBound::None, has_bound);
    }
}

#[test]
fn few_values_take_little_room_and_unlike_digits_are_refused() {
    let wide = of(5, &[(0.into(), 1), (u64::MAX.into(), 1)]);
    assert!(wide.heap_bytes() <= 64 && wide.to_bytes().len() < 80);
    assert!(HdrHistogram::from_bytes(&of(5, &[]).to_bytes()).unwrap().is_zero());
    assert_merge_is_refused(wide, &of(4, &[(1.into(), 1)]));
    assert!(HdrHistogram::new(0).is_err() && HdrHistogram::new(6).is_err());
}

#[test]
fn a_dense_histogram_is_read_and_compressed_junk_is_not() {
    let mut theirs = Histogram::<u64>::new(5).unwrap();
    (0..100_000).for_each(|value| theirs.record(value).unwrap());
    let ours = HdrHistogram::from_bytes(&encodings(&theirs)[1]).unwrap();
    assert_eq!((ours.count(), ours.quantile(Quantile::MEDIAN)), (100_000, Some(49_999.into())));

    let zeros = miniz_oxide::deflate::compress_to_vec_zlib(&vec![0; 1 << 20], 1);
    let bytes = [&ours.to_bytes()[..4], &(zeros.len() as u32).to_be_bytes(), &zeros].concat();
    assert!(super::is_malformed(HdrHistogram::from_bytes(&bytes)));
}

#[test]
fn counts_whose_total_overflows_are_refused() {
    let read = |last| HdrHistogram::from_bytes(&of(2, &[(1.into(), isize::MAX - 1), (2.into(), last)]).to_bytes());
    assert_eq!(read(1).unwrap().count(), i64::MAX);
    assert!(super::is_malformed(read(2)));
}

#[test]
fn damaged_bytes_are_refused_or_harmless() {
    let mut theirs = Histogram::<u64>::new(2).unwrap();
    (0..20).for_each(|power| theirs.record_n(3u64.pow(power), 1 << power).unwrap());
    for bytes in encodings(&theirs) {
        assert_only_the_whole_is_read(&bytes, HdrHistogram::from_bytes);
        assert_damage_is_harmless(&bytes, HdrHistogram::from_bytes, |histogram| {
            histogram.quantile(Quantile::MEDIAN);
        });
    }
}

//! Leading digits and histograms.

use rand::RngExt;
use recant_operators::prelude::*;
use recant_operators::profile::NumberProfile;

use super::of_values;
use crate::generate::{NUMBER_KINDS, number_of_kind, seeds};

fn numbers<V: ToString>(values: impl IntoIterator<Item = (V, isize)>) -> NumberProfile {
    of_values(&Profiler::exact(), values).numbers.unwrap()
}

#[test]
fn leading_digits_are_those_of_the_decimal_text() {
    let texts =
        ["0.1", "-2e-7", "0.3", "4e300", "59", "0.6", "0.07", "8999999999999999999", "99999999999999999999", "0"];
    let counts = [30, 18, 12, 10, 8, 7, 6, 5, 14, 500];
    let benford = numbers(texts.into_iter().zip(counts)).benford.unwrap();
    assert_eq!(benford.digits, [30, 18, 12, 10, 8, 7, 6, 5, 14]);
    // From scipy.stats.chisquare and numpy.
    assert!((benford.chi_squared.to_f64() - 16.793627943630).abs() < 1e-9, "{benford:?}");
    assert!((benford.deviation.to_f64() - 0.01811449704712).abs() < 1e-12, "{benford:?}");
}

#[test]
fn benford_needs_enough_numbers_that_are_spread_out() {
    let applies =
        |values: std::ops::RangeInclusive<i64>, power| numbers(values.map(|n| (n.pow(power), 1))).benford.is_some();
    assert_eq!([applies(1..=110, 3), applies(0..=109, 3), applies(-110..=-1, 3)], [true, false, true]);
    assert!(!applies(1..=5000, 1), "those are identifiers");
    assert!(numbers([1, 20, 300, 4000].map(|n| (n, 100))).benford.is_none());
}

#[test]
fn a_histogram_has_round_edges_and_leaves_out_a_wild_value() {
    let histogram = numbers((3..=99).map(|n| (n, 2)).chain([(1_000_000, 1)])).histogram.unwrap();
    assert_eq!((histogram.from, histogram.to, histogram.is_logarithmic), (0.into(), 100.into(), false));
    assert_eq!(histogram.counts, [vec![4], vec![10; 19]].concat());

    let histogram = numbers([1, 20, 300, 4000, 5e9 as i64].map(|n| (n, 1))).histogram.unwrap();
    assert_eq!((histogram.from, histogram.to, histogram.is_logarithmic), (1.into(), 1e10.into(), true));
    assert!(numbers([(7, 5)]).histogram.is_none());

    let just_below_an_edge = [Number::decimal(29_999_999_999_999_999, -17), 1.into()];
    assert_eq!(numbers(just_below_an_edge.iter().map(|n| (n, 1))).histogram.unwrap().counts.iter().sum::<i64>(), 2);
}

#[test]
fn a_histogram_of_any_numbers_counts_those_between_its_ends() {
    let mut drawn = 0;
    for (mut random, kind) in seeds(48).zip((0..NUMBER_KINDS).cycle()) {
        let values = (0..random.random_range(2..300)).map(|_| number_of_kind(&mut random, kind));
        let values: Vec<_> = values.filter(|value| value.is_finite()).collect();
        let Some(histogram) = numbers(values.iter().map(|value| (value, 1))).histogram else { continue };
        let inside = values.iter().filter(|value| (histogram.from..histogram.to).contains(value)).count();
        assert!(inside * 100 >= values.len() * 98 && histogram.counts.len() <= 22, "{histogram:?}");
        assert_eq!(histogram.counts.iter().sum::<i64>(), inside as i64);
        drawn += 1;
    }
    assert!(drawn > 30, "only {drawn} histograms");
}

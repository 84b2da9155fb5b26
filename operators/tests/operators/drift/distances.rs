//! The plain functions.

use recant_operators::Number;
use recant_operators::drift::{jensen_shannon, wasserstein};

use super::model::{checked_jsd, checked_wasserstein, counts};
use crate::generate::{NUMBER_KINDS, changes, number_of_kind, seeds, wild_number};
use crate::harness::{Batch, inserts, net};

fn distances(a: &Batch<Number>, b: &Batch<Number>) -> [Option<f64>; 2] {
    [jensen_shannon(&counts(a), &counts(b)), wasserstein(&counts(a), &counts(b))].map(|d| d.map(Number::to_f64))
}

fn each_once<const N: usize>(values: [impl Into<Number>; N]) -> Batch<Number> {
    inserts(values.map(Into::into))
}

#[test]
fn both_distances_follow_their_formulas_and_are_symmetric() {
    for (mut random, kind) in seeds(180).zip((0..=NUMBER_KINDS).cycle()) {
        let [a, b] = [(); 2].map(|()| {
            net(&[changes(&mut random, 25, |random, _| match kind {
                NUMBER_KINDS => wild_number(random),
                _ => number_of_kind(random, kind),
            })])
        });
        assert!(checked_jsd(&a, &b).is_none_or(|jsd| (0.0..=1.0).contains(&jsd.to_f64())));
        checked_wasserstein(&a, &b);
        assert_eq!(distances(&a, &b), distances(&b, &a));
    }
}

#[test]
fn equal_shares_give_exactly_zero() {
    let values = [0.1, 0.7, f64::INFINITY, f64::NAN].map(Number::from);
    let times = |factor: isize| values.into_iter().zip([1, 3, 7, 2].map(|count| count * factor)).collect();
    assert_eq!(distances(&times(3), &times(7)), [Some(0.0); 2]);
    assert_eq!(distances(&times(3_000_000_000_000), &times(7_000_000_000_001)), [Some(0.0); 2]);
}

#[test]
fn any_shift_that_leaves_no_value_in_common_has_a_divergence_of_one() {
    assert_eq!(distances(&each_once([100.0]), &each_once([100.25])), [Some(1.0), Some(0.25)]);
    let ids = |offset: i64| each_once([0, 2, 4].map(|id| (1_i64 << 60) + id + offset));
    assert_eq!(distances(&ids(0), &ids(1)), [Some(1.0); 2]);
}

#[test]
fn a_tiny_divergence_keeps_its_digits() {
    const HALF: isize = 1_000_000_000_000;
    let coin = |lean| vec![(0.into(), HALF + lean), (1.into(), HALF - lean)];
    let [Some(jsd), Some(moved)] = distances(&coin(0), &coin(1)) else { panic!() };
    // For shares of 1/2 and 1/2 + e, it tends to e^2 / (2 ln 2).
    let e = 0.5 / HALF as f64;
    assert!((jsd / (e * e / 2.0 / 2_f64.ln()) - 1.0).abs() < 1e-14, "{jsd}");
    assert!((moved / e - 1.0).abs() < 1e-15, "{moved}");
}

#[test]
fn an_empty_side_has_no_distance() {
    assert_eq!(distances(&each_once([1]), &vec![(1.into(), -1)]), [None; 2]);
    assert_eq!(distances(&each_once([1]), &each_once([f64::NAN])), [Some(1.0), None]);
}

#[test]
fn only_an_unequal_share_of_infinity_is_infinitely_far() {
    let moved = |a, b| distances(&each_once::<2>(a), &each_once::<2>(b))[1];
    assert_eq!(moved([1.0, f64::INFINITY], [5.0, f64::INFINITY]), Some(2.0));
    assert_eq!(moved([1.0, f64::NEG_INFINITY], [1.0, 2.0]), Some(f64::INFINITY));
    assert_eq!(moved([f64::MIN, f64::MAX], [f64::MAX, f64::MAX]), Some(f64::MAX));
}

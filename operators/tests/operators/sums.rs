//! `ExactSum` and `Moments` against unbounded arithmetic.

use recant_operators::Number;
use recant_operators::exact::{ExactSum, Moments};

use crate::generate::{NUMBER_KINDS, Random, changes, number_of_kind, pick, scattered, seeds, undo, wild_number};
use crate::harness::{Batch, inserts, net};
use crate::model::arithmetic;

fn merged(parts: &[Batch<Number>]) -> (ExactSum, Moments) {
    let mut total = (ExactSum::default(), Moments::default());
    for part in parts {
        let (mut sum, mut moments) = (ExactSum::default(), Moments::default());
        for &(value, diff) in part {
            sum.update(value, diff);
            moments.update(value, diff);
        }
        total.0.merge(&sum);
        total.1.merge(&moments);
    }
    total
}

fn check(random: &mut Random, changes: &[(Number, isize)]) {
    let values = net(&[changes.to_vec()]);
    let expected = (arithmetic::sum(&values), arithmetic::mean(&values), arithmetic::spread(&values));
    for parts in [1, 2, 5] {
        let mut parts = scattered(random, changes, parts);
        let (sum, moments) = merged(&parts);
        assert_eq!((sum.sum(), sum.mean(), (moments.variance(), moments.std_dev())), expected, "{parts:?}");
        parts.push(undo(std::slice::from_ref(&values)));
        let (sum, moments) = merged(&parts);
        assert!(sum.is_zero() && moments.is_zero(), "{parts:?}");
    }
}

#[test]
fn numbers_of_each_kind_are_summed_exactly_and_rounded_once() {
    for kind in 0..NUMBER_KINDS {
        for mut random in seeds(60) {
            let count = pick(&mut random, &[2, 3, 4, 12]);
            let changes = changes(&mut random, count, |random, _| number_of_kind(random, kind));
            check(&mut random, &changes);
        }
    }
}

#[test]
fn mixed_numbers_are_summed_exactly_and_rounded_once() {
    for mut random in seeds(150) {
        let changes = changes(&mut random, 12, |random, _| wild_number(random));
        check(&mut random, &changes);
    }
}

#[test]
fn diffs_of_two_to_the_62_carry_and_leave_no_trace() {
    for mut random in seeds(100) {
        let [kept, gone, small] = [(); 3].map(|()| wild_number(&mut random));
        let mut parts = vec![[(gone, 1 << 62), (gone, -1 << 62)].repeat(3), vec![(kept, 1 << 62), (small, 1)]];
        let (sum, moments) = merged(&parts);
        let values = net(&parts.split_off(1));
        assert_eq!((sum.sum(), sum.mean()), (arithmetic::sum(&values), arithmetic::mean(&values)), "{values:?}");
        assert_eq!((moments.variance(), moments.std_dev()), arithmetic::spread(&values), "{values:?}");
    }
}

#[test]
fn ties_round_to_even_and_overflow_is_infinite() {
    let sum = |values: &[f64]| merged(&[inserts(values.iter().map(|&value| value.into()))]).0.sum().unwrap().to_f64();
    let half = f64::EPSILON / 2.0;
    assert_eq!(sum(&[1.0, half]), 1.0);
    assert_eq!(sum(&[1.0, half, 5e-324]), 1.0 + f64::EPSILON);
    assert_eq!(sum(&[1.0 + f64::EPSILON, half]), 1.0 + 2.0 * f64::EPSILON);
    assert_eq!(sum(&[f64::MAX, f64::MAX]), f64::INFINITY);
    assert_eq!(sum(&[f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
}

#[test]
fn a_count_of_zero_is_not_a_zero_state() {
    for (inserted, retracted) in [(8.0, 3.0), (0.5, 0.25), (f64::NAN, 0.0), (5e-324, 1e-323)] {
        let (sum, moments) = merged(&[vec![(inserted.into(), 1), (retracted.into(), -1)]]);
        assert!(sum.count() == 0 && !sum.is_zero() && !moments.is_zero(), "{inserted}");
    }
    assert!(!merged(&[vec![(1.into(), 1), (3.into(), 1), (2.into(), -2)]]).1.is_zero());
}

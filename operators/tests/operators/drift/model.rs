//! The distances by their textbook formulas, in exact fractions where they can be.

use std::collections::BTreeSet;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};
use recant_operators::drift::{self, Drift, Sample};
use recant_operators::exact::ValueCounts;
use recant_operators::{Number, Value};

use crate::harness::Batch;
use crate::model::arithmetic::scaled;
use crate::model::ranks::{live, median};

pub fn counts<V: Ord + Clone>(values: &Batch<V>) -> ValueCounts<V> {
    let mut counts = ValueCounts::default();
    values.iter().for_each(|(value, diff)| counts.update(value.clone(), *diff));
    counts
}

fn count_where<V>(values: &Batch<V>, is_counted: impl Fn(&V) -> bool) -> i64 {
    values.iter().filter(|(value, count)| *count > 0 && is_counted(value)).map(|value| value.1 as i64).sum()
}

fn support<V: Ord>(sides: [&Batch<V>; 2]) -> Vec<&V> {
    let values: BTreeSet<_> = sides.into_iter().flatten().filter(|value| value.1 > 0).map(|value| &value.0).collect();
    values.into_iter().collect()
}

/// What the library gives, after a check that it is H(M) - (H(P) + H(Q)) / 2.
pub fn checked_jsd<V: Ord + Clone>(a: &Batch<V>, b: &Batch<V>) -> Option<Number> {
    let bits = |share: f64| if share > 0.0 { -share * share.log2() } else { 0.0 };
    let term = |value: &V| {
        let [p, q] = [a, b].map(|side| count_where(side, |other| other == value) as f64 / live(side) as f64);
        bits((p + q) / 2.0) - (bits(p) + bits(q)) / 2.0
    };
    let expected = (live(a) > 0 && live(b) > 0).then(|| support([a, b]).into_iter().map(term).sum());
    assert_near(drift::jensen_shannon(&counts(a), &counts(b)), expected, 1e-14)
}

/// What the library gives, after a check that it is the integral of |F - G|.
pub fn checked_wasserstein(a: &Batch<Number>, b: &Batch<Number>) -> Option<Number> {
    let found = drift::wasserstein(&counts(a), &counts(b));
    let [a, b]: [Batch<_>; 2] = [a, b].map(|side| side.iter().copied().filter(|value| !value.0.is_nan()).collect());
    let whole = BigInt::from(live(&a)) * live(&b);
    let below = |side, bound: &Number| BigInt::from(count_where(side, |value| value <= bound));
    let rectangle = |ends: &[&Number]| {
        let height = (below(&a, ends[0]) * live(&b) - below(&b, ends[0]) * live(&a)).abs();
        let width = ends.iter().all(|end| end.is_finite()).then(|| scaled(*ends[1]) - scaled(*ends[0]));
        if height.is_positive() { Some(width? * height) } else { Some(height) }
    };
    let expected = whole.is_positive().then(|| match support([&a, &b]).windows(2).map(rectangle).sum() {
        Some(area) => BigRational::new_raw(area, &whole * scaled(1.into())).to_f64().unwrap(),
        None => f64::INFINITY,
    });
    let slack = if whole.bits() < 64 { 0.0 } else { expected.unwrap_or(0.0).min(f64::MAX) * 1e-15 + 1e-320 };
    assert_near(found, expected, slack)
}

fn assert_near(found: Option<Number>, expected: Option<f64>, slack: f64) -> Option<Number> {
    let is_near = found.map(Number::to_f64).zip(expected).is_some_and(|(a, b)| a == b || (a - b).abs() <= slack);
    assert!(is_near || found.is_none() && expected.is_none(), "{found:?} is not {expected:?}");
    found
}

/// The two distances, and the count, nulls, distinct values and median of each side, and what moved most.
pub type Figures = ([Option<Number>; 2], [([i64; 3], Option<Number>); 2], Vec<(Value, [Number; 2])>);

pub fn unpack(drift: Drift) -> Figures {
    let side = |side: Sample| ([side.count, side.nulls, side.distinct], side.median);
    ([drift.jsd, drift.wasserstein], [drift.old, drift.new].map(side), drift.moved)
}

/// Each side is sorted and distinct.
pub fn figures(sides: [Batch<Value>; 2]) -> Figures {
    let is_value = |(value, count): &(Value, isize)| *count > 0 && *value != Value::NULL;
    let values: [Batch<_>; 2] = sides.clone().map(|side| side.into_iter().filter(is_value).collect());
    let numbers: [Batch<_>; 2] = [0, 1]
        .map(|side| values[side].iter().filter_map(|(value, count)| Some((value.as_number()?, *count))).collect());
    let is_numeric = (0..2).all(|side| numbers[side].len() == values[side].len());
    let sample = |side: usize| {
        let count = live(&sides[side]);
        ([count, count - live(&values[side]), values[side].len() as i64], median(&numbers[side]))
    };
    let wasserstein = checked_wasserstein(&numbers[0], &numbers[1]).filter(|_| is_numeric);
    let counts = |value: &Value| values.each_ref().map(|side| (count_where(side, |own| own == value), live(side)));
    let change = |value: &&Value| {
        let [(a, of_a), (b, of_b)] = counts(value);
        -(BigInt::from(a) * of_b - BigInt::from(b) * of_a).abs()
    };
    let mut moved = support(values.each_ref());
    moved.retain(|value| change(value).is_negative());
    moved.sort_by_key(change);
    let shares = |value: &Value| (value.clone(), counts(value).map(|(count, all)| (count as f64 / all as f64).into()));
    (
        [checked_jsd(&values[0], &values[1]), wasserstein],
        [0, 1].map(sample),
        moved.into_iter().take(3).map(shares).collect(),
    )
}

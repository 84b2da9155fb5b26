//! Two distances between distributions. Both depend on the shares of the values alone, and both are symmetric.

use std::f64::consts::LOG2_E;
use std::iter;

use crate::Number;
use crate::exact::{ExactSum, ValueCounts};

/// The Jensen-Shannon divergence in bits, or `None` if a side is empty.
///
/// It is exactly 0 for equal shares, exactly 1 if no value is on both sides, and otherwise between them and good to 14
/// digits, however small it is. It knows only whether values are equal, not how near they are. It costs O(d) for d
/// distinct values.
///
/// ```
/// use recant_operators::{drift::jensen_shannon, exact::ValueCounts};
///
/// let (mut old, mut new) = (ValueCounts::default(), ValueCounts::default());
/// ["tea", "coffee"].into_iter().for_each(|drink| old.update(drink, 1));
/// ["tea", "coffee", "cocoa"].into_iter().for_each(|drink| new.update(drink, 10));
/// new.update("coffee", -10);
/// assert_eq!(jensen_shannon(&old, &new), Some(0.5.into()));
/// ```
pub fn jensen_shannon<V: Ord + Clone>(a: &ValueCounts<V>, b: &ValueCounts<V>) -> Option<Number> {
    divergence(side_by_side(a.iter(), b.iter()).map(|(_, counts)| counts), [a.count(), b.count()])
}

/// The Wasserstein distance: the area between the two cumulative distributions, which is how far a value moves on
/// average. It is `None` if a side is empty.
///
/// NaN is left out. It is infinite if the sides have different shares of an infinity. It is computed exactly and rounded
/// once while the product of the two counts is below 2<sup>63</sup>, and is good to 15 digits beyond that. It costs
/// O(d) for d distinct values.
///
/// ```
/// use recant_operators::{drift::wasserstein, exact::ValueCounts};
///
/// let (mut old, mut new) = (ValueCounts::default(), ValueCounts::default());
/// [1, 2, 3].into_iter().for_each(|price| old.update(price.into(), 1));
/// [11, 12, 13, 99].into_iter().for_each(|price| new.update(price.into(), 1));
/// new.update(99.into(), -1);
/// assert_eq!(wasserstein(&old, &new), Some(10.into()));
/// ```
pub fn wasserstein(a: &ValueCounts<Number>, b: &ValueCounts<Number>) -> Option<Number> {
    let numbers = side_by_side(a.iter(), b.iter()).map(|(value, counts)| (*value, counts));
    area(numbers.filter(|(value, _)| !value.is_nan()), [a, b].map(|side| side.rank(&Number::NAN)))
}

/// Each value of two rising lists, with its count in each.
pub(super) fn side_by_side<'v, V: Ord + 'v>(
    a: impl Iterator<Item = (&'v V, i64)>,
    b: impl Iterator<Item = (&'v V, i64)>,
) -> impl Iterator<Item = (&'v V, [i64; 2])> {
    let (mut a, mut b) = (a.peekable(), b.peekable());
    iter::from_fn(move || {
        let order = match (a.peek(), b.peek()) {
            (Some(a), Some(b)) => a.0.cmp(b.0),
            (a, b) => b.is_some().cmp(&a.is_some()),
        };
        let next = [a.next_if(|_| order.is_le()), b.next_if(|_| order.is_ge())];
        Some((next[0].or(next[1])?.0, next.map(|entry| entry.map_or(0, |(_, count)| count))))
    })
}

/// A count on each side as a share of its total, over the common denominator, so that equal shares are equal integers.
pub(super) fn shares(counts: [i64; 2], totals: [i64; 2]) -> [u128; 2] {
    let product = |a: i64, b: i64| u128::from(a.unsigned_abs()) * u128::from(b.unsigned_abs());
    [product(counts[0], totals[1]), product(counts[1], totals[0])]
}

/// The common denominator, unless a side is empty.
fn denominator(totals: [i64; 2]) -> Option<u128> {
    totals.iter().all(|&total| total > 0).then(|| shares(totals, totals)[0])
}

pub(super) fn divergence(counts: impl Iterator<Item = [i64; 2]>, totals: [i64; 2]) -> Option<Number> {
    let whole = 2 * denominator(totals)?;
    let (mut bits, mut one_sided) = (ExactSum::default(), 0_u128);
    for [p, q] in counts.map(|counts| shares(counts, totals)).filter(|[p, q]| p != q) {
        if p == 0 || q == 0 {
            one_sided = one_sided.wrapping_add(p + q);
        } else {
            bits.update(excess_bits(p.min(q), p.max(q)).into(), 1);
        }
    }
    bits.update((one_sided as f64).into(), 1);
    Some((bits.sum()?.to_f64() / whole as f64).min(1.0).into())
}

/// p log2(p / m) + q log2(q / m), where m is their mean.
fn excess_bits(p: u128, q: u128) -> f64 {
    let mean = (p + q) as f64 / 2.0;
    let lean = (q - p) as f64 / (p + q) as f64;
    if lean < 0.5 {
        // The two terms nearly cancel when p is near q. These two do not.
        mean * (2.0 * lean * libm::atanh(lean) + libm::log1p(-lean * lean)) * LOG2_E
    } else {
        [p as f64, q as f64].map(|share| share * libm::log2(share / mean)).iter().sum()
    }
}

/// `numbers` rise, and none is NaN.
pub(super) fn area(numbers: impl Iterator<Item = (Number, [i64; 2])>, totals: [i64; 2]) -> Option<Number> {
    let whole = denominator(totals)?;
    let (mut below, mut previous, mut is_infinite) = ([0_i64; 2], Number::ZERO, false);
    // The rectangles between the two curves: where each starts and ends, and its height times `whole`.
    let rectangles = numbers.filter_map(|(value, counts)| {
        let ([p, q], from) = (shares(below, totals), std::mem::replace(&mut previous, value));
        below = [0, 1].map(|side| below[side].wrapping_add(counts[side]));
        is_infinite |= p != q && !(from.is_finite() && value.is_finite());
        (p != q).then(|| (from, value, p.abs_diff(q)))
    });
    let area = if let Ok(whole) = isize::try_from(whole) {
        let terms = rectangles.flat_map(|(from, to, height)| [(to, height as isize), (from, -(height as isize))]);
        ExactSum::quotient(terms, whole)
    } else {
        // A width can overflow, but half of one cannot.
        let half_width = |from, to| ExactSum::quotient([(to, 1), (from, -1)], 2).to_f64();
        let halves = rectangles.map(|(from, to, height)| half_width(from, to) * (height as f64 / whole as f64));
        ExactSum::quotient(halves.map(|half| (half.into(), 2)), 1)
    };
    Some(if is_infinite { f64::INFINITY.into() } else { area })
}

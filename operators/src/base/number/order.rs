//! The order of numbers, which rounds none of them.

use std::cmp::Ordering;

use num_bigint::BigInt;

use super::{Decimal, FLOAT, Number, decompose};

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.tag, other.tag) {
            (FLOAT, FLOAT) => f64::from_bits(self.low).total_cmp(&f64::from_bits(other.low)),
            (a, b) if a == b => self.digits().cmp(&other.digits()),
            _ => unlike(self, other),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The order of two numbers that differ in their form or their exponent.
#[inline(never)]
fn unlike(a: &Number, b: &Number) -> Ordering {
    // Rounding never swaps two numbers, so only a tie of the nearest floats needs more.
    let (near_a, near_b) = match (a.as_decimal(), b.as_decimal()) {
        (Some(a), Some(b)) if a.exponent > b.exponent => return coarse_and_fine(a, b),
        (Some(a), Some(b)) => return coarse_and_fine(b, a).reverse(),
        _ => (a.to_f64(), b.to_f64()),
    };
    near_a.total_cmp(&near_b).then_with(|| match a.as_decimal() {
        Some(a) => decimal_and_float(a, near_b),
        None => b.as_decimal().map_or(Ordering::Equal, |b| decimal_and_float(b, near_a).reverse()),
    })
}

/// `coarse` has the greater exponent. If its digits overflow at the other's, it is zero or the farther from zero.
#[inline]
fn coarse_and_fine(coarse: Decimal, fine: Decimal) -> Ordering {
    match coarse.digits_at(fine.exponent) {
        Some(digits) => digits.cmp(&fine.digits),
        None => coarse.digits.cmp(&0).then(0.cmp(&fine.digits)),
    }
}

#[cold]
fn decimal_and_float(Decimal { digits, exponent: tens }: Decimal, float: f64) -> Ordering {
    let (mantissa, twos) = decompose(float);
    let scaled = |n: i128, tens: i32, twos: i32| (BigInt::from(10).pow(tens.max(0) as u32) * n) << twos.max(0);
    scaled(digits, tens, -twos).cmp(&scaled(mantissa.into(), -tens, twos))
}

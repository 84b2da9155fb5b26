//! Sums and moments of (value, net count) in unbounded integers, rounded by `num-rational`.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use recant_operators::Number;

type Values = [(Number, isize)];

/// Every finite float is a multiple of 2^-1074.
const SCALE: usize = 1074;

/// A finite number times 2^`SCALE`.
pub fn scaled(number: Number) -> BigInt {
    let exact = match number.to_i128() {
        Some(integer) => BigRational::from_integer(integer.into()),
        None => BigRational::from_float(number.to_f64()).unwrap(),
    };
    (exact.numer() << SCALE) / exact.denom()
}

/// From 2^64 on, a whole number that a float can hold counts as that float.
fn is_float(number: Number) -> bool {
    number.to_i128().is_none_or(|whole| whole.unsigned_abs() >= 1 << 64 && whole as f64 as i128 == whole)
}

fn weight(values: &Values, counts: impl Fn(Number) -> bool) -> isize {
    values.iter().filter(|value| counts(value.0)).map(|value| value.1).sum()
}

fn power_sum(values: &Values, power: u32) -> BigInt {
    values.iter().filter(|value| value.0.is_finite()).map(|&(value, count)| scaled(value).pow(power) * count).sum()
}

fn round(numerator: BigInt, denominator: BigInt) -> Number {
    BigRational::new_raw(numerator * denominator.signum(), denominator.abs()).to_f64().unwrap().into()
}

fn non_finite(values: &Values) -> Option<Number> {
    let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into_iter();
    specials.filter(|&special| weight(values, |value| value == special.into()) > 0).reduce(|a, b| a + b).map(Into::into)
}

fn sum_over(values: &Values, divisor: isize) -> Number {
    let (total, divisor) = (power_sum(values, 1), BigInt::from(divisor) << SCALE);
    let stays_whole =
        weight(values, |value| value.is_finite() && is_float(value)) == 0 && (&total % &divisor).is_zero();
    let whole = (&total / &divisor).to_i128().filter(|_| stays_whole).map(Number::from);
    non_finite(values).or(whole).unwrap_or_else(|| round(total, divisor))
}

pub fn count(values: &Values) -> isize {
    weight(values, |_| true)
}

pub fn sum(values: &Values) -> Option<Number> {
    (count(values) != 0).then(|| sum_over(values, 1))
}

pub fn mean(values: &Values) -> Option<Number> {
    (count(values) != 0).then(|| sum_over(values, count(values)))
}

/// The sample variance and its square root.
pub fn spread(values: &Values) -> (Option<Number>, Option<Number>) {
    let n = count(values);
    if n < 2 {
        return (None, None);
    } else if non_finite(values).is_some() {
        return (Some(Number::NAN), Some(Number::NAN));
    }
    let (numerator, pairs) = (power_sum(values, 2) * n - power_sum(values, 1).pow(2), BigInt::from(n) * (n - 1));
    let root = if numerator.is_negative() {
        Number::NAN
    } else {
        // No rounding boundary lies strictly between two neighbours this fine, so their middle stands for all between.
        let square: BigInt = &numerator << 16;
        let floor = (&square / &pairs).sqrt();
        let inexact = floor.pow(2) * &pairs != square;
        round(floor * 2 + u8::from(inexact), BigInt::from(1) << (SCALE + 9))
    };
    (Some(round(numerator, pairs << (2 * SCALE))), Some(root))
}

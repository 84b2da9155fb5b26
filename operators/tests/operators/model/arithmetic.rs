//! Sums and moments of (value, net count) in unbounded integers, rounded by `num-rational`.

use std::sync::LazyLock;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use recant_operators::Number;

type Values = [(Number, isize)];

/// Every decimal is a multiple of 10^-`PLACES`, and so are its halves and quarters.
const PLACES: u32 = 363;
/// One over this divides every decimal, and every finite float, which is a multiple of 2^-1074.
static UNIT: LazyLock<BigInt> = LazyLock::new(|| BigInt::from(5).pow(PLACES) << 1074);

/// `digits * 10^exponent`, times `UNIT`.
pub fn scaled_decimal(digits: impl Into<BigInt>, exponent: i32) -> BigInt {
    (digits.into() * BigInt::from(5).pow(PLACES.strict_add_signed(exponent))) << (1074 + exponent)
}

/// A finite number times `UNIT`. One that is no float is taken from its text.
pub fn scaled(number: Number) -> BigInt {
    if number == number.to_f64().into() {
        let exact = BigRational::from_float(number.to_f64()).unwrap();
        return (exact.numer() * &*UNIT) >> (exact.denom().bits() - 1);
    }
    let text = number.to_string();
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    scaled_decimal(mantissa.replace('.', "").parse::<BigInt>().unwrap(), exponent.parse::<i32>().unwrap() - places)
}

/// A float counts as a decimal if it has at most 20 digits, or is an integer of at most 38.
pub fn is_float(number: Number) -> bool {
    let float = number.to_f64().abs();
    let in_full = format!("{float:.800e}");
    let digits = in_full.split('e').next().unwrap().replace('.', "").trim_end_matches('0').len();
    number == number.to_f64().into() && digits > 20 && !(float.fract() == 0.0 && float <= 1e38)
}

/// A sum of [`scaled`] numbers over `divisor`, to the nearest float.
pub fn rounded(total: &BigInt, divisor: impl Into<BigInt>) -> Number {
    round(total.clone(), divisor.into() * &*UNIT)
}

/// As [`rounded`], but a decimal of at most 38 digits is kept.
pub fn decimal_or_rounded(total: &BigInt, divisor: impl Into<BigInt>) -> Number {
    let divisor = divisor.into();
    let step = &divisor << (1074 - PLACES);
    let text = if (total % &step).is_zero() { (total / step).to_string() } else { String::new() };
    let digits = text.trim_end_matches('0');
    match digits.parse() {
        Ok(kept) if digits.trim_start_matches('-').len() <= 38 => {
            Number::decimal(kept, (text.len() - digits.len()) as i32 - PLACES as i32)
        }
        _ => rounded(total, divisor),
    }
}

/// As [`rounded`], but a whole number of at most 38 digits is kept.
pub fn whole_or_rounded(total: &BigInt, divisor: impl Into<BigInt>) -> Number {
    let divisor = divisor.into();
    if (total % (&divisor * &*UNIT)).is_zero() { decimal_or_rounded(total, divisor) } else { rounded(total, divisor) }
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

/// `exactly` gives the result if there are only integers and decimals.
fn sum_over(values: &Values, divisor: isize, exactly: fn(&BigInt, isize) -> Number) -> Number {
    let finish = if weight(values, is_float) == 0 { exactly } else { rounded };
    non_finite(values).unwrap_or_else(|| finish(&power_sum(values, 1), divisor))
}

pub fn midpoint(a: Number, b: Number) -> Number {
    sum_over(&[(a, 1), (b, 1)], 2, decimal_or_rounded)
}

pub fn count(values: &Values) -> isize {
    weight(values, |_| true)
}

pub fn sum(values: &Values) -> Option<Number> {
    (count(values) != 0).then(|| sum_over(values, 1, decimal_or_rounded))
}

pub fn mean(values: &Values) -> Option<Number> {
    (count(values) != 0).then(|| sum_over(values, count(values), whole_or_rounded))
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
        round(floor * 2 + u8::from(inexact), &*UNIT << 9)
    };
    (Some(round(numerator, pairs * UNIT.pow(2))), Some(root))
}

//! Unbounded arithmetic, for the last steps before a result is rounded.

use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::rounding::Truncated;
use crate::Number;

/// `mantissa * 2^twos * 5^fives`, which any sum or product of decimals and floats is. One value has many such forms.
#[derive(Clone)]
pub(crate) struct Wide {
    mantissa: BigInt,
    twos: i32,
    fives: i32,
}

/// Which results are given exactly, if a [`Number`] holds them. The others are rounded to the nearest float.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    Nothing,
    Whole,
    Decimal,
}

impl Wide {
    /// `mantissa * 2^twos * 10^tens`.
    pub(super) fn new(mantissa: impl Into<BigInt>, twos: i32, tens: i32) -> Self {
        Self { mantissa: mantissa.into(), twos: twos + tens, fives: tens }
    }

    pub(crate) fn sign(&self) -> Sign {
        self.mantissa.sign()
    }

    /// About how many bits it takes to write this as a ratio of integers.
    pub(crate) fn bits(&self) -> u64 {
        self.mantissa.bits() + u64::from(self.twos.unsigned_abs()) + 2 * u64::from(self.fives.unsigned_abs())
    }

    /// The quotient, ready to be rounded. The divisor is not zero.
    pub(super) fn over(&self, divisor: &Self) -> Truncated {
        let fives = self.fives - divisor.fives;
        let (dividend, by) = (scaled(&self.mantissa, 0, fives), scaled(&divisor.mantissa, 0, -fives));
        Truncated::wide_ratio(&dividend, self.twos - divisor.twos, by)
    }

    /// The quotient, exact or rounded once. The divisor is not zero.
    pub(crate) fn divided_by(&self, divisor: &Self, keep: Keep) -> Number {
        let exact = (keep != Keep::Nothing).then(|| self.decimal_quotient(divisor, keep)).flatten();
        exact.unwrap_or_else(|| self.over(divisor).round().into())
    }

    /// The square root of the quotient, rounded once, or NaN if that is negative. The divisor is not zero.
    pub(crate) fn root_over(&self, divisor: &Self) -> f64 {
        self.over(divisor).sqrt().map_or(f64::NAN, Truncated::round)
    }

    /// The quotient, if it is of the kind to keep and its significant digits fit 128 bits.
    fn decimal_quotient(&self, divisor: &Self, keep: Keep) -> Option<Number> {
        let (twos, fives) = (self.twos - divisor.twos, self.fives - divisor.fives);
        // The divisor has fewer twos and fives than bits, so a quotient that ends at all has ended by this place.
        let mut exponent = if keep == Keep::Whole { 0 } else { twos.min(fives) - divisor.mantissa.bits() as i32 };
        let (twos, fives) = (twos - exponent, fives - exponent);
        let (mut digits, mut rest) =
            scaled(&self.mantissa, twos, fives).div_rem(&scaled(&divisor.mantissa, -twos, -fives));
        while rest.sign() == Sign::NoSign {
            if let Ok(digits) = i128::try_from(&digits) {
                return Some(Number::decimal(digits, exponent));
            }
            (digits, rest) = digits.div_rem(&10.into());
            exponent += 1;
        }
        None
    }
}

/// `n * 2^twos * 5^fives`, leaving out a negative power.
fn scaled(n: &BigInt, twos: i32, fives: i32) -> BigInt {
    let shifted = n << twos.max(0);
    if fives > 0 { shifted * BigInt::from(5).pow(fives as u32) } else { shifted }
}

impl From<i128> for Wide {
    fn from(integer: i128) -> Self {
        Self::new(integer, 0, 0)
    }
}

impl Add for Wide {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "the exponents are aligned")]
    fn add(self, other: Self) -> Self {
        let (twos, fives) = (self.twos.min(other.twos), self.fives.min(other.fives));
        let aligned = |term: Self| scaled(&term.mantissa, term.twos - twos, term.fives - fives);
        Self { mantissa: aligned(self) + aligned(other), twos, fives }
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for &Wide {
    type Output = Wide;

    fn mul(self, other: Self) -> Wide {
        Wide {
            mantissa: &self.mantissa * &other.mantissa,
            twos: self.twos + other.twos,
            fives: self.fives + other.fives,
        }
    }
}

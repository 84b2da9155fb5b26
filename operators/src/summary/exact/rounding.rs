//! The one rounding that an exact result goes through: to the nearest float, ties to even.

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

/// `magnitude * 2^exponent`, cut short from a real number. `inexact` says that what was cut off is not zero.
#[derive(Clone, Copy)]
pub(super) struct Truncated {
    negative: bool,
    magnitude: u128,
    exponent: i32,
    inexact: bool,
}

impl Truncated {
    /// `mantissa * 2^exponent / divisor`. The divisor is not zero.
    pub(super) fn narrow_ratio(mantissa: i128, exponent: i32, divisor: i64) -> Self {
        let shift = mantissa.unsigned_abs().leading_zeros() % 128;
        let (dividend, by) = (mantissa.unsigned_abs() << shift, u128::from(divisor.unsigned_abs()));
        // A sum has nothing to divide by, and a division of 128 bits is slow.
        let (magnitude, rest) = if by == 1 { (dividend, 0) } else { dividend.div_rem(&by) };
        let negative = (mantissa < 0) != (divisor < 0);
        Self { negative, magnitude, exponent: exponent - shift as i32, inexact: rest != 0 }
    }

    /// `mantissa * 2^exponent / by`, with over 120 bits and an even exponent, as [`Self::sqrt`] needs.
    pub(super) fn wide_ratio(mantissa: &BigInt, exponent: i32, by: BigInt) -> Self {
        let mut shift = 124 + by.bits() as i32 - mantissa.bits() as i32;
        shift += (exponent - shift) & 1;
        let (quotient, rest) = (mantissa.magnitude() << shift.max(0)).div_rem(&(by.magnitude() << (-shift).max(0)));
        Self {
            negative: mantissa.sign() * by.sign() == Sign::Minus,
            magnitude: quotient.iter_u64_digits().rev().fold(0, |high, low| high << 64 | u128::from(low)),
            exponent: exponent - shift,
            inexact: rest.bits() != 0,
        }
    }

    /// The exponent of the greatest power of two that is not above the magnitude, unless that is zero.
    pub(super) fn log2(self) -> Option<i32> {
        Some(self.magnitude.checked_ilog2()? as i32 + self.exponent)
    }

    /// The square root, or `None` of a negative number.
    pub(super) fn sqrt(self) -> Option<Self> {
        let root = self.magnitude.isqrt();
        let inexact = self.inexact || root * root != self.magnitude;
        (!self.negative).then_some(Self { magnitude: root, exponent: self.exponent / 2, inexact, ..self })
    }

    /// The magnitude must be zero or have more bits than a float keeps.
    pub(super) fn round(self) -> f64 {
        const LEAST_EXPONENT: i32 = -1074;
        let bits = 128 - self.magnitude.leading_zeros() as i32;
        let dropped = (bits - f64::MANTISSA_DIGITS as i32).max(LEAST_EXPONENT - self.exponent);
        if bits == 0 || dropped > bits {
            return 0.0;
        }
        let with_half_bit = self.magnitude >> (dropped - 1);
        let past_half = self.inexact || with_half_bit << (dropped - 1) != self.magnitude;
        let kept = (with_half_bit >> 1) as u64;
        let up = with_half_bit & 1 == 1 && (past_half || kept & 1 == 1);
        let magnitude = libm::scalbn((kept + u64::from(up)) as f64, self.exponent + dropped);
        if self.negative { -magnitude } else { magnitude }
    }
}

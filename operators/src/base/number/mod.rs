//! One numeric type for integers, decimals and floats, which collections can hold.

mod convert;
mod decimal;
mod order;
mod text;
mod wire;

use std::num::NonZeroU32;

pub use convert::Numeric;
pub(crate) use decimal::{COMMON_EXPONENT, Decimal, MILLIONTHS_IN_A_64TH, power_of_ten};

/// A decimal of up to 38 significant digits or a binary float, totally ordered and canonical: equal numbers have equal
/// bytes, however they were made.
///
/// Text is read as the decimal that it spells, and an `f64` keeps its binary value. So `"0.5"` is the float 0.5, while
/// `"0.1"` is a little below the float 0.1. Comparisons round nothing. `-0.0` is `0`, and there is one NaN, which sorts
/// last. A value that is both a decimal and a float counts as a decimal, in sums and when it is printed, if it has at
/// most 20 significant digits or is an integer of at most 38.
///
/// Use it in place of `f64` in a row that is sorted or hashed, as in a join. It has no arithmetic operators: compute
/// with [`to_f64`](Self::to_f64) or [`to_i128`](Self::to_i128), and convert back with `into`.
///
/// In formats that people read, such as JSON and CSV, serde sees a plain number, or a string where an `f64` would lose
/// digits. Most readers turn an unquoted fraction into an `f64` first, so parse one of over 15 digits from a `String`.
///
/// ```
/// use recant_operators::Number;
///
/// assert_eq!(Number::from(3.0), Number::from(3));
/// assert!(Number::from(9_007_199_254_740_993_i64) > Number::from(9_007_199_254_740_992.0));
/// assert_eq!("19.990".parse::<Number>()?, Number::decimal(1999, -2));
/// assert!("0.1".parse::<Number>()? < Number::from(0.1));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
// At 20 bytes, an enum of a number or a string is no larger than the string.
#[repr(C, packed(4))]
pub struct Number {
    /// The float's bits, or the lower half of the digits.
    low: u64,
    /// The upper half of the digits.
    high: i64,
    /// [`FLOAT`], or the decimal exponent added to [`INTEGER`]. Zero is left free for `Option<Number>`.
    tag: NonZeroU32,
}

const FLOAT: NonZeroU32 = NonZeroU32::MIN;
const INTEGER: NonZeroU32 = NonZeroU32::new(1 << 10).unwrap();

/// The three forms of a [`Number`]. No value has two.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// A whole number of at most 38 digits.
    Integer(i128),
    Decimal(Decimal),
    Float(f64),
}

impl Number {
    /// Zero.
    pub const ZERO: Self = Self::integer(0);
    /// The one value that is not a number.
    pub const NAN: Self = Self::float(f64::from_bits(0x7ff8 << 48));
    /// The least decimal that does not round to 0: half of the least float, rounded up to 38 digits.
    pub(crate) const LEAST_POSITIVE: Self = Self::scaled(24_703_282_292_062_327_208_828_439_643_411_068_619, -361);

    /// The nearest float.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.form() {
            Form::Float(float) => float,
            // Converting 64 bits is one instruction; converting 128 is a call.
            Form::Integer(integer) => i64::try_from(integer).map_or_else(|_| wide_to_f64(integer), |n| n as f64),
            Form::Decimal(decimal) => decimal.to_f64(),
        }
    }

    /// The value as an `i64`, if it is whole and in range.
    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        // In halves, the test folds away for a number that has just been made of an `i64`.
        let (tag, low) = (self.tag, self.low.cast_signed());
        (tag == INTEGER && self.high == low >> 63).then_some(low)
    }

    /// The value as an `i128`, if it is whole and in range.
    pub fn to_i128(self) -> Option<i128> {
        match self.form() {
            Form::Integer(integer) => Some(integer),
            Form::Decimal(decimal) => decimal.digits_at(0),
            Form::Float(float) => (float.fract() == 0.0 && float.abs() < i128::MAX as f64).then_some(float as i128),
        }
    }

    /// The greatest whole number that is not above this one. NaN and the infinities stay as they are.
    pub fn floor(self) -> Self {
        match self.form() {
            Form::Decimal(Decimal { digits, exponent }) if exponent < 0 => {
                Self::integer(digits.div_euclid(power_of_ten(-exponent).unwrap_or(i128::MAX)))
            }
            Form::Float(float) => float.floor().into(),
            Form::Integer(_) | Form::Decimal(_) => self,
        }
    }

    /// Whether this is NaN.
    #[inline]
    pub fn is_nan(self) -> bool {
        self == Self::NAN
    }

    /// Whether this is neither NaN nor an infinity.
    #[inline]
    pub fn is_finite(self) -> bool {
        !matches!(self.form(), Form::Float(float) if !float.is_finite())
    }

    #[inline(always)]
    pub(crate) fn form(self) -> Form {
        match self.tag {
            INTEGER => Form::Integer(self.digits()),
            FLOAT => Form::Float(f64::from_bits(self.low)),
            tag => Form::Decimal(Decimal { digits: self.digits(), exponent: tag.get() as i32 - INTEGER.get() as i32 }),
        }
    }

    /// The digits and the exponent of an integer or a decimal.
    #[inline]
    pub(crate) fn as_decimal(self) -> Option<Decimal> {
        match self.form() {
            Form::Integer(digits) => Some(Decimal { digits, exponent: 0 }),
            Form::Decimal(decimal) => Some(decimal),
            Form::Float(_) => None,
        }
    }

    #[inline(always)]
    fn digits(self) -> i128 {
        i128::from(self.high) << 64 | i128::from(self.low)
    }

    /// `integer` must have at most 38 digits.
    #[inline]
    const fn integer(integer: i128) -> Self {
        Self::scaled(integer, 0)
    }

    /// `digits` and `exponent` must be canonical already.
    #[inline]
    const fn scaled(digits: i128, exponent: i32) -> Self {
        match NonZeroU32::new(INTEGER.get().wrapping_add_signed(exponent)) {
            Some(tag) => Self { low: digits as u64, high: (digits >> 64) as i64, tag },
            None => Self::NAN,
        }
    }

    /// `float` must be canonical already.
    #[inline]
    const fn float(float: f64) -> Self {
        Self { low: float.to_bits(), high: 0, tag: FLOAT }
    }
}

#[cold]
#[inline(never)]
fn wide_to_f64(integer: i128) -> f64 {
    integer as f64
}

impl Default for Number {
    fn default() -> Self {
        Self::ZERO
    }
}

/// A finite float as `mantissa * 2^exponent`.
#[inline]
pub(crate) fn decompose(float: f64) -> (i64, i32) {
    let (biased, fraction) = ((float.to_bits() >> 52 & 0x7ff) as i32, (float.to_bits() & ((1 << 52) - 1)) as i64);
    let magnitude = if biased == 0 { fraction } else { fraction | 1 << 52 };
    (if float < 0.0 { -magnitude } else { magnitude }, biased.max(1) - 1075)
}

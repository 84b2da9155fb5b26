//! One numeric type for integers and floats, which collections can hold.

mod convert;
mod text;
mod wire;

use std::cmp::Ordering;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

pub use convert::Numeric;

/// An integer or a float, totally ordered and canonical: equal numbers have equal bytes.
///
/// A whole float below 2<sup>64</sup> is that integer, `-0.0` is `0`, and there is one NaN, which sorts last.
/// Integers are exact up to 2<sup>126</sup>. Comparing an integer with a float rounds neither.
///
/// Use it in place of `f64` in a row that is sorted or hashed, as in a join. It has no arithmetic operators: compute
/// with [`to_f64`](Self::to_f64) or [`to_i128`](Self::to_i128), and convert back with `into`.
///
/// ```
/// use recant_operators::Number;
///
/// assert_eq!(Number::from(3.0), Number::from(3));
/// assert!(Number::from(9_007_199_254_740_993_i64) > Number::from(9_007_199_254_740_992.0));
/// assert_eq!("2.50".parse::<Number>()?.to_string(), "2.5");
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "wire::Wire", into = "wire::Wire")]
pub struct Number {
    /// [`FLOAT`], or the upper half of an integer with its sign bit flipped, so that the halves sort as the integer
    /// does. Zero is left free, which keeps an `Option<Number>` at 16 bytes.
    high: NonZeroU64,
    /// The float's bits, or the lower half of the integer.
    low: u64,
}

const FLOAT: NonZeroU64 = NonZeroU64::MIN;
const SIGN: u64 = 1 << 63;
const LARGEST_INTEGER: u128 = 1 << 126;
const TWO_TO_THE_64: f64 = 18_446_744_073_709_551_616.0;

/// The two forms of a [`Number`]. No value has both.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// Zero.
    pub const ZERO: Self = Self::integer(0);
    /// The one value that is not a number.
    pub const NAN: Self = Self::float(f64::from_bits(0x7ff8 << 48));

    /// The nearest float.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.form() {
            Form::Float(float) => float,
            // Converting 64 bits is one instruction; converting 128 is a call.
            Form::Integer(integer) => i64::try_from(integer).map_or_else(|_| wide_to_f64(integer), |n| n as f64),
        }
    }

    /// The value as an `i64`, if it is whole and in range.
    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        match self.form() {
            Form::Integer(integer) => integer.try_into().ok(),
            Form::Float(_) => None,
        }
    }

    /// The value as an `i128`, if it is whole and in range.
    pub fn to_i128(self) -> Option<i128> {
        match self.form() {
            Form::Integer(integer) => Some(integer),
            Form::Float(float) => (float.fract() == 0.0 && float.abs() < i128::MAX as f64).then_some(float as i128),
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
        self.high != FLOAT || f64::from_bits(self.low).is_finite()
    }

    #[inline]
    pub(crate) fn form(self) -> Form {
        if self.high == FLOAT {
            Form::Float(f64::from_bits(self.low))
        } else {
            Form::Integer(((self.high.get() ^ SIGN) as i128) << 64 | self.low as i128)
        }
    }

    /// `integer` must be canonical already.
    #[inline]
    const fn integer(integer: i128) -> Self {
        match NonZeroU64::new((integer >> 64) as u64 ^ SIGN) {
            Some(high) => Self { high, low: integer as u64 },
            None => Self::NAN,
        }
    }

    /// `float` must be canonical already.
    #[inline]
    const fn float(float: f64) -> Self {
        Self { high: FLOAT, low: float.to_bits() }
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

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.form(), other.form()) {
            (Form::Integer(a), Form::Integer(b)) => a.cmp(&b),
            (Form::Float(a), Form::Float(b)) => a.total_cmp(&b),
            (Form::Integer(a), Form::Float(b)) => self.to_f64().total_cmp(&b).then_with(|| a.cmp(&(b as i128))),
            (Form::Float(a), Form::Integer(b)) => a.total_cmp(&other.to_f64()).then_with(|| (a as i128).cmp(&b)),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

//! From Rust's numbers to the canonical [`Number`].

use super::Number;

/// A value that numeric aggregates can read: a Rust number, a [`Number`], or an `Option` of one.
///
/// Implement it for a type of your own, such as a price in cents, to aggregate it without a projection.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "use an integer, a float, a `Number` or an `Option` of one; to aggregate a field, write `Sum.of(|row: &Row| row.field)`"
)]
pub trait Numeric {
    /// The value, or `None` for a null, which aggregates skip.
    fn number(&self) -> Option<Number>;
}

impl From<f64> for Number {
    #[inline]
    fn from(float: f64) -> Self {
        // From 2^52 on, every float is whole.
        if float.abs() < (1u64 << 52) as f64 {
            let truncated = float as i64;
            if truncated as f64 == float { truncated.into() } else { Self::of_fraction(float) }
        } else {
            Self::of_float(float)
        }
    }
}

impl From<f32> for Number {
    #[inline]
    fn from(float: f32) -> Self {
        f64::from(float).into()
    }
}

/// Exact up to 38 significant digits, and the nearest float beyond.
impl From<i128> for Number {
    #[inline]
    fn from(integer: i128) -> Self {
        if integer.unsigned_abs() >> 126 == 0 { Self::integer(integer) } else { Self::decimal(integer, 0) }
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            #[inline]
            fn from(integer: $integer) -> Self {
                Self::integer(integer as i128)
            }
        }
    )*};
}
from_integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

macro_rules! numeric {
    ($($number:ty),*) => {$(
        impl Numeric for $number {
            #[inline]
            fn number(&self) -> Option<Number> {
                Some(Number::from(*self))
            }
        }
    )*};
}
numeric!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize, f32, f64, Number);

impl<N: Numeric> Numeric for Option<N> {
    #[inline]
    fn number(&self) -> Option<Number> {
        self.as_ref()?.number()
    }
}

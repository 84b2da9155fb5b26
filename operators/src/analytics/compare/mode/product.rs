//! A product that does not overflow on the way to its result.

use super::Overflow;
use crate::Number;
use crate::compare::Event;
use crate::exact::{Keep, Term, Wide};

/// Shared parts can give a value exponentially many factors, so the exact product has a limit.
const MOST_BITS: u64 = 1 << 13;

#[derive(Clone)]
pub(super) struct Product {
    /// Present while all factors are 64-bit integers. Saturating keeps the sign, and a later zero still gives zero.
    integer: Option<i128>,
    /// Present while all factors are finite, and it is short enough.
    exact: Option<Wide>,
    has_floats: bool,
    /// With `exponent`, the product as floats compute it.
    mantissa: f64,
    exponent: i128,
}

impl From<Number> for Product {
    fn from(number: Number) -> Self {
        let (mantissa, exponent) = libm::frexp(number.to_f64());
        Self {
            integer: number.to_i128().filter(|integer| integer.unsigned_abs() >> 64 == 0),
            exact: Term::of(number).map(Wide::from),
            has_floats: number.as_decimal().is_none(),
            mantissa,
            exponent: exponent.into(),
        }
    }
}

impl Product {
    pub(super) fn times(self, other: Self) -> Self {
        let (mantissa, carry) = libm::frexp(self.mantissa * other.mantissa);
        Self {
            integer: self.integer.zip(other.integer).map(|(a, b)| a.saturating_mul(b)),
            exact: self.exact.zip(other.exact).map(|(a, b)| &a * &b).filter(|exact| exact.bits() <= MOST_BITS),
            has_floats: self.has_floats || other.has_floats,
            mantissa,
            exponent: self.exponent + other.exponent + i128::from(carry),
        }
    }

    pub(super) fn read(&self, overflow: Overflow) -> Result<Number, Event> {
        let keep = if self.has_floats || self.integer.is_some() { Keep::Nothing } else { Keep::Decimal };
        match (self.integer, overflow, &self.exact) {
            (Some(integer), ..) if i64::try_from(integer).is_ok() => Ok(integer.into()),
            (Some(_), Overflow::Checked, _) => Err(Event::Overflow),
            (Some(integer), Overflow::Saturating, _) => Ok(integer.clamp(i64::MIN.into(), i64::MAX.into()).into()),
            (.., Some(exact)) => Ok(exact.divided_by(&1.into(), keep)),
            (.., None) => Ok(libm::scalbn(self.mantissa, self.exponent.clamp(-4096, 4096) as i32).into()),
        }
    }
}

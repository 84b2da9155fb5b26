//! A number as serde sees it. Stores hold this form, so it may gain variants at the end but never change.

use serde::{Deserialize, Serialize};

use super::{Decimal, Form, Number};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Number")]
pub(super) enum Wire {
    Integer(i64),
    Float(f64),
    Wide(i128),
    /// The digits and the power of ten.
    Decimal(i128, i32),
}

impl From<Number> for Wire {
    #[inline]
    fn from(number: Number) -> Self {
        match number.form() {
            Form::Integer(integer) => integer.try_into().map_or(Self::Wide(integer), Self::Integer),
            Form::Decimal(Decimal { digits, exponent }) => Self::Decimal(digits, exponent),
            Form::Float(float) => Self::Float(float),
        }
    }
}

impl From<Wire> for Number {
    #[inline]
    fn from(wire: Wire) -> Self {
        match wire {
            Wire::Integer(integer) => integer.into(),
            Wire::Float(float) => float.into(),
            Wire::Wide(integer) => integer.into(),
            Wire::Decimal(digits, exponent) => Self::decimal(digits, exponent),
        }
    }
}

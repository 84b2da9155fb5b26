//! A number as serde sees it.

use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Decimal, Form, Number};

impl Serialize for Number {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match Wire::from(*self) {
            wire if !serializer.is_human_readable() => wire.serialize(serializer),
            Wire::Integer(integer) => serializer.serialize_i64(integer),
            Wire::Float(float) if float.is_finite() => serializer.serialize_f64(float),
            Wire::Decimal(..) if Self::shortest(self.to_f64()) == *self => serializer.serialize_f64(self.to_f64()),
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(Written),
            false => Wire::deserialize(deserializer).map(Self::from),
        }
    }
}

struct Written;

impl Visitor<'_> for Written {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Number, E> {
        Ok(integer.into())
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Number, E> {
        Ok(integer.into())
    }

    fn visit_i128<E>(self, integer: i128) -> Result<Number, E> {
        Ok(integer.into())
    }

    fn visit_u128<E: de::Error>(self, integer: u128) -> Result<Number, E> {
        self.visit_str(&integer.to_string())
    }

    /// The text was a decimal, which is the shortest one of its float unless it was long.
    fn visit_f64<E>(self, float: f64) -> Result<Number, E> {
        Ok(Number::from(float).shortest_decimal())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
        text.trim().parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}

/// The form in binary formats. Stores hold it, so it may gain variants at the end but never change.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Number")]
enum Wire {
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

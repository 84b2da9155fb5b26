//! Numbers as text. What is printed reads back as the same number.

use std::fmt;
use std::str::FromStr;

use super::{Form, Number};
use crate::Error;

/// Reads an integer exactly, and anything else that Rust reads as a float (`1e-3`, `inf`, `NaN`) to the nearest one.
impl FromStr for Number {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        if let Ok(integer) = text.parse::<i64>() {
            return Ok(integer.into());
        }
        let float = text.parse::<f64>().map_err(|_| Error::Parameter {
            name: "the text",
            value: format!("{text:?}"),
            expected: "a number",
        })?;
        let wide = (float.abs() >= i64::MAX as f64).then(|| text.parse::<i128>().ok()).flatten();
        Ok(wide.map_or_else(|| float.into(), Self::from))
    }
}

/// The shortest text that reads back the same, with no `.0` after a whole number.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form() {
            Form::Float(float) if f.precision().is_some() => float.fmt(f),
            Form::Float(float) => f.pad(zmij::Buffer::new().format(float)),
            Form::Integer(integer) => integer.fmt(f),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

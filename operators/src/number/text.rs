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

/// The shortest text that reads back the same, with no `.0` after a whole number. A width, a sign and a precision work
/// as they do for `f64`.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.form(), f.precision()) {
            (Form::Integer(integer), None | Some(0)) => integer.fmt(f),
            (Form::Integer(integer), Some(places)) => {
                f.pad_integral(integer >= 0, "", &format!("{}.{:0<places$}", integer.unsigned_abs(), ""))
            }
            (Form::Float(float), None) if float.is_finite() => {
                f.pad_integral(float > 0.0, "", zmij::Buffer::new().format(float.abs()))
            }
            (Form::Float(float), _) => float.fmt(f),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

//! Numbers as text.

use std::fmt;
use std::str::FromStr;

use super::{Decimal, Form, Number, power_of_ten};
use crate::Error;

/// Reads whatever Rust reads as a float (`19.99`, `1e-3`, `inf`, `NaN`), as [`Number::decimal`] takes its digits.
impl FromStr for Number {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self, Error> {
        if let Ok(integer) = text.parse::<i64>() {
            return Ok(integer.into());
        }
        let number = spelled(text).or_else(|| text.parse::<f64>().ok().map(Self::from));
        number.ok_or_else(|| Error::Parameter { name: "the text", value: format!("{text:?}"), expected: "a number" })
    }
}

/// The decimal of at most 38 significant digits that `text` spells, if it spells one.
fn spelled(text: &str) -> Option<Number> {
    let (mantissa, exponent) = match text.bytes().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], text[at + 1..].parse().ok()?),
        None => (text, 0_i32),
    };
    let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let kept = if fraction.is_empty() { whole.trim_end_matches('0') } else { whole };
    let full = power_of_ten(37)?;
    let digits = kept.bytes().chain(fraction.bytes()).try_fold(0, |digits: i128, byte| {
        (byte.is_ascii_digit() && digits < full).then(|| digits * 10 + i128::from(byte - b'0'))
    })?;
    let shift = i32::try_from(whole.len() - kept.len()).ok()? - i32::try_from(fraction.len()).ok()?;
    Some(Number::decimal(if mantissa.starts_with('-') { -digits } else { digits }, exponent.saturating_add(shift)))
}

/// An integer or a decimal prints all its digits, and so reads back as itself. A float prints as the shortest decimal
/// whose nearest float it is. There is no `.0` after a whole number. A width, a sign and a precision work as they do
/// for `f64`.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.form(), f.precision()) {
            (Form::Integer(integer), None) => integer.fmt(f),
            (Form::Integer(digits), Some(places)) => {
                f.pad_integral(digits >= 0, "", &fixed(Decimal { digits, exponent: 0 }, places))
            }
            (Form::Decimal(decimal), Some(places)) => f.pad_integral(decimal.digits > 0, "", &fixed(decimal, places)),
            // The nearest float of a short decimal prints as that decimal, with no allocation.
            (Form::Decimal(decimal), None) if !decimal.has_at_most(15) || !decimal.to_f64().is_normal() => {
                f.pad_integral(decimal.digits > 0, "", &in_full(decimal.trimmed()))
            }
            (_, None) if self.is_finite() => {
                let float = self.to_f64();
                f.pad_integral(float > 0.0, "", zmij::Buffer::new().format(float.abs()))
            }
            _ => self.to_f64().fmt(f),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The magnitude, with an exponent if it is below 0.00001, as for a float, or too large for an integer.
fn in_full(decimal: Decimal) -> String {
    let digits = decimal.digits.unsigned_abs().to_string();
    let exponent = decimal.exponent + digits.len() as i32 - 1;
    match digits.split_at(1) {
        _ if decimal.exponent < 0 && exponent >= -5 => fixed(decimal, -decimal.exponent as usize),
        (first, "") => format!("{first}e{exponent:+}"),
        (first, rest) => format!("{first}.{rest}e{exponent:+}"),
    }
}

/// The magnitude, rounded to `places` with ties to even.
fn fixed(Decimal { digits, exponent }: Decimal, places: usize) -> String {
    let zeros = exponent + places as i32;
    let mut text = if zeros >= 0 {
        digits.unsigned_abs().to_string() + &"0".repeat(zeros as usize)
    } else {
        let unit = power_of_ten(-zeros).map_or(u128::MAX, i128::unsigned_abs);
        let (kept, rest) = (digits.unsigned_abs() / unit, digits.unsigned_abs() % unit);
        (kept + u128::from(2 * rest + kept % 2 > unit)).to_string()
    };
    text.insert_str(0, &"0".repeat((places + 1).saturating_sub(text.len())));
    if places > 0 {
        text.insert(text.len() - places, '.');
    }
    text
}

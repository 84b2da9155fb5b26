//! Values that come with a type, written as the JSON that a CSV export of them would mean.

use std::fmt::{self, Display};

use jiff::SignedDuration;

use recant_plan::EPOCH;

/// These bound the work for one decimal, far beyond what a float can tell apart.
const MOST_DECIMAL_BYTES: usize = 512;
const MOST_SCALE: u32 = 16_383;

/// A big-endian two's-complement integer over 10^`scale`, with all its digits.
pub fn decimal(bytes: &[u8], scale: i32) -> Option<String> {
    if bytes.len() > MOST_DECIMAL_BYTES || scale.unsigned_abs() > MOST_SCALE {
        return None;
    }
    let is_negative = *bytes.first()? >= 0x80;
    let flip = if is_negative { 0xff } else { 0 };
    let digits = if bytes.len() < size_of::<u128>() || bytes[..bytes.len() - 15].iter().all(|&byte| byte == flip) {
        (bytes.iter().fold(0, |sum, byte| sum << 8 | u128::from(byte ^ flip)) + u128::from(is_negative)).to_string()
    } else {
        long_digits(bytes.iter().map(|byte| byte ^ flip), is_negative)
    };
    let (sign, places) = (if is_negative { "-" } else { "" }, scale.unsigned_abs() as usize);
    Some(match scale {
        1.. => {
            let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
            format!("{sign}{whole:0>1}.{fraction:0>places$}")
        }
        _ if digits == "0" => digits,
        _ => format!("{sign}{digits}{}", "0".repeat(places)),
    })
}

/// The decimal digits of a big-endian magnitude, which may have one added.
fn long_digits(bytes: impl Iterator<Item = u8>, adds_one: bool) -> String {
    let mut digits = Vec::new();
    for (factor, mut carry) in bytes.map(|byte| (256, u32::from(byte))).chain([(1, adds_one.into())]) {
        for digit in &mut digits {
            carry += *digit * factor;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }
    }
    digits.iter().rev().filter_map(|&digit| char::from_digit(digit, 10)).collect()
}

/// Days since 1970.
pub fn date(days: i32) -> impl Display {
    fmt::from_fn(move |f| match EPOCH.checked_add(SignedDuration::from_hours(i64::from(days) * 24)) {
        Ok(midnight) => write!(f, "\"{}\"", midnight.date()),
        Err(_) => beyond_the_calendar(f, days < 0),
    })
}

/// So many units since 1970, of `nanos_per_unit` each. One that is not UTC is what a clock showed, in `--timezone`.
pub fn timestamp(units: i64, nanos_per_unit: i64, is_utc: bool) -> impl Display {
    let per_second = 1_000_000_000 / nanos_per_unit;
    instant(units.div_euclid(per_second), (units.rem_euclid(per_second) * nanos_per_unit) as i32, is_utc)
}

pub fn instant(seconds: i64, nanos: i32, is_utc: bool) -> impl Display {
    let since_epoch = SignedDuration::from_secs(seconds).saturating_add(SignedDuration::from_nanos(nanos.into()));
    fmt::from_fn(move |f| match EPOCH.checked_add(since_epoch) {
        Ok(civil) => write!(f, "\"{civil}{}\"", if is_utc { "Z" } else { "" }),
        Err(_) => beyond_the_calendar(f, seconds < 0),
    })
}

/// Databases write their infinite dates as extreme numbers.
fn beyond_the_calendar(f: &mut fmt::Formatter, is_past: bool) -> fmt::Result {
    f.write_str(if is_past { "\"-infinity\"" } else { "\"infinity\"" })
}

//! Numbers as people and spreadsheets write them. A spelling is accepted only if it has one meaning.

use recant::Number;

pub const NO_NUMBER: &str = "is not a number; correct it, or name it with --null if it marks a missing value";
/// So many digits always fit an `i64`.
const PLAIN_DIGITS: usize = 18;
const THOUSANDS_MARKS: [char; 6] = [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'];

/// Reads digits with an optional minus, several at a time.
#[inline(always)]
pub fn integer(text: &str) -> Option<i64> {
    atoi_simd::parse::<i64, false, false>(text.as_bytes()).ok()
}

/// Reads a short run of digits with an optional minus and decimal mark. With integers, that is nearly every number.
#[inline(always)]
pub fn plain(text: &str, decimal_mark: u8) -> Option<Number> {
    let (sign, digits) = match text.as_bytes() {
        [b'-', digits @ ..] => (-1, digits),
        digits => (1, digits),
    };
    if digits.is_empty() || digits.len() > PLAIN_DIGITS {
        return None;
    }
    let (mut mantissa, mut decimals) = (0_i64, None);
    for (index, &byte) in digits.iter().enumerate() {
        if byte.is_ascii_digit() {
            mantissa = mantissa * 10 + i64::from(byte - b'0');
        } else if byte == decimal_mark && decimals.is_none() && index > 0 {
            decimals = Some(digits.len() - index - 1);
        } else {
            return None;
        }
    }
    Some(match decimals {
        None => (sign * mantissa).into(),
        Some(decimals) => Number::decimal((sign * mantissa).into(), -(decimals as i32)),
    })
}

/// Reads any spelling of a number, which has no outer spaces.
pub fn parse(text: &str, decimal_mark: u8) -> Option<Number> {
    let direct = if decimal_mark == b'.' || !text.contains('.') { text.parse().ok() } else { None };
    let number: Number = direct.or_else(|| normalize(text, decimal_mark.into())?.parse().ok())?;
    let overflowed = !number.is_finite() && text.contains(|c: char| c.is_ascii_digit());
    (!overflowed).then_some(number)
}

/// Rewrites a typographic minus, thousands marks and a decimal comma.
fn normalize(text: &str, decimal_mark: char) -> Option<String> {
    let (sign, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (whole, fraction) = unsigned.split_once(decimal_mark).map_or((unsigned, None), |(a, b)| (a, Some(b)));
    let mut digits = whole.to_owned();
    if let Some(mark) = whole.chars().find(|c| THOUSANDS_MARKS.contains(c)) {
        let (first, others) = whole.split_once(mark)?;
        let in_threes = (1..=3).contains(&first.len()) && others.split(mark).all(|group| group.len() == 3);
        let could_be_decimal = mark == ',' && fraction.is_none() && others.len() == 3;
        digits = whole.replace(mark, "");
        if !in_threes || first.starts_with('0') || could_be_decimal || !digits.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
    }
    Some(fraction.map_or_else(|| format!("{sign}{digits}"), |fraction| format!("{sign}{digits}.{fraction}")))
}

/// Why `text` is no number, and what to do about it.
pub fn complaint(text: &str, decimal_mark: u8) -> &'static str {
    match advice_on_mark(text, decimal_mark) {
        Some(advice) => advice,
        None if text.parse::<f64>().is_ok() => "is too large for a 64-bit float; scale the column down",
        None => NO_NUMBER,
    }
}

/// What to do about `text`, if it is a number only with the other decimal mark.
pub fn advice_on_mark(text: &str, decimal_mark: u8) -> Option<&'static str> {
    const COMMA: &str =
        "has a comma that may be a decimal mark; if it is, pass --decimal-comma, and if it marks thousands, remove it";
    const POINT: &str = "has a decimal point; write a comma, or leave out --decimal-comma";
    let (other_mark, advice) = if decimal_mark == b'.' { (b',', COMMA) } else { (b'.', POINT) };
    (parse(text, decimal_mark).is_none() && parse(text, other_mark).is_some()).then_some(advice)
}

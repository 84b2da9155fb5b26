//! The canonical text of a key or a counted value. It depends on the one cell alone, so that it is the same in every
//! file, format and run.

use std::borrow::Cow;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use recant_operators::Number;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A [`Number`] holds so many significant digits exactly.
const EXACT_DIGITS: usize = 38;

static IS_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

/// As [`str::trim`], but quicker where there is nothing to do.
#[inline(always)]
pub fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

/// Whether this is only letters and digits of ASCII, and so its own canonical text.
#[inline(always)]
pub fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().fold(true, |all, byte| all & IS_WORD[usize::from(byte)])
}

/// Text whose outer spaces are its own: in NFC, with no fraction of only zeros, and in UTC if it is an instant.
#[inline(always)]
pub fn of_text(text: &str) -> Cow<'_, str> {
    match text.as_bytes() {
        _ if !text.is_ascii() => composed(text),
        [_, _, _, _, b'-', _, _, b'-', _, _, _, _, _, b':', ..] => in_utc(text).map_or(text.into(), Cow::from),
        [b'0'..=b'9' | b'-' | b'+', .., b'0'] => without_zero_fraction(text, b'.').into(),
        _ => text.into(),
    }
}

/// As [`of_text`] under `--decimal-comma`, where `41,0` is 41 and `41.000` is not.
pub fn with_decimal_comma(text: &str) -> Cow<'_, str> {
    if text.ends_with(".000") { composed(text) } else { of_text(without_zero_fraction(text, b',')) }
}

/// The shortest form of a JSON number. One that a [`Number`] would round keeps its digits, so that no two merge.
#[inline]
pub fn of_number(json: &str) -> Cow<'_, str> {
    if json.bytes().all(|byte| byte.is_ascii_digit()) {
        return json.into();
    }
    let mantissa = json.split(['e', 'E']).next().unwrap_or(json);
    let digits = mantissa.trim_matches(['-', '.', '0']).bytes().filter(u8::is_ascii_digit).count();
    let is_exact = |number: &Number| digits == 0 || (digits <= EXACT_DIGITS && number.to_f64().is_normal());
    match json.parse().ok().filter(is_exact) {
        Some(number) => number.to_string().into(),
        None if mantissa == json && json.contains('.') => json.trim_end_matches('0').trim_end_matches('.').into(),
        None => json.into(),
    }
}

/// A boolean, an array or an object, with sorted keys and the shortest numbers.
pub fn of_json(json: &str) -> Cow<'_, str> {
    let value = json.starts_with(['[', '{']).then(|| json.parse::<recant_operators::Value>().ok()).flatten();
    value.map_or(json.into(), |value| value.to_string().into())
}

fn composed(text: &str) -> Cow<'_, str> {
    if is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

#[inline]
fn without_zero_fraction(text: &str, decimal_mark: u8) -> &str {
    let zeros = text.bytes().rev().take_while(|&byte| byte == b'0').count();
    let is_digits = |digits: &[u8]| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
    let whole = match &text.as_bytes()[..text.len() - zeros] {
        [b'-' | b'+', digits @ .., mark] | [digits @ .., mark]
            if *mark == decimal_mark && zeros > 0 && is_digits(digits) =>
        {
            &text[..text.len() - zeros - 1]
        }
        _ => text,
    };
    if whole == "-0" { "0" } else { whole }
}

/// RFC 3339 text with an offset, unless it is in UTC and as short as it can be already.
fn in_utc(text: &str) -> Option<String> {
    let is_shortest = text.len() == "2026-05-04T09:00:00Z".len() && text.ends_with('Z') && &text[10..11] == "T";
    // The parser reads a leap second as the second before it, which is another key.
    if is_shortest || text.get(16..19) == Some(":60") {
        return None;
    }
    let pieces = Pieces::parse(text).ok()?;
    let offset = SignedDuration::from_secs(pieces.to_numeric_offset()?.seconds().into());
    Some(format!("{}Z", DateTime::from_parts(pieces.date(), pieces.time()?).checked_sub(offset).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What an unquoted cell becomes.
    fn canonical(text: &str) -> Cow<'_, str> {
        of_text(trimmed(text))
    }

    #[test]
    fn spellings_of_one_value_have_one_text() {
        for (expected, spellings) in [
            ("41", &[" 41\t", "41.0", "41.000\u{a0}"][..]),
            ("0", &["-0.0", "-0", "0.00"]),
            ("-100", &["-100.0"]),
            ("007", &["007.0"]),
            ("Köln", &["Ko\u{308}ln "]),
            ("2026-05-04T09:00:00Z", &["2026-05-04T10:00:00+01:00", "2026-05-04 09:00:00.000z", "2026-05-04 09:00+00"]),
            ("9999-12-31T23:59:59.5Z", &["9999-12-31T18:59:59.50-05:00"]),
        ] {
            for spelling in spellings.iter().chain([&expected]) {
                assert_eq!(canonical(spelling), expected);
            }
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        let codes = ["", "1.10", "100", "1.0.0", "v1.0", "41.", ".0", "-.0", "1e0", "a  B", "+0"];
        let times = ["2026-05-04 09:00:00", "2016-12-31T23:59:60+00:00", "2026-13-04T09:00:00+01:00"];
        codes.into_iter().chain(times).for_each(|text| assert_eq!(canonical(text), text));
    }

    #[test]
    fn a_typed_number_is_short_but_never_rounded() {
        let long = "1".repeat(50);
        let cases =
            [("7.0", "7"), ("70e-1", "7"), ("-0", "0"), ("1.10", "1.1"), ("1e999", "1e999"), ("1e-999", "1e-999")];
        cases.into_iter().for_each(|(json, expected)| assert_eq!(of_number(json), expected));
        assert_eq!(of_number(&format!("-{long}0.00")), format!("-{long}0"));
    }
}

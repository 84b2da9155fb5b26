//! Numbers as people and spreadsheets write them. A spelling is accepted only if it has one meaning.

use recant_operators::Number;

use super::search;

pub const NO_NUMBER: &str = "is not a number; correct it, or name it with --null if it marks a missing value";
/// So many digits always fit an `i64`.
const PLAIN_DIGITS: usize = 18;
const MINUS_SIGNS: [char; 2] = ['-', '\u{2212}'];
const THOUSANDS_MARKS: [char; 6] = [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'];

/// Reads digits with an optional minus. Nine to sixteen, as times have, are read eight at once.
#[inline(always)]
pub fn integer(text: &str) -> Option<i64> {
    if let (9..=16, Some(&first), Some(&last)) =
        (text.len(), text.as_bytes().first_chunk(), text.as_bytes().last_chunk())
    {
        let padding = 8 * (16 - text.len());
        let high = eight_digits(u64::from_le_bytes(first) << padding | each(b'0') & ((1 << padding) - 1));
        if let Some((high, low)) = high.zip(eight_digits(u64::from_le_bytes(last))) {
            return Some(high * 100_000_000 + low);
        }
    }
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// Reads a short run of digits with an optional minus and decimal mark. With integers, that is nearly every number.
#[inline(always)]
pub fn plain(text: &str, decimal_mark: u8) -> Option<Number> {
    Some(match plain_digits(text, decimal_mark)? {
        (integer, 0) => integer.into(),
        (digits, places) => Number::decimal(digits.into(), -(places as i32)),
    })
}

/// As [`plain`]: the digits, and how many of them follow the mark.
#[inline(always)]
pub fn plain_digits(text: &str, decimal_mark: u8) -> Option<(i64, usize)> {
    if let found @ Some(_) = few_digits(text.as_bytes(), decimal_mark) {
        return found;
    }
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
    Some((sign * mantissa, decimals.unwrap_or(0)))
}

/// As [`plain_digits`] for four to eight bytes with no minus, all at once: a loop would guess their number wrong.
#[inline(always)]
fn few_digits(text: &[u8], decimal_mark: u8) -> Option<(i64, usize)> {
    let [first, last] = [text.first_chunk()?, text.last_chunk()?].map(|four| u64::from(u32::from_le_bytes(*four)));
    let padding = 8 * 8_usize.checked_sub(text.len()).filter(|_| text[0].is_ascii_digit())?;
    let mut word = last << 32 | first << padding | each(b'0') & ((1 << padding) - 1);
    let (mark, mut places) = (search::matches(word.to_le_bytes(), decimal_mark), 0);
    if mark != 0 {
        // The digits before the mark move up into its place.
        let before = (1 << (mark.trailing_zeros() - 7)) - 1;
        word = word & !(before << 8 | 0xff) | (word & before) << 8 | u64::from(b'0');
        places = 7 - mark.trailing_zeros() as usize / 8;
    }
    Some((eight_digits(word)?, places))
}

/// The number that the bytes of a little-endian word spell, if they are all digits.
#[inline(always)]
fn eight_digits(word: u64) -> Option<i64> {
    let digits = word ^ each(b'0');
    if (digits | digits.wrapping_add(each(0x76))) & each(0x80) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some(((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}

const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Reads any spelling of a number, which has no outer spaces.
pub fn parse(text: &str, decimal_mark: u8) -> Option<Number> {
    let direct = if decimal_mark == b'.' || !text.contains('.') { text.parse().ok() } else { None };
    let number: Number = direct.or_else(|| normalize(text, decimal_mark.into(), false)?.parse().ok())?;
    let overflowed = !number.is_finite() && text.contains(|c: char| c.is_ascii_digit());
    (!overflowed).then_some(number)
}

/// Reads a number whose decimal mark is known for sure. It may have a currency sign, and brackets for a minus.
pub fn amount(text: &str, decimal_mark: u8) -> Option<Number> {
    let (mut digits, mut has_currency, mut sign) = (text, false, "");
    loop {
        let bare = || digits.strip_prefix(is_currency_sign).or(digits.strip_suffix(is_currency_sign));
        let magnitude = || digits.strip_prefix(MINUS_SIGNS).or_else(|| digits.strip_prefix('(')?.strip_suffix(')'));
        if !has_currency && let Some(rest) = bare() {
            (digits, has_currency) = (rest.trim(), true);
        } else if sign.is_empty()
            && let Some(rest) = magnitude()
        {
            (digits, sign) = (rest.trim(), "-");
        } else {
            break;
        }
    }
    let starts_well = digits.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == char::from(decimal_mark));
    let digits = normalize(Some(digits).filter(|_| starts_well)?, decimal_mark.into(), true)?;
    format!("{sign}{digits}").parse().ok().filter(|number: &Number| number.is_finite())
}

/// The dollar, pound and yen, and Unicode's block of currency signs.
pub fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '\u{20a0}'..='\u{20cf}')
}

/// Whether this is a number with either decimal mark, and another one with each, as `2.310` is.
pub fn has_either_point(text: &str) -> bool {
    matches!((parse(text, b'.'), parse(text, b',')), (Some(fraction), Some(whole)) if fraction != whole)
}

/// Whether this is a number with `mark` in it, where that cannot stand for thousands: `19,5` but not `19,500`.
pub fn has_sure_mark(text: &str, mark: u8) -> bool {
    let other = if mark == b'.' { b',' } else { b'.' };
    text.as_bytes().contains(&mark) && amount(text, mark).is_some() && amount(text, other).is_none()
}

/// Whether this has a comma, and is a number only if that is its decimal mark.
pub fn needs_decimal_comma(text: &str) -> bool {
    text.contains(',') && parse(text, b'.').is_none() && parse(text, b',').is_some()
}

/// How many places a decimal needs, if it has at most 38 digits with them.
pub fn places(number: Number) -> Option<i8> {
    let (mut digits, mut exponent) = number.to_decimal()?;
    while exponent < 0 && digits % 10 == 0 {
        (digits, exponent) = (digits / 10, exponent + 1);
    }
    i8::try_from(-exponent).ok().filter(|places| (0..=38).contains(places))
}

/// Whether this starts with a zero that no number needs.
#[inline(always)]
pub fn is_padded(text: &str) -> bool {
    // One branch, which the many numbers below 1 do not upset.
    text.as_bytes().first_chunk().is_some_and(|&[first, second]| (first == b'0') & second.is_ascii_digit())
}

/// Whether this has an exponent but no point or sign, as the well `3E2` and the hash `0e12345` have.
pub fn could_be_code(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once(['e', 'E']).is_some_and(|(mantissa, exponent)| is_digits(mantissa) && is_digits(exponent))
}

/// Rewrites a typographic minus, thousands marks and a decimal comma.
fn normalize(text: &str, decimal_mark: char, is_mark_sure: bool) -> Option<String> {
    let (sign, unsigned) = match text.strip_prefix(MINUS_SIGNS) {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (whole, fraction) = unsigned.split_once(decimal_mark).map_or((unsigned, None), |(a, b)| (a, Some(b)));
    let mut digits = whole.to_owned();
    if let Some(mark) = whole.chars().find(|c| THOUSANDS_MARKS.contains(c)) {
        let (first, others) = whole.split_once(mark)?;
        // India has groups of two before the last.
        let are_of = |length| others.rsplit(mark).skip(1).all(|group| group.len() == length);
        let in_groups = (1..=3).contains(&first.len())
            && others.rsplit(mark).next()?.len() == 3
            && (are_of(3) || (is_mark_sure && mark == ',' && are_of(2)));
        let could_be_decimal = !is_mark_sure && mark == ',' && fraction.is_none() && others.len() == 3;
        digits = whole.replace(mark, "");
        if !in_groups || first.starts_with('0') || could_be_decimal || !digits.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
    }
    Some(fraction.map_or_else(|| format!("{sign}{digits}"), |fraction| format!("{sign}{digits}.{fraction}")))
}

/// Why `text` is no number, and what to do about it.
pub fn complaint(text: &str, decimal_mark: u8) -> &'static str {
    match (decimal_mark, amount(text, b'.').is_some(), amount(text, b',').is_some()) {
        (b'.', true, true) if text.contains([',', '.']) => {
            "has a mark that may be for decimals or for thousands; pass --decimal-comma or --decimal-point"
        }
        (b'.', true, _) => "is written as money is; pass --decimal-point to read it",
        (b'.', false, true) => "has a decimal comma; pass --decimal-comma",
        (_, true, _) => "has a decimal point; write a comma, or leave out --decimal-comma",
        _ if text.parse::<f64>().is_ok() => "is too large for a 64-bit float; scale the column down",
        _ => NO_NUMBER,
    }
}

#[test]
fn the_quick_way_reads_what_the_general_one_does() {
    let mut texts = vec![String::new()];
    for _ in 0..9 {
        texts = texts.iter().flat_map(|text| ['0', '9', '.', ':'].map(|next| format!("{text}{next}"))).collect();
        for text in &texts {
            let expected = text.parse().ok().filter(|_| !text.starts_with('.'));
            assert_eq!(plain(text, b'.'), expected, "{text}");
        }
    }
    assert_eq!(plain_digits("1234,567", b','), Some((1_234_567, 3)));
}

#[test]
fn an_integer_of_any_length_is_read_whole_or_not_at_all() {
    for digits in (1..=20).map(|length| &"90817263544536271809"[..length]) {
        for at in 0..digits.len() {
            for other in ["0", "-", "/", ":", " ", "é"] {
                let text = [&digits[..at], other, &digits[at + 1..]].concat();
                assert_eq!(integer(&text), text.parse().ok(), "{text}");
            }
        }
    }
}

//! Cells as bytes that compare as the cells are sorted: null, numbers, text that spells a number, other text, JSON.
//!
//! No cell's bytes begin those of another, so rows compare column by column. The bytes are never stored.
//! `arrow-row` does not serve here, since a column may mix types, and `9` has to come before `10` even as text.

use compact_str::CompactString;
use recant_operators::Number;

use super::cell::Cell;

pub const NULL: u8 = 1;
const MINUS_INFINITY: u8 = 2;
const NEGATIVE: u8 = 3;
const ZERO: u8 = 4;
const POSITIVE: u8 = 5;
const INFINITY: u8 = 6;
const NAN: u8 = 7;
/// The tag of a numeral is this, plus or minus the number of digits before its point.
const NUMERAL: u8 = 50;
const MOST_WHOLE_DIGITS: usize = 40;
const TEXT: u8 = 100;
const JSON: u8 = 101;
const DOCUMENT: u8 = 102;
const OPAQUE: u8 = 103;

/// It ends text. A zero byte within text is followed by `ESCAPE`, which is no tag.
const END: u8 = 0;
const ESCAPE: u8 = 0xff;
/// These end digits: those of a decimal, those of a float, and those of a numeral whose text follows.
const EXACT: u8 = 0;
const BINARY: u8 = 1;
const SPELLED: u8 = 1;
const EXPONENT_BIAS: i32 = 1 << 15;
/// The digits of the numbers below 100.
const PAIRS: [[u8; 2]; 100] = {
    let (mut pairs, mut number) = ([[0; 2]; 100], 0);
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

#[inline]
pub fn pack(cell: &Cell, out: &mut Vec<u8>) {
    match cell {
        Cell::Null => out.push(NULL),
        Cell::Number(number) if let Some(integer) = number.to_i64() => pack_scaled(integer, 0, out),
        Cell::Number(number) => pack_number(*number, out),
        Cell::Text(text) => pack_text(text, out),
        Cell::Json(json) => pack_bytes(JSON, json.as_bytes(), out),
        Cell::Document(document) => {
            pack_bytes(DOCUMENT, &postcard::to_stdvec(document).expect("it is plain data"), out);
        }
    }
}

/// The place of the point, and then the digits. A float goes by the digits that it is printed with.
pub fn pack_number(number: Number, out: &mut Vec<u8>) {
    let ((digits, exponent), form) = match number.to_decimal() {
        Some((0, _)) => return out.push(ZERO),
        Some(decimal) => (decimal, EXACT),
        None if number.is_nan() => return out.push(NAN),
        None if !number.is_finite() => return out.push(if number > Number::ZERO { INFINITY } else { MINUS_INFINITY }),
        None => (number.shortest_decimal().to_decimal().expect("17 digits make a decimal"), BINARY),
    };
    let (mut buffer, magnitude) = (itoa::Buffer::new(), digits.unsigned_abs());
    let text = match u64::try_from(magnitude) {
        Ok(short) => buffer.format(short),
        Err(_) => buffer.format(magnitude),
    };
    let [high, low] = ((text.len() as i32 + exponent + EXPONENT_BIAS) as u16).to_be_bytes();
    let start = out.len() + 1;
    out.extend_from_slice(&[if digits < 0 { NEGATIVE } else { POSITIVE }, high, low]);
    out.extend_from_slice(text.trim_end_matches('0').as_bytes());
    out.push(form);
    if digits < 0 {
        invert(&mut out[start..]);
    }
}

/// As [`pack_number`] for `digits` with so many `places`, by copies of a fixed size.
#[inline(always)]
pub fn pack_scaled(digits: i64, places: u16, out: &mut Vec<u8>) {
    let Some(positive) = u64::try_from(digits).ok().filter(|&it| it > 0) else {
        return pack_number(Number::decimal(digits.into(), -i32::from(places)), out);
    };
    let (length, mut bytes, mut rest) = (positive.ilog10() as usize + 1, [EXACT; 24], positive);
    let [high, low] = (length as u16 + EXPONENT_BIAS as u16 - places).to_be_bytes();
    bytes[..3].copy_from_slice(&[POSITIVE, high, low]);
    let mut end = 3 + length;
    while rest.is_multiple_of(10) {
        (rest, end) = (rest / 10, end - 1);
    }
    let mut pairs = bytes[3..end].rchunks_exact_mut(2);
    for pair in &mut pairs {
        pair.copy_from_slice(&PAIRS[(rest % 100) as usize]);
        rest /= 100;
    }
    pairs.into_remainder().fill(b'0' + rest as u8);
    let start = out.len();
    out.extend_from_slice(&bytes);
    out.truncate(start + end + 1);
}

#[inline(always)]
pub fn pack_text(text: &str, out: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    match (bytes, whole_digits(bytes)) {
        ([b'1'..=b'9', ..] | [b'0'] | [b'0', b'.', ..], Some(whole)) => {
            out.push(NUMERAL + whole as u8);
            out.extend_from_slice(bytes);
            out.push(END);
        }
        ([b'0' | b'-', ..], _) if pack_spelled(bytes, out) => {}
        _ => pack_bytes(TEXT, bytes, out),
    }
}

/// How many digits come before the point, if this is digits with an optional fraction.
#[inline(always)]
fn whole_digits(text: &[u8]) -> Option<usize> {
    let whole = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_numeral = (1..=MOST_WHOLE_DIGITS).contains(&whole)
        && match &text[whole..] {
            [] => true,
            [b'.', fraction @ ..] => !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit),
            _ => false,
        };
    is_numeral.then_some(whole)
}

/// A numeral with a minus or leading zeros: the digits that sort it, and then its text. Says whether it is one.
fn pack_spelled(text: &[u8], out: &mut Vec<u8>) -> bool {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let Some(whole) = whole_digits(unsigned) else { return false };
    let zeros = unsigned[..whole - 1].iter().take_while(|&&digit| digit == b'0').count();
    let (is_negative, whole, start) = (unsigned.len() < text.len(), (whole - zeros) as u8, out.len() + 1);
    out.push(if is_negative { NUMERAL - whole } else { NUMERAL + whole });
    out.extend_from_slice(&unsigned[zeros..]);
    out.push(SPELLED);
    if is_negative {
        invert(&mut out[start..]);
    }
    out.extend_from_slice(text);
    out.push(END);
    true
}

#[inline(always)]
fn pack_bytes(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    if bytes.contains(&END) {
        out.extend(bytes.iter().flat_map(|&byte| [byte].into_iter().chain((byte == END).then_some(ESCAPE))));
    } else {
        out.extend_from_slice(bytes);
    }
    out.push(END);
}

/// A column that sorts by these bytes. It can be read back only if they are text.
pub fn pack_opaque(bytes: &[u8], out: &mut Vec<u8>) {
    pack_bytes(OPAQUE, bytes, out);
}

pub fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// The length of the first cell in `bytes`.
#[inline]
pub fn length(bytes: &[u8]) -> usize {
    match bytes[0] {
        NEGATIVE => 4 + bytes[3..].iter().take_while(|&&byte| !byte > BINARY).count(),
        POSITIVE => 4 + bytes[3..].iter().take_while(|&&byte| byte > BINARY).count(),
        ..=NAN => 1,
        _ => {
            let mut length = 0;
            loop {
                length += 1 + bytes[length..].iter().position(|&byte| byte == END).expect("text has an end");
                if bytes.get(length) != Some(&ESCAPE) {
                    return length;
                }
            }
        }
    }
}

/// `bytes` are those of one cell.
#[inline]
pub fn unpack(bytes: &[u8]) -> Cell {
    let (tag, body) = (bytes[0], &bytes[1..bytes.len().max(2) - 1]);
    match tag {
        NULL => Cell::Null,
        MINUS_INFINITY => Cell::Number(f64::NEG_INFINITY.into()),
        NEGATIVE => Cell::Number(unpack_number(&bytes[1..], true)),
        ZERO => Cell::Number(Number::ZERO),
        POSITIVE => Cell::Number(unpack_number(&bytes[1..], false)),
        INFINITY => Cell::Number(f64::INFINITY.into()),
        NAN => Cell::Number(Number::NAN),
        TEXT | OPAQUE if !body.contains(&END) => Cell::Text(text(body).into()),
        TEXT | OPAQUE => Cell::Text(text(&unescaped(body)).into()),
        JSON => Cell::Json(text(&unescaped(body)).into()),
        DOCUMENT => Cell::Document(postcard::from_bytes(&unescaped(body)).expect("it was a document")),
        _ => {
            let spelled = body.iter().position(|&byte| byte == SPELLED || byte == !SPELLED);
            Cell::Text(CompactString::new(text(&body[spelled.map_or(0, |mark| mark + 1)..])))
        }
    }
}

/// See [`RowRef::print_plain`](super::row::RowRef::print_plain).
#[inline(always)]
pub fn print_plain<'a>(bytes: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    match bytes {
        [NUMERAL..=TEXT, text @ ..] if text.first()?.is_ascii_alphanumeric() => {
            let length = text.iter().position(|&byte| byte < b' ' || byte == b',' || byte == b'"')?;
            let (text, [END, rest @ ..]) = text.split_at(length) else { return None };
            (rest.first() != Some(&ESCAPE)).then(|| out.extend_from_slice(text)).and(Some(rest))
        }
        [POSITIVE, high, low, digits @ ..] => {
            let point = usize::try_from(i32::from(u16::from_be_bytes([*high, *low])) - EXPONENT_BIAS).ok()?;
            let length = digits.iter().position(|&byte| byte <= BINARY).filter(|&length| length.max(point) <= 15)?;
            let (digits, [EXACT, rest @ ..]) = digits.split_at(length) else { return None };
            let (whole, fraction) = digits.split_at(point.min(length));
            whole.iter().for_each(|&digit| out.push(digit));
            (whole.len()..point.max(1)).for_each(|_| out.push(b'0'));
            if !fraction.is_empty() {
                out.push(b'.');
                fraction.iter().for_each(|&digit| out.push(digit));
            }
            Some(rest)
        }
        _ => None,
    }
}

fn unpack_number(bytes: &[u8], is_negative: bool) -> Number {
    let (flip, sign) = if is_negative { (0xff, -1) } else { (0, 1) };
    let [high, low, digits @ .., form] = bytes else { unreachable!("a number has an exponent and an end") };
    let point = i32::from(u16::from_be_bytes([high ^ flip, low ^ flip])) - EXPONENT_BIAS;
    let exponent = point - digits.len() as i32;
    let digits = digits.iter().map(|digit| (digit ^ flip) - b'0');
    let number = match exponent {
        0.. if point <= 18 => {
            Number::from(sign * digits.fold(0, |sum, digit| sum * 10 + i64::from(digit)) * 10_i64.pow(exponent as u32))
        }
        _ => Number::decimal(i128::from(sign) * digits.fold(0, |sum, digit| sum * 10 + i128::from(digit)), exponent),
    };
    if form ^ flip == BINARY { number.to_f64().into() } else { number }
}

fn unescaped(body: &[u8]) -> Vec<u8> {
    let mut pieces = body.split_inclusive(|&byte| byte == END);
    let first = pieces.next().unwrap_or_default();
    first.iter().chain(pieces.flat_map(|piece| &piece[1..])).copied().collect()
}

#[inline]
fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("it was text")
}

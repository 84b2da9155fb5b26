//! Cells as bytes that compare as the cells are sorted: null, numbers, text that spells a number, other text, JSON.
//!
//! No cell's bytes begin those of another, so rows compare column by column. Only a checkpoint, which
//! no other build reads, stores these bytes.
//! `arrow-row` does not serve here, since a column may mix types, and `9` has to come before `10` even as text.

use std::iter;

use compact_str::CompactString;
use recant_operators::Number;

use super::array::MILLION;
use super::builder::millionths;
use super::cell::Cell;

pub const NULL: u8 = 1;
const MINUS_INFINITY: u8 = 2;
const NEGATIVE: u8 = 3;
const ZERO: u8 = 4;
/// Below 1.
const FRACTION: u8 = 5;
/// The tag of a number from 1 up to 2^63 is this plus the bytes of its whole part. The digits of its fraction follow those.
const WHOLE: u8 = 5;
const SHORTEST_WHOLE: u8 = WHOLE + 1;
const LONGEST_WHOLE: u8 = WHOLE + 8;
const HUGE: u8 = 14;
const INFINITY: u8 = 15;
const NAN: u8 = 16;
/// The tag of a numeral is this, plus or minus the number of digits before its point.
const NUMERAL: u8 = 58;
const MOST_WHOLE_DIGITS: usize = 40;
const TEXT: u8 = 100;
const JSON: u8 = 101;
const DOCUMENT: u8 = 102;
const OPAQUE: u8 = 103;

/// The most bytes that an integer has if it is not negative. The last is [`EXACT`].
pub const NATURAL_ROOM: usize = 10;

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
        Cell::Number(number) if let Some(integer) = number.to_i64() => pack_integer(integer, out),
        Cell::Number(number) if let Some(millionths @ MILLION..) = millionths(*number) => {
            pack_millionths(millionths, out)
        }
        Cell::Number(number) => pack_number(*number, out),
        Cell::Text(text) => pack_text(text, out),
        Cell::Json(json) => pack_bytes(JSON, json.as_bytes(), out),
        Cell::Document(document) => {
            pack_bytes(DOCUMENT, &postcard::to_stdvec(document).expect("it is plain data"), out);
        }
    }
}

/// One that has no [`WHOLE`] part has the place of its point, and then its digits. A float goes by the digits that it
/// is printed with.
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
    let (point, text) = (text.len() as i32 + exponent, text.trim_end_matches('0').as_bytes());
    if let Some(whole) = whole_part(text, point).filter(|_| digits > 0) {
        pack_whole(whole, out);
        out.extend_from_slice(text.get(point as usize..).unwrap_or_default());
        return out.push(form);
    }
    let ([high, low], start) = (((point + EXPONENT_BIAS) as u16).to_be_bytes(), out.len() + 1);
    let tag = if point > 0 { HUGE } else { FRACTION };
    out.extend_from_slice(&[if digits < 0 { NEGATIVE } else { tag }, high, low]);
    out.extend_from_slice(text);
    out.push(form);
    if digits < 0 {
        invert(&mut out[start..]);
    }
}

/// Of the number that has these `digits`, and so many before its `point`, unless that is 0 or too large.
fn whole_part(digits: &[u8], point: i32) -> Option<i64> {
    let mut digits = digits.iter().chain(iter::repeat(&b'0')).take(usize::try_from(point).ok()?);
    digits.try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into())).filter(|&it| it > 0)
}

/// Of a number from 1 up.
#[inline(always)]
fn pack_whole(whole: i64, out: &mut Vec<u8>) {
    pack_natural(whole, out);
    out.pop();
}

#[inline(always)]
pub fn pack_integer(integer: i64, out: &mut Vec<u8>) {
    if integer < 0 { pack_number(integer.into(), out) } else { pack_natural(integer, out) }
}

#[inline(always)]
fn pack_natural(natural: i64, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend_from_slice(&[0; NATURAL_ROOM]);
    let length = put_natural(natural, &mut out[start..]);
    out.truncate(start + length);
}

/// Packs an integer that is not negative at the start of some `zeros`, and returns the number of its bytes.
#[inline(always)]
pub fn put_natural(natural: i64, zeros: &mut [u8]) -> usize {
    /// By the number of bits: the tag, the shift that brings the bytes to the top, and the length with the end.
    const FORMS: [[u8; 4]; 64] = {
        let (mut forms, mut bits) = ([[ZERO, 0, 1, 0]; 64], 1_u8);
        while bits < 64 {
            let bytes = bits.div_ceil(8);
            forms[bits as usize] = [WHOLE + bytes, 64 - 8 * bytes, 2 + bytes, 0];
            bits += 1;
        }
        forms
    };
    let ([tag, shift, length, _], place) =
        (FORMS[((natural as u64) << 1 | 1).ilog2() as usize], &mut zeros[..NATURAL_ROOM]);
    place[0] = tag;
    place[1..9].copy_from_slice(&natural.wrapping_shl(shift.into()).to_be_bytes());
    length.into()
}

#[inline(always)]
pub fn pack_millionths(millionths: i64, out: &mut Vec<u8>) {
    if millionths < MILLION {
        return pack_number(Number::millionths(millionths), out);
    }
    pack_whole(millionths / MILLION, out);
    let (fraction, start) = ((millionths % MILLION) as usize, out.len());
    let [[a, b], [c, d], [e, f]] = [fraction / 10_000, fraction / 100 % 100, fraction % 100].map(|pair| PAIRS[pair]);
    let digits = [a, b, c, d, e, f, b'0', b'0'];
    let zeros = (u64::from_be_bytes(digits) ^ u64::from_be_bytes([b'0'; 8])).trailing_zeros() as usize / 8;
    out.extend_from_slice(&digits);
    out.truncate(start + digits.len() - zeros);
    out.push(EXACT);
}

/// The whole part of the number that `bytes` begin with, if it has one, and the bytes after that.
#[inline(always)]
fn split_whole(bytes: &[u8]) -> Option<(i64, &[u8])> {
    let [tag @ SHORTEST_WHOLE..=LONGEST_WHOLE, rest @ ..] = bytes else { return None };
    let length = usize::from(tag - WHOLE);
    // Near the end of a row, overlapping reads spare a loop whose length nothing predicts.
    let word = match (rest.first_chunk(), rest.first_chunk().zip(rest.last_chunk())) {
        (Some(&word), _) => u64::from_be_bytes(word),
        (None, Some((&first, &last))) => {
            let [first, last] = [first, last].map(|four| u64::from(u32::from_be_bytes(four)));
            first << 32 | last << (64 - 8 * rest.len())
        }
        (None, None) => u64::from(u16::from_be_bytes(*rest.first_chunk()?)) << 48,
    };
    Some(((word >> (64 - 8 * length)).cast_signed(), &rest[length..]))
}

/// The first cell in `bytes` if it is an integer and not negative, and the bytes after it.
#[inline(always)]
pub fn split_integer(bytes: &[u8]) -> Option<(i64, &[u8])> {
    if let [ZERO, rest @ ..] = bytes {
        return Some((0, rest));
    }
    let (integer, [EXACT, rest @ ..]) = split_whole(bytes)? else { return None };
    Some((integer, rest))
}

/// The first cell in `bytes`, and the bytes after it.
#[inline(always)]
pub fn split_cell(bytes: &[u8]) -> Option<(Cell, &[u8])> {
    match split_integer(bytes) {
        Some((integer, rest)) => Some((integer.into(), rest)),
        None if bytes.is_empty() => None,
        None => {
            let (own, rest) = bytes.split_at(length(bytes));
            Some((unpack(own), rest))
        }
    }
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
        tag @ FRACTION..=HUGE => {
            let start = if tag == FRACTION || tag == HUGE { 3 } else { 1 + usize::from(tag - WHOLE) };
            start + 1 + bytes[start..].iter().take_while(|&&byte| byte > BINARY).count()
        }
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
pub fn unpack(bytes: &[u8]) -> Cell {
    if let Some((whole, [fraction @ .., form])) = split_whole(bytes) {
        let digits = fraction.iter().fold(whole.into(), |sum: i128, digit| sum * 10 + i128::from(digit - b'0'));
        return Cell::Number(in_form(Number::decimal(digits, -(fraction.len() as i32)), *form));
    }
    let (tag, body) = (bytes[0], &bytes[1..bytes.len().max(2) - 1]);
    match tag {
        NULL => Cell::Null,
        MINUS_INFINITY => Cell::Number(f64::NEG_INFINITY.into()),
        NEGATIVE => Cell::Number(unpack_number(&bytes[1..], true)),
        ZERO => Cell::Number(Number::ZERO),
        FRACTION | HUGE => Cell::Number(unpack_number(&bytes[1..], false)),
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
        [FRACTION, high, low, digits @ ..] if i32::from(u16::from_be_bytes([*high, *low])) == EXPONENT_BIAS => {
            print_decimal(0, digits, out)
        }
        _ => split_whole(bytes).and_then(|(whole, digits)| print_decimal(whole, digits, out)),
    }
}

/// `digits` begin with those of the fraction. Returns what follows their end.
#[inline(always)]
fn print_decimal<'a>(whole: i64, digits: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let (mut buffer, places) = (itoa::Buffer::new(), digits.iter().position(|&byte| byte <= BINARY)?);
    let whole = Some(buffer.format(whole)).filter(|whole| whole.len() + places <= 15)?;
    let (fraction, [EXACT, rest @ ..]) = digits.split_at(places) else { return None };
    whole.bytes().for_each(|digit| out.push(digit));
    if !fraction.is_empty() {
        out.push(b'.');
        fraction.iter().for_each(|&digit| out.push(digit));
    }
    Some(rest)
}

fn unpack_number(bytes: &[u8], is_negative: bool) -> Number {
    let (flip, sign) = if is_negative { (0xff, -1) } else { (0, 1) };
    let [high, low, digits @ .., form] = bytes else { unreachable!("a number has an exponent and an end") };
    let exponent = i32::from(u16::from_be_bytes([high ^ flip, low ^ flip])) - EXPONENT_BIAS - digits.len() as i32;
    let digits = digits.iter().fold(0, |sum, digit| sum * 10 + i128::from((digit ^ flip) - b'0'));
    in_form(Number::decimal(sign * digits, exponent), form ^ flip)
}

#[inline]
fn in_form(number: Number, form: u8) -> Number {
    if form == BINARY { number.to_f64().into() } else { number }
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

//! How a document is packed. Equal values have equal bytes, and each subtree is one slice of them.
//!
//! A value is a tag and then nothing, a number of 8, 16 or 20 bytes, a key, or a length of 4 bytes and as many bytes
//! of elements or of (key, value) fields in the order of their keys. A key is a length and UTF-8.
//!
//! Durable state holds these bytes, so the layout can gain tags but never change.

use crate::Number;
use crate::base::number::{Decimal, Form};

pub(super) const NULL: u8 = 0;
pub(super) const FALSE: u8 = 1;
pub(super) const TRUE: u8 = 2;
pub(super) const INTEGER: u8 = 3;
/// A float that stands for its shortest decimal, which is how nearly every fraction in JSON is written.
pub(super) const SHORT_DECIMAL: u8 = 4;
pub(super) const WIDE_INTEGER: u8 = 5;
pub(super) const TEXT: u8 = 6;
pub(super) const ARRAY: u8 = 7;
pub(super) const OBJECT: u8 = 8;
/// Digits and an exponent.
pub(super) const LONG_DECIMAL: u8 = 9;
/// A float that stands for itself.
pub(super) const FLOAT: u8 = 10;

/// The tag and the length of an array or an object.
pub(super) const HEAD: usize = 5;
/// In place of a key's length of one byte, it says that four follow.
const LONG: u8 = u8::MAX;

#[inline]
pub(super) fn push_number(number: Number, out: &mut Vec<u8>) {
    match number.to_i64() {
        Some(integer) => push_word(INTEGER, integer as u64, out),
        None => push_other_number(number, out),
    }
}

/// Packs the shortest decimal of `float`.
#[inline]
pub(super) fn push_shortest(float: f64, out: &mut Vec<u8>) {
    if float.abs() < 1e15 && float as i64 as f64 != float {
        push_word(SHORT_DECIMAL, float.to_bits(), out);
    } else {
        push_number(Number::shortest(float), out);
    }
}

fn push_other_number(number: Number, out: &mut Vec<u8>) {
    let float = number.to_f64();
    match number.form() {
        Form::Integer(wide) if wide.unsigned_abs() >> 64 == 0 || !number.is_shortest() => {
            out.extend([WIDE_INTEGER].into_iter().chain(wide.to_le_bytes()));
        }
        Form::Decimal(decimal) if !number.is_shortest() => {
            let Decimal { digits, exponent } = decimal.trimmed();
            out.extend([LONG_DECIMAL].into_iter().chain(digits.to_le_bytes()).chain(exponent.to_le_bytes()));
        }
        Form::Integer(_) | Form::Decimal(_) => push_word(SHORT_DECIMAL, float.to_bits(), out),
        Form::Float(_) => push_word(FLOAT, float.to_bits(), out),
    }
}

#[inline]
fn push_word(tag: u8, bits: u64, out: &mut Vec<u8>) {
    let mut packed = [tag; 9];
    packed[1..].copy_from_slice(&bits.to_le_bytes());
    out.extend_from_slice(&packed);
}

#[inline]
pub(super) fn push_key(key: &str, out: &mut Vec<u8>) {
    match u8::try_from(key.len()) {
        Ok(length) if length != LONG => out.push(length),
        _ => out.extend([LONG].into_iter().chain((key.len() as u32).to_le_bytes())),
    }
    out.extend_from_slice(key.as_bytes());
}

/// Starts an array or an object, and returns what [`close`] needs.
#[inline]
pub(super) fn open(tag: u8, out: &mut Vec<u8>) -> usize {
    out.extend_from_slice(&[tag, 0, 0, 0, 0]);
    out.len()
}

#[inline]
pub(super) fn close(start: usize, out: &mut [u8]) {
    let length = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&length.to_le_bytes());
}

/// The number that these bytes are, if they are one.
#[inline]
pub(super) fn number(bytes: &[u8]) -> Option<Number> {
    match bytes.split_first()? {
        (&INTEGER, rest) => Some(i64::from_le_bytes(*rest.first_chunk()?).into()),
        (&SHORT_DECIMAL, rest) => Some(Number::shortest(f64::from_le_bytes(*rest.first_chunk()?))),
        (&LONG_DECIMAL, rest) => {
            let (digits, exponent) = rest.split_first_chunk()?;
            Some(Number::decimal(i128::from_le_bytes(*digits), i32::from_le_bytes(*exponent.first_chunk()?)))
        }
        (&FLOAT, rest) => Some(f64::from_le_bytes(*rest.first_chunk()?).into()),
        (&WIDE_INTEGER, rest) => Some(i128::from_le_bytes(*rest.first_chunk()?).into()),
        _ => None,
    }
}

/// The text of the first key, and what follows it.
#[inline]
pub(super) fn split_key(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes.split_first()? {
        (&LONG, rest) => rest.get(4..)?.split_at_checked(length(rest)?),
        (&length, rest) => rest.split_at_checked(length.into()),
    }
}

/// The first value, and what follows it.
#[inline]
pub(super) fn split_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let size = match bytes.split_first()? {
        (&(NULL | FALSE | TRUE), _) => 1,
        (&(INTEGER | SHORT_DECIMAL | FLOAT), _) => 9,
        (&WIDE_INTEGER, _) => 17,
        (&LONG_DECIMAL, _) => 21,
        (&TEXT, rest) => bytes.len() - split_key(rest)?.1.len(),
        (&(ARRAY | OBJECT), rest) => length(rest)?.checked_add(HEAD)?,
        _ => return None,
    };
    bytes.split_at_checked(size)
}

#[inline]
fn length(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.first_chunk()?) as usize)
}

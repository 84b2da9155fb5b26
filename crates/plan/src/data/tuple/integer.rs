//! An integer in a tuple: one byte for its sign and its length, and then its own bytes without the leading ones.

use crate::data::order::SortKey;

/// The first byte of an integer is this plus its length, or for a negative one just below this less its length.
const ZERO: u8 = 0x80;
pub const LONGEST_INTEGER: usize = 9;

/// By the number of bits: what puts the first byte before the others in a word, whichever the sign, and the length.
static MARKS: [(u64, usize); 64] = {
    let (mut marks, mut bits) = ([(0, 0); 64], 0_usize);
    while bits < 64 {
        let length = bits.div_ceil(8);
        marks[bits] = ((ZERO as u64 + length as u64).unbounded_shl(8 * length as u32), 1 + length);
        bits += 1;
    }
    marks
};

/// Puts it at the end of a `place` for the longest, and returns the number of its bytes. No address depends on that.
#[inline(always)]
pub fn put_integer(key: SortKey, integer: i64, place: &mut [u8]) -> usize {
    let integer = integer ^ -i64::from(key.is_descending);
    let sign = integer >> 63;
    let (mark, length) = MARKS[(((integer ^ sign) as u64) << 1 | 1).ilog2() as usize];
    place[0] = (ZERO + 8) ^ sign as u8;
    place[1..].copy_from_slice(&(integer as u64 ^ mark).to_be_bytes());
    length
}

/// If none of the `integers` is negative and all have one length, as times and ids mostly do: that length, and what to
/// flip in each so that it ends its word as it is to be written.
#[inline]
pub fn shared_form(key: SortKey, integers: &[i64]) -> Option<(u64, usize)> {
    let bits = Some((i64::BITS - integers.first()?.leading_zeros()).next_multiple_of(8)).filter(|&bits| bits < 64)?;
    let (least, (mark, length)) = (1 << bits >> 8, MARKS[bits as usize]);
    let used = integers.iter().fold(0, |used, integer| used | integer | integer.wrapping_sub(least));
    (used >> bits == 0).then_some((if key.is_descending { !mark } else { mark }, length))
}

#[inline]
pub fn write_integer(key: SortKey, integer: i64, out: &mut Vec<u8>) {
    let mut place = [0; LONGEST_INTEGER];
    let length = put_integer(key, integer, &mut place);
    out.extend_from_slice(&place[LONGEST_INTEGER - length..]);
}

/// What the first byte of an integer says.
#[derive(Clone, Copy)]
struct Form {
    /// With the first byte. It is 0 if that begins no integer.
    length: u8,
    /// What brings its bytes from the start of a word to the end, and keeps them.
    rotation: u8,
    mask: i64,
    /// The other bits.
    sign: i64,
}

static FORMS: [Form; 256] = {
    let (mut forms, mut bytes) = ([Form { length: 0, rotation: 0, mask: 0, sign: 0 }; 256], 0);
    while bytes <= 8 {
        let (length, rotation, mask) = (1 + bytes, 8 * bytes, !(-1_i64).unbounded_shl(8 * bytes as u32));
        forms[(ZERO + bytes) as usize] = Form { length, rotation, mask, sign: 0 };
        forms[!(ZERO + bytes) as usize] = Form { length, rotation, mask, sign: !mask };
        bytes += 1;
    }
    forms
};

/// The integer at `start`, if one is there, and where it ends. There must be room there for the longest.
#[inline(always)]
pub fn read_integer(key: SortKey, bytes: &[u8], start: usize) -> Option<(i64, usize)> {
    let &[first, ref word @ ..] = bytes.get(start..)?.first_chunk::<LONGEST_INTEGER>()?;
    let Form { length: length @ 1.., rotation, mask, sign } = FORMS[usize::from(first)] else { return None };
    let integer = i64::from_be_bytes(*word).rotate_left(rotation.into()) & mask | sign;
    Some((integer ^ -i64::from(key.is_descending), start + usize::from(length)))
}

/// How many bytes follow this `first` one, if it begins an integer.
#[inline(always)]
pub fn length_after(first: u8) -> Option<usize> {
    usize::from(FORMS[usize::from(first)].length).checked_sub(1)
}

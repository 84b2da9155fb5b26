//! An integer in a tuple: one byte for its sign and its length, and then its own bytes without the leading ones.

use crate::data::order::SortKey;

/// The first byte of an integer is this plus its length, or for a negative one just below this less its length.
const ZERO: u8 = 0x80;
pub const LONGEST_INTEGER: usize = 9;
/// So many bytes before a tuple let any of its integers be read as the end of a word.
pub const LEAD: usize = 8;

/// Puts it at the end of a `place` for the longest, and returns the number of its bytes. No address depends on that.
#[inline(always)]
pub fn put_integer(key: SortKey, integer: i64, place: &mut [u8]) -> usize {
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
    let integer = integer ^ -i64::from(key.is_descending);
    let sign = integer >> 63;
    let (mark, length) = MARKS[(((integer ^ sign) as u64) << 1 | 1).ilog2() as usize];
    place[0] = (ZERO + 8) ^ sign as u8;
    place[1..].copy_from_slice(&(integer as u64 ^ mark).to_be_bytes());
    length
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
    /// How many bytes follow, and their bits in a word.
    length: usize,
    mask: i64,
    /// The other bits.
    sign: i64,
}

static FORMS: [Option<Form>; 256] = {
    let (mut forms, mut length) = ([None; 256], 0);
    while length <= 8 {
        let (first, mask) = (ZERO + length as u8, !(-1_i64).unbounded_shl(8 * length as u32));
        forms[first as usize] = Some(Form { length, mask, sign: 0 });
        forms[!first as usize] = Some(Form { length, mask, sign: !mask });
        length += 1;
    }
    forms
};

/// The integer at `start`, if one is there, and where it ends.
#[inline(always)]
pub fn read_integer(key: SortKey, bytes: &[u8], start: usize) -> Option<(i64, usize)> {
    let Form { length, mask, sign } = FORMS[usize::from(*bytes.get(start)?)]?;
    let end = start + 1 + length;
    let integer = i64::from_be_bytes(*bytes[..end].last_chunk()?) & mask | sign;
    Some((integer ^ -i64::from(key.is_descending), end))
}

/// How many bytes follow this `first` one, if it begins an integer.
#[inline(always)]
pub fn length_after(first: u8) -> Option<usize> {
    FORMS[usize::from(first)].map(|form| form.length)
}

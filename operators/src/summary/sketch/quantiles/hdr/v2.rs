//! HdrHistogram's V2 encoding.
//!
//! The `hdrhistogram` crate would build a dense array for each sparse histogram, allocates whatever length a header
//! claims, and refuses what Python writes.

use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::HdrHistogram;
use super::layout::DIGITS;
use crate::Result;
use crate::sketch::quantiles::wire::{Parsed, ensure, ensure_length, ensure_room, malformed, take};

const PLAIN: u32 = 0x1c84_9313;
const COMPRESSED: u32 = 0x1c84_9314;
/// The bits of a cookie in which some writers note the size of their counters.
const WORD_SIZE: u32 = 0xf0;
const COMPRESSION_LEVEL: u8 = 6;
/// The header, and nine bytes for each bucket of a histogram with five digits.
const LONGEST: usize = 40 + 9 * (48 << 17);

pub(super) fn compressed(histogram: &HdrHistogram) -> Vec<u8> {
    let deflated = compress_to_vec_zlib(&plain(histogram), COMPRESSION_LEVEL);
    [&COMPRESSED.to_be_bytes()[..], &(deflated.len() as u32).to_be_bytes(), &deflated].concat()
}

fn plain(histogram: &HdrHistogram) -> Vec<u8> {
    let (mut counts, mut next) = (Vec::new(), 0);
    for (index, count) in histogram.buckets.settled().iter().filter(|bucket| bucket.1 > 0) {
        match index - next {
            0 => {}
            1 => put_varint(&mut counts, 0),
            empty => put_varint(&mut counts, -i64::from(empty)),
        }
        put_varint(&mut counts, count);
        next = index + 1;
    }
    if counts.is_empty() {
        put_varint(&mut counts, 0);
    }
    // Readers size their array by the highest value, and want it to be at least twice the lowest.
    let (lowest, highest) = (1, histogram.layout().bounds((next - 1).max(2)).1);
    let (normalizing_offset, conversion_ratio) = (0, 1f64.to_bits());
    let words = [PLAIN, counts.len() as u32, normalizing_offset, histogram.digits.into()].map(u32::to_be_bytes);
    let longs = [lowest, highest, conversion_ratio].map(u64::to_be_bytes);
    [words.as_flattened(), longs.as_flattened(), &counts].concat()
}

impl HdrHistogram {
    /// Reads HdrHistogram's V2 encoding, plain or compressed, without base64.
    ///
    /// A histogram whose lowest discernible value is above 1 has wider buckets for small values. Their counts go to
    /// their greatest values, and if there are any, the error bound becomes [`None`](crate::sketch::ErrorBound::None).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        parse(bytes).map_err(malformed("an HDR histogram"))
    }
}

fn parse(bytes: &[u8]) -> Parsed<HdrHistogram> {
    let mut rest = bytes;
    if !take_cookie(&mut rest, COMPRESSED)? {
        return parse_plain(bytes);
    }
    let length = u32::from_be_bytes(take(&mut rest)?);
    ensure_length(rest, length.into())?;
    parse_plain(&decompress_to_vec_zlib_with_limit(rest, LONGEST).map_err(|error| error.to_string())?)
}

fn parse_plain(mut bytes: &[u8]) -> Parsed<HdrHistogram> {
    ensure(take_cookie(&mut bytes, PLAIN)?, "it does not start as the V2 encoding does")?;
    let mut word = || take(&mut bytes).map(u32::from_be_bytes);
    // The offset describes the writer's memory: the counts are in order regardless.
    let (length, _normalizing_offset, digits) = (word()?, word()?, word()?);
    let mut long = || take(&mut bytes).map(u64::from_be_bytes);
    let (lowest, _highest, conversion_ratio) = (long()?, long()?, long()?);
    ensure_length(bytes, length.into())?;
    // Python writes the ratio as an integer.
    ensure([1f64.to_bits(), 1].contains(&conversion_ratio), "its values are scaled")?;
    let digits = u8::try_from(digits).ok().filter(|digits| DIGITS.contains(digits));
    let mut histogram = HdrHistogram::with_digits(digits.ok_or("its significant digits are not from 1 to 5")?);
    let unit_bits = lowest.checked_ilog2().ok_or("its lowest discernible value is 0")?;

    let layout = histogram.layout();
    let (mut index, last) = (0u64, layout.index(u64::MAX >> unit_bits) as u64);
    while !bytes.is_empty() {
        let count = take_varint(&mut bytes)?;
        if count > 0 {
            ensure(index <= last, "a bucket lies beyond 64 bits")?;
            ensure_room(histogram.count, count)?;
            let (least, greatest) = layout.bounds(index as i32);
            let (least, greatest) = (least << unit_bits, greatest << unit_bits | ((1 << unit_bits) - 1));
            histogram.blurred |= layout.index(least) != layout.index(greatest);
            histogram.add(greatest, count);
        }
        // A negative number stands for so many empty buckets.
        index = index.saturating_add(count.min(-1).unsigned_abs());
    }
    Ok(histogram)
}

fn take_cookie(bytes: &mut &[u8], cookie: u32) -> Parsed<bool> {
    Ok(u32::from_be_bytes(take(bytes)?) | WORD_SIZE == cookie | WORD_SIZE)
}

/// Zigzag LEB128, except that a ninth byte is the last and uses all its bits.
fn put_varint(bytes: &mut Vec<u8>, number: i64) {
    let mut rest = ((number << 1) ^ (number >> 63)) as u64;
    for _ in 0..8 {
        if rest < 0x80 {
            break;
        }
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

fn take_varint(bytes: &mut &[u8]) -> Parsed<i64> {
    let mut zigzag = 0;
    for shift in (0..=56).step_by(7) {
        let [byte] = take(bytes)?;
        zigzag |= u64::from(if shift == 56 { byte } else { byte & 0x7f }) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

//! Finds bytes that are only a few apart, where a call of `memchr` for each would cost more than the search.

use wide::u8x16;

/// The top bit of each byte that equals `wanted`.
#[inline(always)]
pub fn matches(word: [u8; 8], wanted: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([wanted; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}

/// The index of each `wanted` byte. There must be fewer than 2^32 bytes.
pub fn positions(bytes: &[u8], wanted: u8) -> Vec<u32> {
    let (mut found, (stretches, tail)) = (Vec::with_capacity(bytes.len() / 6), bytes.as_chunks::<64>());
    for (start, stretch) in (0_u32..).step_by(64).zip(stretches) {
        let bits = |&part: &[u8; 16]| u64::from(u8x16::from_array(part).simd_eq(u8x16::splat(wanted)).to_bitmask());
        let mut mask = stretch.as_chunks().0.iter().rev().fold(0, |mask, part| mask << 16 | bits(part));
        let len = found.len() + mask.count_ones() as usize;
        // Adding too many and taking them back costs less than a loop whose end is guessed wrong.
        while mask != 0 {
            found.extend_from_slice(&std::array::from_fn::<_, 4, _>(|_| {
                let at = start + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
                at
            }));
        }
        found.truncate(len);
    }
    let start = (bytes.len() - tail.len()) as u32;
    found.extend((start..).zip(tail).filter(|(_, byte)| **byte == wanted).map(|(at, _)| at));
    found
}

#[test]
fn every_byte_is_found_where_it_is() {
    let bytes: Vec<u8> = (0..1000_u32).map(|at| (at * at / 7 % 5 * 0x2c + at % 3 * 0x80) as u8).collect();
    for wanted in [0, b',', b',' + 0x80] {
        let expected: Vec<_> = (0..1000).filter(|&at| bytes[at as usize] == wanted).collect();
        assert!(expected.len() > 10 && positions(&bytes, wanted) == expected);
    }
}

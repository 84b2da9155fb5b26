//! Finds bytes that are only a few apart, where a call of `memchr` for each would cost more than the search.

/// The top bit of each byte that equals `wanted`.
#[inline(always)]
pub fn matches(word: [u8; 8], wanted: u8) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([wanted; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
}

/// The index of each `wanted` byte. There must be fewer than 2^32 bytes.
pub fn positions(bytes: &[u8], wanted: u8) -> Vec<u32> {
    /// Multiplying by this moves the lowest bits of the eight bytes side by side into the highest.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let (mut found, (stretches, tail)) = (Vec::with_capacity(bytes.len() / 6), bytes.as_chunks::<64>());
    for (start, stretch) in (0_u32..).step_by(64).zip(stretches) {
        let bits = |word: &[u8; 8]| (matches(*word, wanted) >> 7).wrapping_mul(GATHER) >> 56;
        let mut mask = stretch.as_chunks().0.iter().rev().fold(0, |mask, word| mask << 8 | bits(word));
        while mask != 0 {
            found.push(start + mask.trailing_zeros());
            mask &= mask - 1;
        }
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

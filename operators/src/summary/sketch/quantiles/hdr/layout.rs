//! HDR's buckets: one for each small integer, then equally many for each power of two.

use std::ops::RangeInclusive;

pub(super) const DIGITS: RangeInclusive<u8> = 1..=5;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Each power of two is cut into 2^bits buckets: the least such number that reaches 10^digits.
    bits: u32,
}

impl Layout {
    #[inline]
    pub(super) fn new(digits: u8) -> Self {
        Self { bits: [0, 4, 7, 10, 14, 17][usize::from(digits)] }
    }

    #[inline]
    pub(super) fn index(self, value: u64) -> i32 {
        let dropped = (value | 1 << self.bits).ilog2() - self.bits;
        (dropped << self.bits) as i32 + (value >> dropped) as i32
    }

    /// The least and the greatest value of a bucket.
    #[inline]
    pub(super) fn bounds(self, index: i32) -> (u64, u64) {
        let dropped = (index >> self.bits).max(1) - 1;
        let least = ((index - (dropped << self.bits)) as u64) << dropped;
        (least, least | ((1 << dropped) - 1))
    }

    pub(super) fn relative_error(self) -> f64 {
        1.0 / f64::from(1 << self.bits)
    }
}

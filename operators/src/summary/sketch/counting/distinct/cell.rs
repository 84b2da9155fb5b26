//! All that a HyperLogLog knows of an item.

use serde::{Deserialize, Serialize};

pub(super) const MAX_RANK: u8 = 63;
const REGISTER_BITS: u32 = 26;

/// A rank above a register, packed as DataSketches packs a coupon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Cell(pub(super) u32);

impl Cell {
    #[inline]
    pub(super) fn new(register: u32, rank: u8) -> Self {
        Self(u32::from(rank) << REGISTER_BITS | register)
    }

    /// The register and the rank come from different halves of the hash, so a rank is the same at any precision.
    #[inline]
    pub(super) fn of_hash((low, high): (u64, u64), precision: u8) -> Self {
        Self::new(low as u32 & ((1 << precision) - 1), (high.leading_zeros() as u8 + 1).min(MAX_RANK))
    }

    /// Where the same item falls among 2^`precision` registers.
    pub(super) fn at_precision(self, precision: u8) -> Self {
        Self::new(self.register() & ((1 << precision) - 1), self.rank())
    }

    #[inline]
    pub(super) fn register(self) -> u32 {
        self.0 & ((1 << REGISTER_BITS) - 1)
    }

    #[inline]
    pub(super) fn rank(self) -> u8 {
        (self.0 >> REGISTER_BITS) as u8
    }
}

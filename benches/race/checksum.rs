//! The proof that contestants did the same work.

use serde::{Deserialize, Serialize};

use crate::Result;

/// A hash of a multiset of rows. It is linear in their diffs, so neither order, consolidation nor the split between
/// workers changes it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum(u64);

impl Checksum {
    #[inline]
    pub fn update<const N: usize>(&mut self, row: [i64; N], diff: isize) {
        let hash = row.iter().fold(GOLDEN_RATIO, |hash, &field| mix(hash ^ field as u64));
        self.0 = self.0.wrapping_add(hash.wrapping_mul(diff as u64));
    }

    /// Extends a history of checksums by one, so that output that is right but comes late still shows.
    pub fn followed_by(self, next: Self) -> Self {
        Self(self.0.wrapping_mul(GOLDEN_RATIO).wrapping_add(next.0))
    }
}

impl std::iter::Sum for Checksum {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        Self(parts.fold(0, |sum, part| sum.wrapping_add(part.0)))
    }
}

impl std::fmt::Debug for Checksum {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

/// The one checksum of all runs of `job`, or an error that lists them.
pub fn agreed(job: &str, checksums: impl IntoIterator<Item = Checksum>) -> Result<Checksum> {
    let checksums: Vec<_> = checksums.into_iter().collect();
    match checksums.split_first() {
        Some((first, rest)) if rest.iter().all(|other| other == first) => Ok(*first),
        _ => Err(format!("the checksums of {job} disagree: {checksums:?}").into()),
    }
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// The finalizer of SplitMix64.
#[inline]
fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

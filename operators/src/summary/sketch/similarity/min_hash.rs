//! The Jaccard similarity of two sets.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{BBitMinHash, feature_hash};
use crate::sketch::reader::{Reader, header};
use crate::sketch::{ErrorBound, Sketch};
use crate::{Item, Result};

const MAGIC: &[u8; 4] = b"RMNH";
/// The minimum of no items.
const NONE: u64 = u64::MAX;

/// Multiplying by an odd number permutes the hashes. They are random already, so that is all the mixing they need.
static MULTIPLIERS: LazyLock<[u64; MinHash::HASHES]> = LazyLock::new(|| {
    let mut words = [[0; 8]; MinHash::HASHES];
    blake3::Hasher::new().update(MAGIC).finalize_xof().fill(words.as_flattened_mut());
    words.map(|word| u64::from_le_bytes(word) | 1)
});

/// A MinHash signature (Broder, 1997): the least hash of a set's items, under each of 128 hash functions.
///
/// The share of minima on which two signatures agree estimates the sets' Jaccard similarity, with a standard error of at
/// most 0.044. Two empty sets have similarity 1. Neither order nor repeats change anything, and a merge gives the
/// signature of the union. A minimum cannot be taken back. It takes 1 KiB, and an update 128 multiplications.
///
/// # Bytes
///
/// `RMNH`, the version byte 1, and the minima as little-endian `u64`s. Function i multiplies the first 8 bytes of the
/// item's BLAKE3 by the i-th 8 bytes of the extended BLAKE3 of `RMNH` with the lowest bit set, and wraps at 64 bits.
///
/// ```
/// use recant_operators::sketch::MinHash;
///
/// let (mut monday, mut tuesday) = (MinHash::default(), MinHash::default());
/// (0..900).for_each(|user| monday.update(&user));
/// (100..1000).for_each(|user| tuesday.update(&user));
/// assert!((monday.similarity(&tuesday) - 0.8).abs() < 0.1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MinHash {
    minima: Box<[u64]>,
}

impl MinHash {
    /// How many hash functions there are.
    pub const HASHES: usize = 128;

    /// Reads what [`to_bytes`](Sketch::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("a MinHash signature", bytes);
        reader.header(MAGIC)?;
        let minima = (0..Self::HASHES).map(|_| reader.u64()).collect::<Result<_>>()?;
        reader.finish().map(|()| Self { minima })
    }

    /// Adds `item`.
    pub fn update(&mut self, item: &impl Item) {
        self.update_hashed(feature_hash(item));
    }

    pub(crate) fn update_hashed(&mut self, hash: u64) {
        for (minimum, multiplier) in self.minima.iter_mut().zip(&*MULTIPLIERS) {
            *minimum = hash.wrapping_mul(*multiplier).min(*minimum);
        }
    }

    /// The minima of a whole set. Eight at a time stay in registers, where updates would go through memory.
    pub(crate) fn minima(hashes: &[u64]) -> impl Iterator<Item = u64> {
        MULTIPLIERS.as_chunks::<8>().0.iter().flat_map(move |multipliers| {
            hashes.iter().fold([NONE; 8], |minima, hash| {
                std::array::from_fn(|lane| hash.wrapping_mul(multipliers[lane]).min(minima[lane]))
            })
        })
    }

    pub(crate) fn of_hashes(hashes: &[u64]) -> Self {
        Self { minima: Self::minima(hashes).collect() }
    }

    /// About what share of the items in either set are in both.
    pub fn similarity(&self, other: &Self) -> f64 {
        self.minima.iter().zip(&other.minima).filter(|(ours, theirs)| ours == theirs).count() as f64
            / Self::HASHES as f64
    }

    /// Keeps only so many `bits` of each minimum, from 1 to 16.
    pub fn to_b_bit(&self, bits: u8) -> Result<BBitMinHash> {
        BBitMinHash::new(&self.minima, bits)
    }
}

impl Default for MinHash {
    fn default() -> Self {
        Self::of_hashes(&[])
    }
}

impl crate::sealed::Sealed for MinHash {}

impl Sketch for MinHash {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.minima.iter_mut().zip(&other.minima).for_each(|(ours, &theirs)| *ours = theirs.min(*ours));
        Ok(())
    }

    fn to_bytes(&self) -> Vec<u8> {
        header(MAGIC).into_iter().chain(self.minima.iter().flat_map(|minimum| minimum.to_le_bytes())).collect()
    }

    fn error_bound(&self) -> ErrorBound {
        ErrorBound::AbsoluteStandardError(0.5 / (Self::HASHES as f64).sqrt())
    }

    fn is_zero(&self) -> bool {
        self.minima.iter().all(|&minimum| minimum == NONE)
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.minima)
    }
}

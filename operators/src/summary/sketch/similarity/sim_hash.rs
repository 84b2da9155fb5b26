//! The angle between two multisets.

use serde::{Deserialize, Serialize};

use super::feature_hash;
use crate::sketch::reader::{Reader, header};
use crate::sketch::{ErrorBound, Sketch};
use crate::{Item, Result};

const MAGIC: &[u8; 4] = b"RSMH";
const BITS: usize = 64;

/// A SimHash (Charikar, 2002) of 64 bits. It retracts exactly, because it keeps a tally for each bit.
///
/// Each copy of an item votes for or against each bit, as its hash says, and a tied bit is 0. The share of bits in which
/// two fingerprints differ estimates the angle between the vectors of counts, divided by π, with a standard error of at
/// most 0.0625. So a distance of 3 is a cosine of about 0.989, which small sets seldom reach unless they are equal. It
/// takes 512 bytes, and an update 64 additions. Tallies wrap.
///
/// # Bytes
///
/// `RSMH`, the version byte 1, and the tallies as little-endian `i64`s, from the lowest bit. An item's hash is the first
/// 8 bytes of its BLAKE3, little-endian.
///
/// ```
/// use recant_operators::sketch::SimHash;
///
/// let mut before = SimHash::default();
/// (0..1000).for_each(|word| before.update(&word, 1));
/// let mut after = before.clone();
/// after.update(&7, -1);
/// assert!(before.distance(&after) <= 3);
/// after.update(&7, 1);
/// assert_eq!(before, after);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SimHash {
    tallies: Box<[i64]>,
}

impl SimHash {
    /// Reads what [`to_bytes`](Sketch::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("a SimHash", bytes);
        reader.header(MAGIC)?;
        let tallies = (0..BITS).map(|_| reader.array().map(i64::from_le_bytes)).collect::<Result<_>>()?;
        reader.finish().map(|()| Self { tallies })
    }

    /// Adds `item` `diff` times, or takes it away if `diff` is negative.
    pub fn update(&mut self, item: &impl Item, diff: isize) {
        self.update_hashed(feature_hash(item), diff);
    }

    pub(crate) fn update_hashed(&mut self, hash: u64, diff: isize) {
        let votes = [(diff as i64).wrapping_neg(), diff as i64];
        for (bit, tally) in (0..BITS).zip(&mut self.tallies) {
            *tally = tally.wrapping_add(votes[(hash >> bit & 1) as usize]);
        }
    }

    /// The bits whose tallies are above zero.
    pub fn fingerprint(&self) -> u64 {
        self.tallies.iter().rfold(0, |bits, &tally| bits << 1 | u64::from(tally > 0))
    }

    /// In how many bits the two fingerprints differ.
    pub fn distance(&self, other: &Self) -> u32 {
        (self.fingerprint() ^ other.fingerprint()).count_ones()
    }
}

impl Default for SimHash {
    fn default() -> Self {
        Self { tallies: [0; BITS].into() }
    }
}

impl crate::sealed::Sealed for SimHash {}

impl Sketch for SimHash {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.tallies.iter_mut().zip(&other.tallies).for_each(|(ours, &theirs)| *ours = ours.wrapping_add(theirs));
        Ok(())
    }

    fn to_bytes(&self) -> Vec<u8> {
        header(MAGIC).into_iter().chain(self.tallies.iter().flat_map(|tally| tally.to_le_bytes())).collect()
    }

    fn error_bound(&self) -> ErrorBound {
        ErrorBound::AbsoluteStandardError(0.5 / (BITS as f64).sqrt())
    }

    fn is_zero(&self) -> bool {
        self.tallies.iter().all(|&tally| tally == 0)
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.tallies)
    }
}

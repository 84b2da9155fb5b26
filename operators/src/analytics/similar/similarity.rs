//! From the wanted threshold and recall to the bands of locality-sensitive hashing.

use super::Features;
use crate::base::error::{Result, require};
use crate::sketch::MinHash;

/// When two sets are near-duplicates, and how many such pairs must be found.
///
/// Two sets are candidates if they agree on all r minima of one of b bands of their [`MinHash`] signatures. At similarity
/// s, the chance of that is 1 - (1 - s<sup>r</sup>)<sup>b</sup>. The bands are the longest, and then the fewest, that reach
/// the recall at the threshold with 128 hashes. Above the threshold, the recall is higher.
///
/// ```
/// use recant_operators::similar::Similarity;
///
/// let similarity = Similarity::new(0.8)?;
/// assert_eq!((similarity.bands(), similarity.rows()), (18, 6));
/// assert!(similarity.chance(0.8) > 0.995 && similarity.chance(0.2) < 0.002);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Similarity {
    threshold: f64,
    bands: usize,
    rows: usize,
}

impl Similarity {
    /// A Jaccard similarity of at least `threshold`, from 0.05 to 1, with a recall of 99.5%.
    pub fn new(threshold: f64) -> Result<Self> {
        require((0.05..=1.0).contains(&threshold), "the threshold", threshold, "from 0.05 to 1")?;
        Self { threshold, bands: 1, rows: 1 }.recall(0.995)
    }

    /// Sets the chance that a pair right at the threshold is found. One that 128 hashes cannot give is refused.
    pub fn recall(self, recall: f64) -> Result<Self> {
        require(0.0 < recall && recall < 1.0, "the recall", recall, "between 0 and 1")?;
        let with_rows = |rows| (1..=MinHash::HASHES / rows).map(move |bands| Self { bands, rows, ..self });
        let best = (1..=MinHash::HASHES).rev().flat_map(with_rows).find(|it| it.chance(self.threshold) >= recall);
        require(best.is_some(), "the recall", recall, "within the reach of 128 hashes at this threshold")?;
        Ok(best.unwrap_or(self))
    }

    /// The least similarity of near-duplicates.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// How many bands there are.
    pub fn bands(&self) -> usize {
        self.bands
    }

    /// How many minima are in a band.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The chance that two sets of this `similarity` are candidates.
    pub fn chance(&self, similarity: f64) -> f64 {
        1.0 - libm::pow(1.0 - libm::pow(similarity, self.rows as f64), self.bands as f64)
    }

    /// A hash of each band of a set's signature.
    pub(super) fn band_hashes(&self, features: &Features) -> Box<[u64]> {
        let mut minima = MinHash::minima(features.hashes());
        let mix = |hash: u64, minimum: u64| (hash.rotate_left(26) ^ minimum).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (0..self.bands).map(|_| minima.by_ref().take(self.rows).fold(0, mix)).collect()
    }
}

/// A threshold of 0.8.
impl Default for Similarity {
    fn default() -> Self {
        Self::new(0.8).expect("0.8 is in range")
    }
}

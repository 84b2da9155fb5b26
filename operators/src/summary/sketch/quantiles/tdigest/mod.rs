//! Quantiles from a bounded number of clusters, which are finest in the tails.

mod centroid;
mod format;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use self::centroid::{Centroid, compress, interpolate};
use crate::base::error::{Error, Result, require};
use crate::sealed::Sealed;
use crate::sketch::{ErrorBound, Sketch};
use crate::{Number, Quantile};

/// The backlog is compressed when it has so many times k centroids.
const BACKLOG_PER_K: usize = 4;

/// A merging t-digest (Dunning and Ertl, 2019) of values as floats. It cannot retract, and has no proved error bound.
///
/// The same updates and merges in the same order give the same digest. Quantiles never fall as q rises, and stay
/// within the data, but may fall between two values that both occur often. The infinities are counted
/// exactly, and NaN apart. It keeps O(k) centroids. An update costs O(log k) amortized whatever its weight, and a
/// quantile O(k log k).
///
/// ```
/// use recant_operators::{Quantile, sketch::TDigest};
///
/// let mut digest = TDigest::new(100)?;
/// digest.update(0.3.into(), 4_000_000_000_000);
/// digest.update(0.9.into(), 2_000_000_000_000);
/// assert_eq!(digest.quantile(Quantile::MEDIAN), Some(0.3.into()));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TDigest {
    k: u16,
    /// Compressions alternate in direction, so that centroids do not drift one way.
    downwards: bool,
    /// The first `compressed` are in order; the rest are a backlog.
    centroids: Vec<Centroid>,
    compressed: usize,
    /// The centroids' weight. With the infinities, it never passes `u64::MAX`.
    finite: u64,
    /// Of the finite values.
    min: f64,
    max: f64,
    negative_infinities: u64,
    positive_infinities: u64,
    nans: u64,
}

/// A digest with k = 200.
impl Default for TDigest {
    fn default() -> Self {
        Self::with_k(200)
    }
}

impl TDigest {
    /// An empty digest. `k`, at least 10, is as in Apache DataSketches: a larger one is more accurate.
    pub fn new(k: u16) -> Result<Self> {
        require(k >= 10, "the t-digest's k", k, "at least 10")?;
        Ok(Self::with_k(k))
    }

    fn with_k(k: u16) -> Self {
        Self {
            k,
            downwards: false,
            centroids: Vec::new(),
            compressed: 0,
            finite: 0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            negative_infinities: 0,
            positive_infinities: 0,
            nans: 0,
        }
    }

    /// Adds `value` `weight` times. The count saturates at `u64::MAX`.
    #[inline]
    pub fn update(&mut self, value: Number, weight: u64) {
        self.add(Centroid { mean: value.to_f64(), weight, uniform: true });
        self.limit_backlog();
    }

    #[inline]
    fn add(&mut self, centroid: Centroid) {
        let weight = centroid.weight.min(u64::MAX - self.count());
        match centroid.mean {
            mean if mean.is_nan() => self.nans = self.nans.saturating_add(centroid.weight),
            f64::NEG_INFINITY => self.negative_infinities += weight,
            f64::INFINITY => self.positive_infinities += weight,
            mean if weight > 0 => {
                self.finite += weight;
                (self.min, self.max) = (self.min.min(mean), self.max.max(mean));
                self.centroids.push(Centroid { weight, ..centroid });
            }
            _ => {}
        }
    }

    #[inline]
    fn limit_backlog(&mut self) {
        if self.centroids.len() - self.compressed >= BACKLOG_PER_K * usize::from(self.k) {
            self.compress();
        }
    }

    fn compress(&mut self) {
        compress(&mut self.centroids, self.finite, self.k, self.downwards);
        self.compressed = self.centroids.len();
        self.downwards = !self.downwards;
    }

    /// Itself with no backlog. It is a copy, so that reading does not change later results.
    pub(crate) fn settled(&self) -> Cow<'_, Self> {
        let mut settled = Cow::Borrowed(self);
        if self.compressed < self.centroids.len() {
            settled.to_mut().compress();
        }
        settled
    }

    /// An estimate of the value of rank floor(q n), or `None` of no values.
    ///
    /// This is the t-digest's own rule. It can pick the item after the one that [`Quantile`] describes.
    pub fn quantile(&self, q: Quantile) -> Option<Number> {
        let last = self.count().checked_sub(1)?;
        let q = q.to_f64();
        let position = q * self.count() as f64;
        let rank = if q == 1.0 { last } else { last.min(position as u64) };
        let value = match rank.checked_sub(self.negative_infinities) {
            None => f64::NEG_INFINITY,
            Some(rank) if rank >= self.finite => f64::INFINITY,
            Some(0) => self.min,
            Some(rank) if rank == self.finite - 1 => self.max,
            Some(rank) => self.settled().value_at(rank as f64 + position.fract()),
        };
        Some(value.into())
    }

    /// Follows the line from the least value to the greatest, through the middle of each centroid and both ends of a
    /// uniform one. `position` is at least 1.
    fn value_at(&self, position: f64) -> f64 {
        let mut below = 0;
        let corners = self.centroids.iter().flat_map(|&Centroid { mean, weight, uniform }| {
            let (start, end) = (u128::from(below), u128::from(below + weight));
            below += weight;
            let doubled = if uniform { [2 * start, 2 * end] } else { [start + end; 2] };
            doubled.map(|doubled| (doubled as f64 / 2.0, mean))
        });
        let (mut start, mut low) = (1.0, self.min);
        for (end, high) in corners.chain([((self.finite - 1) as f64, self.max)]) {
            if position < end {
                return interpolate(low, high, (position - start) / (end - start));
            }
            (start, low) = (end, high);
        }
        self.max
    }

    /// The number of values other than NaN.
    #[inline]
    pub fn count(&self) -> u64 {
        self.finite + self.infinite_count()
    }

    /// The number of infinities, of either sign.
    #[inline]
    pub fn infinite_count(&self) -> u64 {
        self.negative_infinities + self.positive_infinities
    }

    /// The number of NaNs.
    pub fn nan_count(&self) -> u64 {
        self.nans
    }
}

impl Sealed for TDigest {}

impl Sketch for TDigest {
    fn merge(&mut self, other: &Self) -> Result<()> {
        if self.k != other.k {
            return Err(Error::Unlike { parameter: "k" });
        }
        other.centroids.iter().for_each(|&centroid| self.add(centroid));
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.update(f64::NEG_INFINITY.into(), other.negative_infinities);
        self.update(f64::INFINITY.into(), other.positive_infinities);
        self.update(Number::NAN, other.nans);
        Ok(())
    }

    /// Apache DataSketches' t-digest of doubles. It holds finite values only, so NaN and the infinities are left out.
    fn to_bytes(&self) -> Vec<u8> {
        format::write(&self.settled())
    }

    fn error_bound(&self) -> ErrorBound {
        ErrorBound::None
    }

    fn is_zero(&self) -> bool {
        self.count() == 0 && self.nans == 0
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.centroids.capacity() * size_of::<Centroid>()
    }
}

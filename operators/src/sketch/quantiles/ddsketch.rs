//! Quantiles within a relative error, in a histogram that can forget.

use serde::{Deserialize, Serialize};

use super::buckets::Buckets;
use super::log_scale::{FINEST, LogScale};
use crate::error::{Error, Result, require};
use crate::{Number, Quantile};

/// A DDSketch (Masson, Rim and Lee, 2019): every quantile is within a relative error of the true item.
///
/// It retracts exactly, because it only counts the values in each bucket and never collapses buckets. Zero is exact,
/// the infinities have buckets of their own, and NaN is counted apart. An update costs O(1), and a quantile
/// O(buckets); at the default accuracy there are 64 buckets for each power of two that the values span.
///
/// ```
/// use recant_operators::{Quantile, sketch::DdSketch};
///
/// let mut sketch = DdSketch::new(0.01)?;
/// sketch.update(250.into(), 99);
/// sketch.update(1e9.into(), 1);
/// sketch.update(1e9.into(), -1);
/// let greatest = sketch.quantile(Quantile::new(1.0)?).unwrap().to_f64();
/// assert!((greatest / 250.0 - 1.0).abs() <= sketch.relative_error());
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DdSketch {
    scale: u8,
    /// The net number of values other than NaN.
    count: i64,
    zeros: i64,
    nans: i64,
    positive: Buckets,
    /// By magnitude.
    negative: Buckets,
}

/// A sketch with an accuracy of 1%.
impl Default for DdSketch {
    fn default() -> Self {
        Self::at_scale(6)
    }
}

impl DdSketch {
    /// An empty sketch whose relative error is at most `accuracy`, from 0.0001 to below 1.
    ///
    /// The buckets grow by 2<sup>2<sup>-s</sup></sup> for the least whole s that is fine enough, so the error is often
    /// smaller than asked: 0.54% for 0.01.
    pub fn new(accuracy: f64) -> Result<Self> {
        require((0.0001..1.0).contains(&accuracy), "the accuracy", accuracy, "at least 0.0001 and below 1")?;
        Ok(Self::at_scale((0..FINEST).find(|&scale| LogScale::relative_error(scale) <= accuracy).unwrap_or(FINEST)))
    }

    fn at_scale(scale: u8) -> Self {
        Self { scale, count: 0, zeros: 0, nans: 0, positive: Buckets::default(), negative: Buckets::default() }
    }

    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    #[inline]
    pub fn update(&mut self, value: Number, diff: isize) {
        let (value, diff) = (value.to_f64(), diff as i64);
        if value > 0.0 {
            self.positive.add(LogScale::get(self.scale).index(value), diff);
        } else if value < 0.0 {
            self.negative.add(LogScale::get(self.scale).index(-value), diff);
        } else if value == 0.0 {
            self.zeros = self.zeros.wrapping_add(diff);
        } else {
            self.nans = self.nans.wrapping_add(diff);
            return;
        }
        self.count = self.count.wrapping_add(diff);
    }

    /// Adds all of `other`'s values. A sketch of another accuracy is refused, and nothing changes.
    #[inline]
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.scale != other.scale {
            return Err(Error::Unlike { parameter: "accuracy" });
        }
        self.count = self.count.wrapping_add(other.count);
        self.zeros = self.zeros.wrapping_add(other.zeros);
        self.nans = self.nans.wrapping_add(other.nans);
        self.positive.merge(&other.positive);
        self.negative.merge(&other.negative);
        Ok(())
    }

    /// An estimate of the value of rank floor(q (n - 1)), or `None` of no values.
    pub fn quantile(&self, q: Quantile) -> Option<Number> {
        let rank = q.rank(self.count)?;
        let (negative, positive) = (self.negative.settled(), self.positive.settled());
        let mut rising = (negative.iter().rev().map(|(index, count)| (-1.0, index, count)))
            .chain([(0.0, 0, self.zeros)])
            .chain(positive.iter().map(|(index, count)| (1.0, index, count)));
        // Counting from the nearer end makes the tails, which are what people ask for, cheap.
        let from_top = self.count - 1 - rank;
        let mut left = rank.min(from_top);
        let reached = |&(_, _, count): &(f64, i32, i64)| {
            left = left.wrapping_sub(count);
            left < 0
        };
        let (sign, index, _) = if from_top < rank { rising.rfind(reached) } else { rising.find(reached) }?;
        Some((sign * LogScale::get(self.scale).value(index)).into())
    }

    /// The net number of values other than NaN.
    pub fn count(&self) -> i64 {
        self.count
    }

    /// The net number of NaNs.
    pub fn nan_count(&self) -> i64 {
        self.nans
    }

    /// The bound on |estimate - item| / |item|, before the estimate is rounded to a float. That shows among subnormals.
    pub fn relative_error(&self) -> f64 {
        LogScale::relative_error(self.scale)
    }

    /// Whether this cannot be told from a sketch that saw nothing.
    pub fn is_zero(&self) -> bool {
        [self.count, self.zeros, self.nans] == [0; 3] && self.positive.is_zero() && self.negative.is_zero()
    }

    /// The bytes held beyond `size_of::<Self>()`.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.positive.heap_bytes() + self.negative.heap_bytes()
    }
}

//! Quantiles within a relative error, in a histogram that can forget.

mod datadog;
mod log_scale;
mod mapping;

use serde::{Deserialize, Serialize};

use self::log_scale::{FINEST, LogScale};
pub use self::mapping::DatadogConvention;
use super::buckets::Buckets;
use crate::base::error::{Error, Result, require};
use crate::sealed::Sealed;
use crate::sketch::{ErrorBound, Sketch};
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
    /// How far imported values may have moved before they reached these buckets. As an `f32` it fits in padding.
    imported_error: f32,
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
        Ok(Self::nearest_to(accuracy))
    }

    fn nearest_to(accuracy: f64) -> Self {
        Self::at_scale((0..FINEST).find(|&scale| LogScale::relative_error(scale) <= accuracy).unwrap_or(FINEST))
    }

    fn at_scale(scale: u8) -> Self {
        let (positive, negative) = Default::default();
        Self { scale, imported_error: 0.0, count: 0, zeros: 0, nans: 0, positive, negative }
    }

    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    #[inline(always)]
    pub fn update(&mut self, value: Number, diff: isize) {
        self.update_float(value.to_f64(), diff);
    }

    /// As [`update`](Self::update), for the float that is nearest to the value.
    #[inline(always)]
    pub fn update_float(&mut self, value: f64, diff: isize) {
        let diff = diff as i64;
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

    /// An estimate of the value of the nearest [rank](Quantile), or `None` of no values.
    pub fn quantile(&self, q: Quantile) -> Option<Number> {
        let rank = q.rank(self.count)?;
        let (negative, positive) = (self.negative.settled(), self.positive.settled());
        // Counting from the nearer end makes the tails, which are what people ask for, cheap.
        let from_top = self.count - 1 - rank;
        let (mut left, sign, [near, far]) =
            if from_top < rank { (from_top, 1.0, [positive, negative]) } else { (rank, -1.0, [negative, positive]) };
        let (sign, index) = match near.count_off::<true>(&mut left) {
            Some(index) => (sign, index),
            None if left.wrapping_sub(self.zeros) < 0 => (0.0, 0),
            None => (-sign, far.count_off::<false>(&mut left.wrapping_sub(self.zeros))?),
        };
        Some((sign * LogScale::get(self.scale).value(index)).into())
    }

    /// Each estimate that stands for some values, in rising order, with their net count.
    pub(crate) fn estimates(&self) -> Vec<(Number, i64)> {
        let value = |sign: f64| move |(index, count)| ((sign * LogScale::get(self.scale).value(index)).into(), count);
        let negative = self.negative.occupied().into_iter().rev().map(value(-1.0));
        let rising = negative.chain([(Number::ZERO, self.zeros)]).chain(self.positive_buckets().map(value(1.0)));
        let mut estimates: Vec<(Number, i64)> = rising.collect();
        // Among subnormals, several buckets round to one float.
        estimates.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 = kept.1.wrapping_add(next.1)).is_some());
        estimates.retain(|&(_, count)| count != 0);
        estimates
    }

    /// The net number of values other than NaN.
    pub fn count(&self) -> i64 {
        self.count
    }

    /// The net number of NaNs.
    pub fn nan_count(&self) -> i64 {
        self.nans
    }

    /// The net number of zeros.
    pub fn zero_count(&self) -> i64 {
        self.zeros
    }

    /// OpenTelemetry's scale and Prometheus's schema, from 0 to 12. Prometheus takes at most 8.
    pub fn scale(&self) -> u8 {
        self.scale
    }

    /// The (index, net count) of each bucket of positive values that is not empty, in rising order.
    ///
    /// The index is OpenTelemetry's: bucket i holds (b<sup>i</sup>, b<sup>i+1</sup>], for b = 2<sup>2<sup>-scale</sup></sup>.
    /// Prometheus's is one more. Infinity is in the bucket after that of the largest float.
    pub fn positive_buckets(&self) -> impl Iterator<Item = (i32, i64)> {
        self.positive.occupied().into_iter()
    }

    /// As [`Self::positive_buckets`], for the magnitudes of the negative values.
    pub fn negative_buckets(&self) -> impl Iterator<Item = (i32, i64)> {
        self.negative.occupied().into_iter()
    }

    /// The bound on |estimate - item| / |item|, before the estimate is rounded to a float. That shows among subnormals.
    ///
    /// It includes the error of any sketch with other buckets that was [imported](Self::from_datadog) and merged in.
    pub fn relative_error(&self) -> f64 {
        let own = LogScale::relative_error(self.scale);
        own + f64::from(self.imported_error) * (1.0 + own)
    }
}

impl Sealed for DdSketch {}

impl Sketch for DdSketch {
    #[inline]
    fn merge(&mut self, other: &Self) -> Result<()> {
        if self.scale != other.scale {
            return Err(Error::Unlike { parameter: "accuracy" });
        }
        self.imported_error = self.imported_error.max(other.imported_error);
        self.count = self.count.wrapping_add(other.count);
        self.zeros = self.zeros.wrapping_add(other.zeros);
        self.nans = self.nans.wrapping_add(other.nans);
        self.positive.merge(&other.positive);
        self.negative.merge(&other.negative);
        Ok(())
    }

    /// [`Self::to_datadog`] in Python's convention, in which these buckets are exact.
    fn to_bytes(&self) -> Vec<u8> {
        self.to_datadog(DatadogConvention::Python)
    }

    fn error_bound(&self) -> ErrorBound {
        ErrorBound::Relative(self.relative_error())
    }

    fn is_zero(&self) -> bool {
        [self.count, self.zeros, self.nans] == [0; 3] && self.positive.is_zero() && self.negative.is_zero()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.positive.heap_bytes() + self.negative.heap_bytes()
    }
}

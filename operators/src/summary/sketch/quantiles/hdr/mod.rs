//! Quantiles of non-negative integers to a number of significant digits.

mod layout;
mod v2;

use serde::{Deserialize, Serialize};

use self::layout::{DIGITS, Layout};
use super::buckets::Buckets;
use crate::base::error::{Error, Result, require};
use crate::base::number::Form;
use crate::sealed::Sealed;
use crate::sketch::{ErrorBound, Sketch};
use crate::{Number, Quantile};

/// An HDR histogram of the integers from 0 to 2<sup>64</sup> - 1, with the buckets and read-out of HdrHistogram.
///
/// It retracts exactly. A number that is not whole is never rounded: like NaN and values outside the range, it is left
/// out of the quantiles and [counted](Self::outside_count). Scale fractions to integers, or use a
/// [`DdSketch`](crate::sketch::DdSketch).
///
/// It keeps only the occupied buckets while they are few. An update costs O(1), and a quantile O(buckets).
///
/// ```
/// use recant_operators::{Quantile, sketch::HdrHistogram};
///
/// let mut histogram = HdrHistogram::new(3)?;
/// histogram.update(250.into(), 99);
/// histogram.update(1e9.into(), 1);
/// histogram.update(1e9.into(), -1);
/// assert_eq!(histogram.quantile(Quantile::new(1.0)?), Some(250.into()));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HdrHistogram {
    digits: u8,
    /// Whether values were imported from buckets wider than these, so that the digits promise nothing.
    blurred: bool,
    /// The net number of values in the buckets.
    count: i64,
    outside: i64,
    buckets: Buckets,
}

/// A histogram with three significant digits.
impl Default for HdrHistogram {
    fn default() -> Self {
        Self::with_digits(3)
    }
}

impl HdrHistogram {
    /// An empty histogram that keeps from 1 to 5 significant decimal digits.
    pub fn new(digits: u8) -> Result<Self> {
        require(DIGITS.contains(&digits), "the number of significant digits", digits, "from 1 to 5")?;
        Ok(Self::with_digits(digits))
    }

    fn with_digits(digits: u8) -> Self {
        Self { digits, blurred: false, count: 0, outside: 0, buckets: Buckets::default() }
    }

    /// Whether `value` would count towards the quantiles: it is whole, at least 0 and below 2<sup>64</sup>.
    #[inline]
    pub fn holds(value: Number) -> bool {
        magnitude(value).is_some()
    }

    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    #[inline]
    pub fn update(&mut self, value: Number, diff: isize) {
        match magnitude(value) {
            Some(value) => self.add(value, diff as i64),
            None => self.outside = self.outside.wrapping_add(diff as i64),
        }
    }

    #[inline]
    fn add(&mut self, value: u64, count: i64) {
        self.buckets.add(self.layout().index(value), count);
        self.count = self.count.wrapping_add(count);
    }

    /// The greatest value of the bucket that holds the item of the nearest [rank](Quantile), or `None` of no values. At
    /// q = 0 it is the least value of the first bucket.
    pub fn quantile(&self, q: Quantile) -> Option<Number> {
        let mut left = q.rank(self.count)?;
        let (index, _) = self.buckets.settled().iter().find(|&(_, count)| {
            left = left.wrapping_sub(count);
            left < 0
        })?;
        let (least, greatest) = self.layout().bounds(index);
        Some(if q.to_f64() == 0.0 { least } else { greatest }.into())
    }

    /// The net number of values that it [holds](Self::holds).
    pub fn count(&self) -> i64 {
        self.count
    }

    /// The net number of other values: NaN, fractions, negative, or 2<sup>64</sup> and more.
    pub fn outside_count(&self) -> i64 {
        self.outside
    }

    #[inline]
    fn layout(&self) -> Layout {
        Layout::new(self.digits)
    }
}

#[inline]
fn magnitude(value: Number) -> Option<u64> {
    match value.form() {
        Form::Integer(integer) => integer.try_into().ok(),
        Form::Decimal(_) | Form::Float(_) => None,
    }
}

impl Sealed for HdrHistogram {}

impl Sketch for HdrHistogram {
    #[inline]
    fn merge(&mut self, other: &Self) -> Result<()> {
        if self.digits != other.digits {
            return Err(Error::Unlike { parameter: "significant digits" });
        }
        self.blurred |= other.blurred;
        self.count = self.count.wrapping_add(other.count);
        self.outside = self.outside.wrapping_add(other.outside);
        self.buckets.merge(&other.buckets);
        Ok(())
    }

    /// HdrHistogram's compressed V2 encoding. In base64, it is what Python's `hdrh` and histogram logs hold.
    ///
    /// The format has no place for a bucket whose count is negative, nor for [`Self::outside_count`]. Both are left out.
    fn to_bytes(&self) -> Vec<u8> {
        v2::compressed(self)
    }

    fn error_bound(&self) -> ErrorBound {
        if self.blurred { ErrorBound::None } else { ErrorBound::Relative(self.layout().relative_error()) }
    }

    fn is_zero(&self) -> bool {
        self.count == 0 && self.outside == 0 && self.buckets.is_zero()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.buckets.heap_bytes()
    }
}

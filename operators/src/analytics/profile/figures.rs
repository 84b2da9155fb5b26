//! What a profile says of one path.

use serde::{Deserialize, Serialize};

use super::benford::Digits;
use super::{Benford, Histogram};
use crate::base::written_time::WrittenTime;
use crate::document::{JsonType, Scalar};
use crate::exact::{Moments, ValueCounts};
use crate::{Number, Quantile};

/// The figures of one path. From `distinct` on, they are about its booleans, numbers and strings.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PathProfile {
    /// How many values there are, nulls included. It stops at `i64::MAX`, and the figures of values are then left out.
    pub count: i64,
    /// How many of them are null.
    pub nulls: i64,
    /// How many of them are `[]` or `{}`.
    pub empty: i64,
    /// How many documents have a value here. Inside an array, that can be fewer than `count`.
    pub documents: i64,
    /// How many documents have none.
    pub absent: i64,
    /// How many values there are of each type that occurs, in the order of the types.
    pub types: Vec<(JsonType, i64)>,
    /// How many different values there are.
    pub distinct: i64,
    /// Their Shannon entropy in bits, if there are any.
    pub entropy: Option<Number>,
    /// The entropy over log2 of `distinct`: 1 if all values are equally frequent, but 0 if there is only one.
    pub normalized_entropy: Option<Number>,
    /// The most frequent values with their counts, by falling count and then by rising value.
    pub top: Vec<(Scalar, i64)>,
    /// The figures of the numbers, if there are any.
    pub numbers: Option<NumberProfile>,
    /// The figures of the strings that are dates or times, if there are any.
    pub times: Option<Box<TimeProfile>>,
    /// In an approximate profile, how far the figures can be from the truth.
    pub bounds: Option<Box<Bounds>>,
}

/// The figures of a path's numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NumberProfile {
    /// The least.
    pub min: Number,
    /// The middle one, or the mean of the middle two.
    pub median: Number,
    /// The greatest.
    pub max: Number,
    /// The median of the absolute deviations from the median.
    pub mad: Number,
    /// The mean, which is exact in an approximate profile too.
    pub mean: Option<Number>,
    /// The sample standard deviation, of two numbers or more. It is as exact.
    pub std_dev: Option<Number>,
    /// One for each of [`Profiler::quantiles`](super::Profiler::quantiles).
    pub quantiles: Vec<Number>,
    /// How they are spread, unless they are all equal.
    pub histogram: Option<Box<Histogram>>,
    /// Their leading digits, where Benford's law could apply.
    pub benford: Option<Box<Benford>>,
}

impl NumberProfile {
    pub(super) fn of(
        numbers: &ValueCounts<Number>,
        moments: &Moments,
        digits: &Digits,
        quantiles: &[Quantile],
    ) -> Option<Self> {
        Some(Self {
            min: numbers.min()?,
            median: numbers.median()?,
            max: numbers.max()?,
            mad: numbers.mad()?,
            mean: moments.mean(),
            std_dev: moments.std_dev(),
            quantiles: quantiles.iter().map(|&q| numbers.quantile(q)).collect::<Option<_>>()?,
            histogram: Histogram::of(numbers).map(Box::new),
            benford: Benford::of(numbers, digits).map(Box::new),
        })
    }
}

/// The figures of a path's strings that are dates or times, with the year first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TimeProfile {
    /// How many there are.
    pub count: i64,
    /// As in RFC 3339, and in UTC if it has a zone. An approximate profile has only its date.
    pub earliest: String,
    /// In the same form.
    pub latest: String,
}

impl TimeProfile {
    pub(super) fn of(times: &ValueCounts<WrittenTime>) -> Option<Box<Self>> {
        let (count, [earliest, latest]) =
            (times.count(), [times.nth(0)?, times.nth(times.count() - 1)?].map(ToString::to_string));
        Some(Box::new(Self { count, earliest, latest }))
    }
}

/// How far an approximate [`PathProfile`] can be from the truth. Its other counts, and the leading digits, are exact.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bounds {
    /// The least and the most that `distinct` is likely to be: three standard errors each way, or 99.7%.
    pub distinct: [i64; 2],
    /// The least that the entropy can be, and the most if `distinct` is within its bounds.
    pub entropy: [Number; 2],
    /// The most by which each count in `top` is too high.
    pub top: Vec<i64>,
    /// The greatest error of `min`, `max` and each quantile, and of the middle numbers, as a share of their true values.
    pub relative_error: Number,
    /// The greatest error of `mad`. It grows with the median, and can pass the MAD itself.
    pub mad_error: Option<Number>,
}

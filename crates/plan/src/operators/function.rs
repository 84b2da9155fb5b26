//! The aggregate functions, and their names.

use std::fmt;

use recant_operators::aggregate::Ewma;
use recant_operators::sketch::DdSketch;

use super::custom::Custom;
use crate::schema::{SketchKind, Type};
use crate::source::Kind;

const KNOWN: &str = "count, sum, mean, min, max, var, stddev, median, mad, entropy, p99, exact-p99, hdr-p99, \
                     tdigest-p99, distinct, exact-distinct, top5, heavy5, ewma, ddsketch, hll, hdr and tdigest";
/// How many values Space-Saving watches, so that a count is too high by at most a thousandth of the rows.
pub const HEAVY_CAPACITY: usize = 1_000;
const LONGEST_TOP: usize = 1_000_000;
/// That of `ddsketch`, unless another is given.
const DEFAULT_ACCURACY: f64 = 0.01;

/// A quantile is a fraction from 0 to 1, and an accuracy is a relative error.
#[derive(Clone, Debug, PartialEq)]
pub enum Function {
    Count,
    Sum,
    Mean,
    Variance,
    StdDev,
    Min,
    Max,
    Median,
    Mad,
    Entropy,
    Distinct,
    SketchedDistinct,
    Quantile(f64),
    SketchedQuantile {
        quantile: f64,
        accuracy: f64,
    },
    HdrQuantile(f64),
    DigestQuantile(f64),
    /// So many of the most common values: exactly, and by Space-Saving.
    Top(usize),
    Heavy(usize),
    Ewma {
        half_life: i64,
    },
    DdSketch {
        accuracy: f64,
    },
    HyperLogLog,
    HdrHistogram,
    TDigest,
    /// Between the two nearest ranks, as SQL's `percentile_cont`.
    Interpolated(f64),
    /// Of any values, and of text by its bytes.
    Least,
    Greatest,
    Custom(Custom),
}

impl Function {
    /// From a name in lower case, such as `p99`. With an `accuracy`, that and `distinct` are estimates.
    pub(super) fn parse(name: &str, accuracy: Option<f64>, half_life: Option<i64>) -> Result<Self, String> {
        let (stem, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        // Moving the point in the text, not dividing, keeps the decimal that was written.
        let fraction = format!("{digits}e-2").parse().ok().filter(|fraction| (0.0..=1.0).contains(fraction));
        let quantile = fraction.ok_or("a percentile is from 0 to 100, as in p99.9");
        let length = |most| {
            let length = digits.parse().ok().filter(|length| (1..=most).contains(length));
            length.ok_or_else(|| format!("say how many, from 1 to {most}, as in {stem}5"))
        };
        Ok(match (stem, digits) {
            ("count", "") => Self::Count,
            ("sum", "") => Self::Sum,
            ("mean", "") => Self::Mean,
            ("var", "") => Self::Variance,
            ("stddev", "") => Self::StdDev,
            ("min", "") => Self::Min,
            ("max", "") => Self::Max,
            ("median", "") => Self::Median,
            ("mad", "") => Self::Mad,
            ("entropy", "") => Self::Entropy,
            ("distinct", "") if accuracy.is_some() => Self::SketchedDistinct,
            ("distinct" | "exact-distinct", "") => Self::Distinct,
            ("p", _) if let Some(accuracy) = accuracy => Self::SketchedQuantile { quantile: quantile?, accuracy },
            ("p" | "exact-p", _) => Self::Quantile(quantile?),
            ("hdr-p", _) => Self::HdrQuantile(quantile?),
            ("tdigest-p", _) => Self::DigestQuantile(quantile?),
            ("top", _) => Self::Top(length(LONGEST_TOP)?),
            ("heavy", _) => Self::Heavy(length(HEAVY_CAPACITY)?),
            ("ewma", "") => Self::Ewma { half_life: half_life.ok_or("it needs `window` and --half-life")? },
            ("ddsketch", "") => Self::DdSketch { accuracy: accuracy.unwrap_or(DEFAULT_ACCURACY) },
            ("hll", "") => Self::HyperLogLog,
            ("hdr", "") => Self::HdrHistogram,
            ("tdigest", "") => Self::TDigest,
            _ => return Err(format!("there is no such aggregate; there are {KNOWN}")),
        })
    }

    /// The least that it asks of its column: items, numbers or magnitudes.
    pub fn reads(&self) -> Kind {
        use Function::*;
        match self {
            Count | Entropy | Distinct | SketchedDistinct | Top(_) | Heavy(_) | HyperLogLog => Kind::Item,
            Least | Greatest | Custom(_) => Kind::Item,
            HdrQuantile(_) | HdrHistogram => Kind::Magnitude,
            _ => Kind::Number,
        }
    }

    /// The relative error that it may have: of its value, or for `heavy` of the rows. A t-digest has no bound, and that
    /// of a HyperLogLog holds 98 times in 100.
    pub fn error_bound(&self) -> Option<f64> {
        match *self {
            Self::SketchedQuantile { accuracy, .. } | Self::DdSketch { accuracy } => {
                DdSketch::new(accuracy).ok().map(|sketch| sketch.relative_error())
            }
            Self::SketchedDistinct | Self::HyperLogLog => Some(0.015),
            Self::HdrQuantile(_) | Self::HdrHistogram => Some(0.001),
            Self::Heavy(_) => Some(1.0 / HEAVY_CAPACITY as f64),
            Self::DigestQuantile(_) | Self::TDigest => None,
            _ => Some(0.0),
        }
    }

    /// The type of its result for a column of the type `input`, if the operators take its parameters.
    pub(super) fn result(&self, input: Type) -> recant_operators::Result<Type> {
        use Function::*;
        if let Quantile(quantile)
        | SketchedQuantile { quantile, .. }
        | HdrQuantile(quantile)
        | Interpolated(quantile)
        | DigestQuantile(quantile) = *self
        {
            recant_operators::Quantile::new(quantile)?;
        }
        match *self {
            SketchedQuantile { accuracy, .. } | DdSketch { accuracy } => drop(self::DdSketch::new(accuracy)?),
            Ewma { half_life } => drop(self::Ewma::new(half_life)?),
            Top(length) => drop(recant_operators::aggregate::TopK::new(length)?),
            Heavy(length) => {
                drop(recant_operators::aggregate::HeavyHitters::<crate::Cell>::new(length, HEAVY_CAPACITY)?)
            }
            _ => {}
        }
        Ok(match (self, input) {
            (Count | Distinct | SketchedDistinct, _) => Type::Integer,
            (Mean | Variance | StdDev | Entropy | Ewma { .. } | Interpolated(_), _) => Type::Float,
            (Custom(custom), _) => custom.result,
            (Least | Greatest, _) | (Min | Max | Quantile(_), Type::Day | Type::Instant) => input,
            (Top(_) | Heavy(_), _) => Type::Json,
            (DdSketch { .. }, _) => Type::Sketch(SketchKind::DdSketch),
            (HyperLogLog, _) => Type::Sketch(SketchKind::HyperLogLog),
            (HdrHistogram, _) => Type::Sketch(SketchKind::HdrHistogram),
            (TDigest, _) => Type::Sketch(SketchKind::TDigest),
            (_, Type::Float) | (Sum | Min | Max | Quantile(_), Type::Integer | Type::Decimal(_)) => input,
            _ => Type::Number,
        })
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Count => "count",
            Self::Sum => "sum",
            Self::Mean => "mean",
            Self::Variance => "var",
            Self::StdDev => "stddev",
            Self::Min => "min",
            Self::Max => "max",
            Self::Median => "median",
            Self::Mad => "mad",
            Self::Entropy => "entropy",
            Self::Distinct => "distinct",
            Self::SketchedDistinct => "sketched-distinct",
            Self::HyperLogLog => "hll",
            Self::HdrHistogram => "hdr",
            Self::TDigest => "tdigest",
            Self::Least => "least",
            Self::Greatest => "greatest",
            Self::Custom(custom) => return write!(f, "custom({})", custom.name),
            Self::Interpolated(quantile) => return write!(f, "interpolated-quantile({quantile})"),
            Self::Quantile(quantile) => return write!(f, "quantile({quantile})"),
            Self::SketchedQuantile { quantile, accuracy } => {
                return write!(f, "quantile({quantile} within {accuracy})");
            }
            Self::HdrQuantile(quantile) => return write!(f, "hdr-quantile({quantile})"),
            Self::DigestQuantile(quantile) => return write!(f, "tdigest-quantile({quantile})"),
            Self::Top(length) => return write!(f, "top{length}"),
            Self::Heavy(length) => return write!(f, "heavy{length}"),
            Self::Ewma { half_life } => return write!(f, "ewma({half_life})"),
            Self::DdSketch { accuracy } => return write!(f, "ddsketch({accuracy})"),
        })
    }
}

//! Which values a bin of one of Datadog's sketches holds, and where it goes among our buckets.

use std::f64::consts::LN_2;

use super::DdSketch;
use super::log_scale::{FINEST, LogScale};
use crate::sketch::quantiles::wire::{Parsed, ensure};

/// Datadog's libraries number their bins in two ways, and a message does not say which it uses.
///
/// Reading with the wrong one moves every estimate by a whole bin. If the mapping is interpolated, they also differ in
/// what gamma means, and the estimates are far off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DatadogConvention {
    /// Bin i holds (γ<sup>i-1</sup>, γ<sup>i</sup>].
    Python,
    /// Bin i holds [γ<sup>i</sup>, γ<sup>i+1</sup>). A value on a bound is written in the bin below, whose estimate
    /// is as near.
    GoAndJava,
}

impl DatadogConvention {
    /// A bin's number less our index of the bucket with the same bounds.
    pub(super) fn shift(self) -> i32 {
        i32::from(self == Self::Python)
    }
}

/// The coefficients of s to s^4 in each interpolation's stand-in for log2(1 + s): linear, quadratic, cubic, quartic.
const POLYNOMIALS: [[f64; 4]; 4] = [
    [1.0, 0.0, 0.0, 0.0],
    [4.0 / 3.0, -1.0 / 3.0, 0.0, 0.0],
    [10.0 / 7.0, -3.0 / 5.0, 6.0 / 35.0, 0.0],
    [36.0 / 25.0, -17.0 / 25.0, 8.0 / 25.0, -2.0 / 25.0],
];
const LEAST_FLOAT: f64 = f64::from_bits(1);
const OUT_OF_RANGE: &str = "a bin lies beyond the range of floats";

/// Bin i spans `width` from (i - `offset`) `width`, on the axis of log2 or of its stand-in.
pub(super) struct Mapping {
    width: f64,
    offset: f64,
    polynomial: Option<[f64; 4]>,
    /// The scale at which our buckets have the same bounds, if there is one.
    same_scale: Option<u8>,
}

impl Mapping {
    pub(super) fn new(gamma: f64, offset: f64, interpolation: i32, convention: DatadogConvention) -> Parsed<Self> {
        ensure(gamma > 1.0 && gamma.is_finite(), "gamma is not a finite number above 1")?;
        ensure(offset.abs() <= f64::from(u32::MAX), "the index offset is out of range")?;
        ensure((0..=4).contains(&interpolation), "the interpolation is unknown")?;
        let polynomial = (interpolation > 0).then(|| POLYNOMIALS[interpolation as usize - 1]);
        let width = match (polynomial, convention) {
            // Python's gamma is the ratio of the widest bin's bounds, whatever the interpolation.
            (Some([slope, ..]), DatadogConvention::Python) => libm::log(gamma) * slope,
            _ => libm::log2(gamma),
        };
        // Libraries go from gamma to an accuracy and back, which can change its last bits.
        let same_scale = (0..=FINEST)
            .find(|&scale| (gamma - LogScale::base(scale)).abs() <= 4.0 * f64::EPSILON)
            .filter(|_| polynomial.is_none() && offset.fract() == 0.0);
        Ok(Self { width, offset: offset + f64::from(convention.shift()), polynomial, same_scale })
    }

    /// An empty sketch to take these bins. It depends on the mapping alone, so that like imports can be merged.
    pub(super) fn sketch(&self) -> DdSketch {
        if let Some(scale) = self.same_scale {
            return DdSketch::at_scale(scale);
        }
        // Every stand-in gives its widest bins just above a power of two.
        let log_ratio = self.polynomial.map_or(self.width * LN_2, |[slope, ..]| self.width / slope);
        let accuracy = libm::tanh(log_ratio / 2.0);
        DdSketch { imported_error: (accuracy as f32).next_up(), ..DdSketch::nearest_to(accuracy) }
    }

    /// Our bucket for `bin`: the same one if there is such, or else the one that holds the bin's estimate.
    pub(super) fn bucket(&self, bin: i64, buckets: &LogScale) -> Parsed<i32> {
        let position = bin as f64 - self.offset;
        if self.same_scale.is_some() {
            let all = f64::from(buckets.index(LEAST_FLOAT))..=f64::from(buckets.index(f64::INFINITY));
            return ensure(all.contains(&position), OUT_OF_RANGE).map(|()| position as i32);
        }
        let (low, high) = (self.log2_of_bound(position), self.log2_of_bound(position + 1.0));
        ensure(low <= 1024.0 && high >= -1075.0, OUT_OF_RANGE)?;
        let harmonic_mean = libm::exp2(low + 1.0 - libm::log2(1.0 + libm::exp2(low - high)));
        Ok(buckets.index(harmonic_mean.clamp(LEAST_FLOAT, f64::MAX)))
    }

    fn log2_of_bound(&self, position: f64) -> f64 {
        let stand_in = position * self.width;
        let Some([a, b, c, d]) = self.polynomial else { return stand_in };
        let exponent = stand_in.floor();
        let target = stand_in - exponent;
        // The polynomials rise and are concave, so Newton's method from 0 converges, to the last bit in these steps.
        let fraction = (0..8).fold(0.0, |s: f64, _| {
            s - (s * (a + s * (b + s * (c + s * d))) - target) / (a + s * (2.0 * b + s * (3.0 * c + s * 4.0 * d)))
        });
        exponent + libm::log2(1.0 + fraction)
    }
}

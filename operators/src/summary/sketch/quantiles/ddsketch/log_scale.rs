//! Logarithmic buckets found from a float's bits, with no logarithm taken.

use std::sync::OnceLock;

/// The finest scale: 4,096 buckets for each power of two.
pub(super) const FINEST: u8 = 12;
const FRACTION_BITS: u32 = 52;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;

/// At scale s, with base b = 2^(2^-s), bucket i holds (b^i, b^(i+1)], as in OpenTelemetry's exponential histogram.
pub(super) struct LogScale {
    scale: u8,
    /// For each value of the fraction's top s + 1 bits: the bucket in which that stretch begins, and the fraction at
    /// which the next bucket does. A stretch is narrower than any bucket, so it holds one bound at most.
    stretches: Vec<(i32, u64)>,
    /// For each bucket from 1 to 2, the value with the least relative error to all that it holds.
    values: Vec<f64>,
}

impl LogScale {
    #[inline]
    pub(super) fn get(scale: u8) -> &'static Self {
        static SCALES: [OnceLock<LogScale>; FINEST as usize + 1] = [const { OnceLock::new() }; _];
        let scale = scale.min(FINEST);
        SCALES[usize::from(scale)].get_or_init(|| Self::new(scale))
    }

    fn new(scale: u8) -> Self {
        let bounds: Vec<f64> = (0..=1 << scale).map(|i| libm::exp2(f64::from(i) / f64::from(1 << scale))).collect();
        let fractions: Vec<u64> = bounds.iter().map(|bound| bound.to_bits() - 1f64.to_bits()).collect();
        let stretches = (0..2u64 << scale).map(|top| {
            let next = fractions.partition_point(|&bound| bound <= top << (FRACTION_BITS - 1 - u32::from(scale)));
            (next as i32 - 1, fractions[next])
        });
        let values = bounds.windows(2).map(|pair| 2.0 * pair[0] * pair[1] / (pair[0] + pair[1])).collect();
        Self { scale, stretches: stretches.collect(), values }
    }

    /// The ratio of a bucket's bounds.
    pub(super) fn base(scale: u8) -> f64 {
        libm::exp2(1.0 / f64::from(1 << scale))
    }

    /// The largest relative distance between a value and its bucket's.
    pub(super) fn relative_error(scale: u8) -> f64 {
        let base = Self::base(scale);
        (base - 1.0) / (base + 1.0)
    }

    /// The bucket of a positive value. Infinity has its own, after that of the largest float.
    #[inline(always)]
    pub(super) fn index(&self, value: f64) -> i32 {
        if value > f64::MIN_POSITIVE && value < f64::INFINITY {
            self.normal_index(value)
        } else if value == f64::INFINITY {
            f64::MAX_EXP << self.scale
        } else {
            self.normal_index(value * (1u64 << 60) as f64) - (60 << self.scale)
        }
    }

    #[inline]
    fn normal_index(&self, value: f64) -> i32 {
        // The float just below, so that a value on a bound falls in the bucket under it.
        let bits = value.to_bits() - 1;
        let (exponent, fraction) = ((bits >> FRACTION_BITS) as i32 - 1023, bits & FRACTION);
        let (bucket, next) = self.stretches[(fraction >> (FRACTION_BITS - 1 - u32::from(self.scale))) as usize];
        (exponent << self.scale) + bucket + i32::from(fraction >= next)
    }

    /// What stands for every value in the bucket.
    #[inline]
    pub(super) fn value(&self, index: i32) -> f64 {
        libm::scalbn(self.values[(index & ((1 << self.scale) - 1)) as usize], index >> self.scale)
    }
}

//! The buckets of Recant's default DDSketch, so that peers give the same p99: i holds (2^(i/64), 2^((i+1)/64)].

use std::sync::LazyLock;

const PER_POWER_OF_TWO: i32 = 64;
const FRACTION_BITS: u32 = 52;
/// Cutting a power of two into 2^7 equal stretches leaves at most one bucket's bound in each.
const STRETCH_BITS: u32 = 7;

/// For each stretch: the bucket in which it begins, and the fraction at which the next bucket does.
static STRETCHES: LazyLock<[(i32, u64); 1 << STRETCH_BITS]> = LazyLock::new(|| {
    let bound = |bucket| (f64::from(bucket) / f64::from(PER_POWER_OF_TWO)).exp2().to_bits() - 1f64.to_bits();
    let bounds: Vec<u64> = (0..=PER_POWER_OF_TWO).map(bound).collect();
    std::array::from_fn(|stretch| {
        let next = bounds.partition_point(|&bound| bound <= (stretch as u64) << (FRACTION_BITS - STRETCH_BITS));
        (next as i32 - 1, bounds[next])
    })
});

/// The bucket of a positive, normal value. Like Recant, it takes no logarithm.
#[inline]
pub fn bucket(value: f64) -> i32 {
    // The float just below, so that a value on a bound falls in the bucket under it.
    let bits = value.to_bits() - 1;
    let (exponent, fraction) = ((bits >> FRACTION_BITS) as i32 - 1023, bits & ((1 << FRACTION_BITS) - 1));
    let (first, next) = STRETCHES[(fraction >> (FRACTION_BITS - STRETCH_BITS)) as usize];
    exponent * PER_POWER_OF_TWO + first + i32::from(fraction >= next)
}

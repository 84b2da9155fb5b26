//! Sketches of the distribution of numbers.

mod buckets;
mod ddsketch;
mod hdr;
mod tdigest;
mod wire;

pub use ddsketch::{DatadogConvention, DdSketch};
pub use hdr::HdrHistogram;
pub use tdigest::TDigest;

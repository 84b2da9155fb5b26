//! Sketches of the distribution of numbers.

mod buckets;
mod ddsketch;
mod log_scale;

pub use ddsketch::DdSketch;

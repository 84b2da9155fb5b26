//! Summaries of bounded size, as plain data structures. None of them knows about dataflows.

mod buckets;
mod ddsketch;
mod log_scale;

pub use ddsketch::DdSketch;

//! Plain data structures that give exact answers and take retractions. None of them knows about dataflows.

mod limbs;
mod moments;
mod rounding;
mod sum;
mod value_counts;

pub use moments::Moments;
pub use sum::ExactSum;
pub use value_counts::ValueCounts;

//! Plain data structures that give exact answers and take retractions. None of them knows about dataflows.

mod decayed_mean;
mod distinct;
mod entropy;
mod frequent;
mod limbs;
mod mad;
mod moments;
mod narrow;
mod rounding;
mod sum;
mod tally;
mod terms;
mod value_counts;
mod wide;

pub use decayed_mean::DecayedMean;
pub use distinct::DistinctItems;
pub use entropy::ItemEntropy;
pub(crate) use entropy::LogSum;
pub use frequent::FrequentItems;
pub use moments::Moments;
pub use sum::ExactSum;
pub(crate) use terms::{Term, Terms};
pub use value_counts::ValueCounts;
pub(crate) use wide::{Keep, Wide};

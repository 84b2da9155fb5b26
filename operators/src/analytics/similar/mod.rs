//! Near-duplicates among documents or any sets, and the subtrees that documents repeat.
//!
//! MinHash and locality-sensitive hashing propose candidates, and each candidate's Jaccard similarity is then computed
//! exactly. So no pair is false, and which few are missed depends on the two sets alone.

mod buckets;
mod components;
mod features;
mod labels;
mod motifs;
mod operators;
mod presence;
mod similarity;

pub use features::Features;
pub use motifs::{MotifRows, NearMotif, RepeatedSubtree};
pub use operators::{SimilarPairs, SimilarRows};
pub use similarity::Similarity;

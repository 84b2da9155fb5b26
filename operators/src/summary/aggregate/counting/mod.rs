//! Aggregates that count items with a sketch.

mod distinct;
mod frequencies;
mod heavy_hitters;
mod signatures;

pub use distinct::{Distinct, PlainDistinct};
pub use frequencies::{ConservativeFrequencies, Frequencies};
pub use heavy_hitters::HeavyHitters;
pub use signatures::{MinHashSignature, SimHashFingerprint};

/// The methods of an aggregate or a summary whose state is a sketch, and whose field `empty` is a new one.
macro_rules! sketch_state {
    ($sketch:ty) => {
        type State = $sketch;

        fn make(&self) -> $sketch {
            self.empty.clone()
        }

        #[inline]
        fn merge(&self, state: &mut $sketch, other: &$sketch) {
            state.merge(other).expect("states made by one aggregate are alike");
        }

        #[inline]
        fn heap_bytes(&self, state: &$sketch) -> usize {
            state.heap_bytes()
        }
    };
}
use sketch_state;

//! What a correlator gives for each place of a stream.

use serde::{Deserialize, Serialize};

/// A symbol, with where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Marked<S> {
    /// The stream's own symbol, which is either usual or not known to be wrong.
    Observed(S),
    /// A symbol put in place of an odd one.
    Repaired {
        /// What the patterns call for.
        symbol: S,
        /// What the stream had.
        was: S,
    },
    /// A symbol put in a gap.
    Completed(S),
    /// A gap that the patterns do not settle.
    Gap,
}

impl<S> Marked<S> {
    /// The symbol to pass on, whatever its source.
    pub fn symbol(&self) -> Option<&S> {
        match self {
            Self::Observed(symbol) | Self::Repaired { symbol, .. } | Self::Completed(symbol) => Some(symbol),
            Self::Gap => None,
        }
    }
}

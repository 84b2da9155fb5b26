//! From bytes to Recant's batches, and from its rows to bytes.
//!
//! The package `recant` re-exports [`export`]. The other modules serve its engine, and any release may change them.

#[deny(missing_docs)]
pub mod export;

#[cfg(feature = "rows")]
pub mod input;
#[cfg(feature = "rows")]
pub mod output;

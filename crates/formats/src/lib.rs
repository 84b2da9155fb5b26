//! From bytes to Recant's rows, and back.
//!
//! The package `recant` re-exports [`export`]. The other modules serve its command and its service, and any release may
//! change them.

#[deny(missing_docs)]
pub mod export;

#[cfg(feature = "rows")]
mod error;
#[cfg(feature = "rows")]
pub mod input;
#[cfg(feature = "rows")]
pub mod list;
#[cfg(feature = "rows")]
pub mod output;
#[cfg(feature = "rows")]
pub mod row;

#[cfg(feature = "rows")]
pub use error::{Error, Result};

//! Summaries of bounded size, as plain data structures. None of them knows about dataflows.
//!
//! Each has `update`, a way to read it, and the verbs of [`Sketch`].

mod counting;
mod quantiles;
mod reader;
mod similarity;

pub use counting::*;
pub use quantiles::*;
pub use similarity::*;

use crate::Result;

/// What every sketch can do.
pub trait Sketch: Clone + crate::sealed::Sealed {
    /// Adds everything that `other` has seen. A sketch with other parameters is refused, and nothing changes.
    fn merge(&mut self, other: &Self) -> Result<()>;

    /// The sketch in the format that is usual for its kind. Where the sketch retracts exactly, equal contents give
    /// equal bytes, whatever their history.
    fn to_bytes(&self) -> Vec<u8>;

    /// How far an estimate can be from the truth.
    fn error_bound(&self) -> ErrorBound;

    /// Whether this cannot be told from a sketch that saw nothing.
    fn is_zero(&self) -> bool;

    /// The bytes held beyond `size_of::<Self>()`.
    fn heap_bytes(&self) -> usize;
}

/// What a [`Sketch`] promises.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ErrorBound {
    /// |estimate - truth| / |truth| is never above this.
    Relative(f64),
    /// (estimate - truth) / truth has this standard deviation.
    StandardError(f64),
    /// estimate - truth has at most this standard deviation.
    AbsoluteStandardError(f64),
    /// A count is never too low. It is too high by at most `fraction` of the total count, with this `confidence`.
    Overcount {
        /// Of the total count.
        fraction: f64,
        /// For each query. 1 means always.
        confidence: f64,
    },
    /// Nothing is proved.
    None,
}

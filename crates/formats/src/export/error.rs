//! Why a value cannot go into a format, or come out of one.

/// A conversion that was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// More was retracted from a sketch than was put in, and the format's counts have no sign.
    #[error("the sketch has a negative count, which a histogram cannot hold")]
    NegativeCount,
    /// A sketch has finer buckets than the format allows.
    #[error("a native histogram cannot hold a sketch of an accuracy below 0.0014")]
    TooFine,
    /// A message is incomplete, corrupt, of another kind than expected, or from a later version.
    #[error("cannot read this as {expected}: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// What the message was to become.
        expected: &'static str,
        /// What is wrong.
        reason: String,
    },
}

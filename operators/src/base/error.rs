//! What can go wrong when an operator is set up, or a sketch or a value is read.

/// A result whose error is this library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A parameter or an operation that was refused. Rows never cause one: they go to a side output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its range.
    #[error("{name} is {value}, but must be {expected}")]
    #[non_exhaustive]
    Parameter {
        /// Which parameter.
        name: &'static str,
        /// What was given.
        value: String,
        /// What would be accepted.
        expected: &'static str,
    },
    /// Two sketches with different parameters cannot be merged. Neither has changed.
    #[error("cannot merge sketches that differ in {parameter}")]
    #[non_exhaustive]
    Unlike {
        /// The parameter in which they differ.
        parameter: &'static str,
    },
    /// Bytes or text are not in the expected format, or describe something past the limits.
    #[error("cannot read this as {format}: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// The format that was expected.
        format: &'static str,
        /// What is wrong.
        reason: String,
    },
}

/// Refuses `value` unless it is `valid`.
pub(crate) fn require(valid: bool, name: &'static str, value: impl ToString, expected: &'static str) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::Parameter { name, value: value.to_string(), expected }) }
}

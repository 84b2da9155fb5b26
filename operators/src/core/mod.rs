//! The general operators.

pub(crate) mod convert;
pub(crate) mod relational;
pub(crate) mod sequence;
pub(crate) mod timed;
pub(crate) mod window;

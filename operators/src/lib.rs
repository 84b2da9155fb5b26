//! Operators for differential dataflow that retract exactly.

mod error;
mod number;

pub use error::{Error, Result};
pub use number::{Number, Numeric};

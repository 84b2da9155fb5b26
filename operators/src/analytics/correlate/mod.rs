//! Learns the usual short patterns of a stream, and repairs it.
//!
//! A correlator stands at a module's input or output. It counts what a shift register holds as a training stream goes
//! by, and uses the counts to fill the gaps of a damaged stream and replace its odd symbols. [`Correlation`] states the
//! rule, [`Correlator`] applies it to sequences in memory, and [`CorrelateRows`] to collections that change.

mod correlator;
mod marked;
mod operators;
mod register;
mod rule;
mod table;

pub use correlator::Correlator;
pub use marked::Marked;
pub use operators::CorrelateRows;
pub use rule::Correlation;

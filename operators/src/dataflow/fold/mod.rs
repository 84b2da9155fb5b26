//! What groups and windows share: rows are first combined where they are, and only their summaries travel.
//!
//! That keeps the work on rows away from the exchange, and spreads a hot key over all the workers.

mod combine;
mod netting;
mod partial;
mod slot;

pub(crate) use combine::{Combine, Placed};
pub(crate) use netting::{Fingerprint, fingerprint, netted, netted_for};
pub use partial::Partial;
pub(crate) use slot::Slot;

//! Plain data structures, and the aggregates over them. None of them knows about dataflows.

pub mod aggregate;
pub mod exact;
pub mod sketch;

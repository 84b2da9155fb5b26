//! Exact aggregates of items, the decayed mean, and summaries.

mod dataflows;
pub mod model;
mod structures;
mod summaries;

//! Exact aggregates of items, the decayed mean, and summaries.

mod dataflows;
mod model;
mod structures;
mod summaries;

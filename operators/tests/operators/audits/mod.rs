//! Exact aggregates of items, the decayed mean, and summaries.

//! Aggregates that count items with a sketch.

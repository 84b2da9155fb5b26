//! What an evaluator is built from. Each trait here is implemented by closures, and by an enum of plain data.

pub(super) mod confidence;
pub(super) mod estimate;
pub(super) mod graph;
pub(super) mod model;
pub(super) mod pattern;
pub(super) mod rule;
pub(super) mod search;

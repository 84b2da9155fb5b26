//! Rows at the same position.

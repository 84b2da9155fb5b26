//! Sketches that count items.

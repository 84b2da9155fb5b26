//! Sketches that count items.

mod aggregates;
mod bytes;
mod distinct;
mod frequency;
mod image;
mod model;

//! Near-duplicates, their sketches, and motifs.

mod model;
mod motifs;
mod operators;
mod sketches;

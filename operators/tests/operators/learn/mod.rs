//! The sparse learner, and the letter reader on top of it.

#[path = "../../../benches/letters/glyphs.rs"]
mod glyphs;
mod letters;
mod model;
mod rules;

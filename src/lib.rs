//! Exact windows and aggregates over streams with late rows and retractions.

pub use recant_operators::*;

//! Sketches of the distribution of numbers.

mod ddsketch;

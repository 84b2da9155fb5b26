//! Sketches of how many items there are, and of how often each occurs.

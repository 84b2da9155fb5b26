//! What is written, and what is left alone.

//! Compares each item of a stream with the one before it.

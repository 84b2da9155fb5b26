//! Where windows start, and which changes reach them.

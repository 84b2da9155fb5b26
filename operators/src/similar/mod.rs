//! Near-duplicates and repeated parts.

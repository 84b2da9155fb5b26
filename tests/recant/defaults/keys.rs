//! Which cells are one key, and which are null.

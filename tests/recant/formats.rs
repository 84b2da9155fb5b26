//! Files as people and programs save them.

//! JSON documents and their paths.

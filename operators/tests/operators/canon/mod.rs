//! Canonical JSON text and fingerprints.

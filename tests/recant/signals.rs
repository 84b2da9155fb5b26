//! Stopping a run.

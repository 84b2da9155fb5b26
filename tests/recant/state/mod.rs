//! `--state`, and the library's `Store`.

mod compaction;
mod fixtures;
mod kills;
mod library;
mod privacy;
mod refusals;
mod resuming;
mod workload;

//! `--state`, and the library's `Store`.

mod compaction;
mod days;
mod files;
mod fixtures;
mod kills;
mod library;
mod privacy;
mod refusals;
mod resuming;
mod snapshots;
mod version_1;
mod workload;
mod zones;

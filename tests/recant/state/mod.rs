//! `--state`, and the library's `Store`.

mod changing;
mod checkpoints;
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

pub use kills::kills_wanted;
pub use workload::{net, random};

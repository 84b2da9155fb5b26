//! Runs dataflows of Recant's operators: on threads and processes, with a store, and in experiments.
//!
//! The package `recant` re-exports all of it.

mod cluster;
mod error;
pub mod experiment;
mod runner;
mod spin_wait;
#[cfg(feature = "store")]
mod store;

pub use cluster::{Cluster, Peers, Secret};
pub use error::RunError;
pub use runner::{Connected, Flow, Input, Output, Runner, RunnerBuilder, Snapshot};
#[cfg(feature = "store")]
pub use {
    runner::Journal,
    store::{Pack, Packing, Store, StoreError, StoreErrorKind, Summary as StoreSummary},
};

//! Exact windows and aggregates over streams with late rows and retractions.
//!
//! This package re-exports the operators of `recant-operators`, with the [`timely`] and [`differential_dataflow`] that
//! they are built on, and adds the [`Runner`], which runs a dataflow on any number of threads and processes,
//! [`export`], which hands results to other programs, and [`experiment`], which measures a dataflow of your own.

pub use recant_formats::export;
pub use recant_operators::*;
pub use recant_runtime::*;

#[cfg(feature = "engine")]
pub mod engine;
#[cfg(feature = "sql")]
pub mod sql;

// The command, whose imports point one way, up this list: results as SVG, a job's output with its view and its chart, the
// commands, and the command line as a whole.
#[cfg(feature = "cli")]
mod chart;

#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod command;

/// The operators' traits and the types that most dataflows name.
pub mod prelude {
    pub use recant_operators::prelude::*;

    #[cfg(feature = "store")]
    pub use crate::Store;
    pub use crate::{Cluster, Runner, Secret};
}

/// Runs the manual's Rust examples.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/operate/cluster.md")]
#[doc = include_str!("../docs/reference/drift.md")]
#[doc = include_str!("../docs/learn/experiment.md")]
#[doc = include_str!("../docs/reference/experiments.md")]
#[doc = include_str!("../docs/learn/first-dataflow.md")]
#[doc = include_str!("../docs/learn/flink.md")]
#[doc = include_str!("../docs/reference/learner.md")]
#[doc = include_str!("../docs/reference/library.md")]
#[doc = include_str!("../docs/reference/profile.md")]
#[doc = include_str!("../docs/learn/recipes.md")]
#[doc = include_str!("../docs/reference/similarity.md")]
#[doc = include_str!("../docs/reference/sketches.md")]
#[doc = include_str!("../docs/learn/sql.md")]
#[doc = include_str!("../docs/operate/state.md")]
#[doc = include_str!("../docs/reference/trajectory.md")]
struct Manual;

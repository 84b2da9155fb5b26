//! What races: a module for each contestant, and in it a function for each job.

pub mod bare;
pub mod dbsp;
pub mod nexmark;
pub mod recant;
#[cfg(feature = "serve")]
pub mod service;
pub mod stock;

//! The dataflows that race: a module for each contestant, and in it a function for each job.

pub mod recant;
pub mod stock;

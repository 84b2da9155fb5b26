//! What races: a module for each contestant, and in it a function for each job.

pub mod bare;
pub mod recant;
pub mod stock;

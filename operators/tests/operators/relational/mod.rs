//! Operators on tables.

mod asof;
pub mod checked;
mod join;
mod upsert;

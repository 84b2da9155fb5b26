//! Operators on tables.

mod asof;
pub mod checked;
mod join;
mod large_joins;
mod open_windows;
mod upsert;

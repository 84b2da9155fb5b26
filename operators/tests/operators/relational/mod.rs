//! Operators on tables.

mod asof;
pub mod checked;
mod join;
mod open_windows;
mod upsert;

//! Operators on tables.

pub mod checked;

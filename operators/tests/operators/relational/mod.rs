//! Operators on tables.

mod checked;

//! Operators for particular questions, built on the general ones.

pub mod canon;
pub mod compare;
pub mod correlate;
pub mod drift;
pub mod learn;
pub mod letters;
pub mod outliers;
pub mod profile;
pub mod similar;
pub mod trajectory;

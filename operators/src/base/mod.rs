//! The vocabulary: numbers, values, documents, changes and event time.

pub(crate) mod change;
pub mod document;
pub(crate) mod error;
pub(crate) mod event_time;
pub(crate) mod heap;
pub(crate) mod item;
pub(crate) mod number;
pub(crate) mod quantile;
pub(crate) mod value;
pub(crate) mod written_time;

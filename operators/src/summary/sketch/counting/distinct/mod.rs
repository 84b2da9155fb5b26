//! HyperLogLog, with and without retractions. Both keep the same registers, and read and write only those.

mod cell;
mod counters;
mod counting;
mod image;
mod plain;
mod registers;

pub use counting::CountingHyperLogLog;
pub use plain::HyperLogLog;

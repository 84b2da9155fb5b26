//! From a block of records to a batch of columns. This is the stage that runs on the workers.

mod block;
mod cells;
mod delimited;
mod events;
mod grid;
mod quick;
mod typed;

pub use block::{Block, Body};
pub use grid::Record;

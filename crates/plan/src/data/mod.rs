//! The forms that rows take: cells, columns of them, and packed bytes.

pub mod array;
pub mod batch;
pub mod block;
pub mod builder;
pub mod cell;
mod encoding;
pub mod list;
pub mod order;
mod packing;
pub mod row;
pub mod rows;
#[cfg(test)]
mod tests;
pub mod tuple;

//! Tables of PostgreSQL: a consistent snapshot, and then logical replication with pgoutput.

mod catalog;
mod connection;
mod events;
mod replica;

pub use catalog::describe;
pub use replica::Replica;

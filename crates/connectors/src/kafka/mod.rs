//! Kafka, through librdkafka. The service builds on the same [`Consumer`] and [`Producer`] as the command.

mod brokers;
mod consumer;
mod merge;
mod message;
mod partition;
mod producer;
mod source;

pub use brokers::Brokers;
pub use consumer::{Consumer, POLL};
pub use message::{Message, Reading};
pub use partition::{PATIENCE, Result};
pub use producer::Producer;
pub(crate) use source::Source;

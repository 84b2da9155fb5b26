//! Kafka, through librdkafka.

mod brokers;
mod merge;
mod message;
mod partition;
mod sink;
mod source;

pub use brokers::Brokers;
pub use sink::Sink;
pub use source::consume;

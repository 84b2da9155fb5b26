//! A job's source and sinks in Kafka.

mod message;
mod sink;
mod source;

pub use recant_connectors::kafka::Brokers;
pub use sink::Sink;
pub use source::consume;

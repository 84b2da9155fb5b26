//! The messages and stubs of `proto/recant/aggregator/v1`.

tonic::include_proto!("recant.aggregator.v1");

pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aggregator.descriptors"));

/// How the refusal of an add begins if no waiting will help it, unlike any other that is `RESOURCE_EXHAUSTED`.
pub const PAST_MEMORY_LIMIT: &str = "the job holds more than --max-job-memory";

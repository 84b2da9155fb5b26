//! The messages and stubs of `proto/recant/aggregator/v1`.

tonic::include_proto!("recant.aggregator.v1");

pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aggregator.descriptors"));

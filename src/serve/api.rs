//! The messages and stubs of `proto/recant/aggregator/v1`.

#![allow(dead_code, reason = "the client is for the tests and the benchmarks")]

tonic::include_proto!("recant.aggregator.v1");

pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aggregator.descriptors"));

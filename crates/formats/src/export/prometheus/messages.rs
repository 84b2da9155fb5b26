//! The fields of Prometheus's client model that are written. It is proto2, where a zero is written too.

use prost::Message;

pub const GAUGE: i32 = 1;
pub const HISTOGRAM: i32 = 4;

#[derive(Clone, Message)]
pub struct MetricFamily {
    #[prost(string, required, tag = 1)]
    pub name: String,
    #[prost(int32, required, tag = 3)]
    pub kind: i32,
    #[prost(message, repeated, tag = 4)]
    pub metric: Vec<Metric>,
}

#[derive(Clone, Message)]
pub struct Metric {
    #[prost(message, repeated, tag = 1)]
    pub label: Vec<LabelPair>,
    #[prost(message, optional, tag = 2)]
    pub gauge: Option<Gauge>,
    #[prost(message, optional, tag = 7)]
    pub histogram: Option<Histogram>,
}

#[derive(Clone, Message)]
pub struct LabelPair {
    #[prost(string, required, tag = 1)]
    pub name: String,
    #[prost(string, required, tag = 2)]
    pub value: String,
}

#[derive(Clone, Message)]
pub struct Gauge {
    #[prost(double, required, tag = 1)]
    pub value: f64,
}

#[derive(Clone, Message)]
pub struct Histogram {
    #[prost(uint64, required, tag = 1)]
    pub sample_count: u64,
    #[prost(double, required, tag = 2)]
    pub sample_sum: f64,
    #[prost(sint32, required, tag = 5)]
    pub schema: i32,
    #[prost(double, required, tag = 6)]
    pub zero_threshold: f64,
    #[prost(uint64, required, tag = 7)]
    pub zero_count: u64,
    #[prost(message, repeated, tag = 9)]
    pub negative_span: Vec<BucketSpan>,
    #[prost(sint64, repeated, packed = "false", tag = 10)]
    pub negative_delta: Vec<i64>,
    #[prost(message, repeated, tag = 12)]
    pub positive_span: Vec<BucketSpan>,
    #[prost(sint64, repeated, packed = "false", tag = 13)]
    pub positive_delta: Vec<i64>,
}

#[derive(Clone, Message)]
pub struct BucketSpan {
    #[prost(sint32, required, tag = 1)]
    pub offset: i32,
    #[prost(uint32, required, tag = 2)]
    pub length: u32,
}

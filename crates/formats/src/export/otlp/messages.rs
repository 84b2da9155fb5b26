//! The fields of OTLP's `metrics.proto` that are written. The `opentelemetry-proto` crate would bring the whole SDK.
//!
//! On the wire, a case of a `oneof` is an optional field.

use prost::Message;

pub const DELTA: i32 = 1;
pub const CUMULATIVE: i32 = 2;

#[derive(Clone, Message)]
pub struct MetricsData {
    #[prost(message, required, tag = 1)]
    pub resource_metrics: ResourceMetrics,
}

#[derive(Clone, Message)]
pub struct ResourceMetrics {
    #[prost(message, required, tag = 1)]
    pub resource: Resource,
    #[prost(message, required, tag = 2)]
    pub scope_metrics: ScopeMetrics,
}

#[derive(Clone, Message)]
pub struct Resource {
    #[prost(message, repeated, tag = 1)]
    pub attributes: Vec<KeyValue>,
}

#[derive(Clone, Message)]
pub struct ScopeMetrics {
    #[prost(message, required, tag = 1)]
    pub scope: InstrumentationScope,
    #[prost(message, repeated, tag = 2)]
    pub metrics: Vec<Metric>,
}

#[derive(Clone, Message)]
pub struct InstrumentationScope {
    #[prost(string, tag = 1)]
    pub name: String,
}

#[derive(Clone, Message)]
pub struct Metric {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, optional, tag = 5)]
    pub gauge: Option<Gauge>,
    #[prost(message, optional, tag = 10)]
    pub exponential_histogram: Option<ExponentialHistogram>,
}

#[derive(Clone, Message)]
pub struct Gauge {
    #[prost(message, repeated, tag = 1)]
    pub data_points: Vec<NumberDataPoint>,
}

#[derive(Clone, Message)]
pub struct NumberDataPoint {
    #[prost(fixed64, tag = 2)]
    pub start_time_unix_nano: u64,
    #[prost(fixed64, tag = 3)]
    pub time_unix_nano: u64,
    #[prost(double, optional, tag = 4)]
    pub as_double: Option<f64>,
    #[prost(sfixed64, optional, tag = 6)]
    pub as_int: Option<i64>,
    #[prost(message, repeated, tag = 7)]
    pub attributes: Vec<KeyValue>,
}

#[derive(Clone, Message)]
pub struct ExponentialHistogram {
    #[prost(message, repeated, tag = 1)]
    pub data_points: Vec<ExponentialHistogramDataPoint>,
    #[prost(int32, tag = 2)]
    pub aggregation_temporality: i32,
}

#[derive(Clone, Message)]
pub struct ExponentialHistogramDataPoint {
    #[prost(message, repeated, tag = 1)]
    pub attributes: Vec<KeyValue>,
    #[prost(fixed64, tag = 2)]
    pub start_time_unix_nano: u64,
    #[prost(fixed64, tag = 3)]
    pub time_unix_nano: u64,
    #[prost(fixed64, tag = 4)]
    pub count: u64,
    #[prost(sint32, tag = 6)]
    pub scale: i32,
    #[prost(fixed64, tag = 7)]
    pub zero_count: u64,
    #[prost(message, optional, tag = 8)]
    pub positive: Option<Buckets>,
    #[prost(message, optional, tag = 9)]
    pub negative: Option<Buckets>,
}

#[derive(Clone, Message)]
pub struct Buckets {
    #[prost(sint32, tag = 1)]
    pub offset: i32,
    #[prost(uint64, repeated, tag = 2)]
    pub bucket_counts: Vec<u64>,
}

#[derive(Clone, Message)]
pub struct KeyValue {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(message, required, tag = 2)]
    pub value: AnyValue,
}

#[derive(Clone, Message)]
pub struct AnyValue {
    #[prost(string, optional, tag = 1)]
    pub string_value: Option<String>,
}

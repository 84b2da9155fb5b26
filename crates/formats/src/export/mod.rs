//! Results in the formats of other programs.
//!
//! | Format | Here |
//! |---|---|
//! | Recant's own protobuf schema, which carries every value | [`v1`] |
//! | OpenTelemetry metrics | [`OtlpMetrics`] |
//! | Prometheus's protobuf exposition, with native histograms | [`PrometheusMetrics`] |

mod counts;
mod error;
mod otlp;
mod prometheus;
pub mod v1;

pub use error::ExportError;
pub use otlp::OtlpMetrics;
pub use prometheus::PrometheusMetrics;

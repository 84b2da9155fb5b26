//! Prometheus's protobuf exposition, the one that has native histograms.

mod messages;

use std::collections::BTreeMap;

use prost::Message;
use recant_operators::Number;
use recant_operators::sketch::DdSketch;

use super::ExportError;
use super::counts::Counts;
use messages::*;

const FINEST_SCHEMA: i32 = 8;

/// A page of Prometheus metrics. The names of metrics and labels are written as they are given.
///
/// ```
/// use recant::export::{ExportError, PrometheusMetrics};
/// use recant::sketch::DdSketch;
///
/// let mut latencies = DdSketch::default();
/// latencies.update(0.25.into(), 3);
///
/// let mut metrics = PrometheusMetrics::default();
/// metrics.gauge("open_requests", &[("host", "a")], 3.into());
/// metrics.histogram("latency_seconds", &[("host", "a")], &latencies)?;
/// assert_eq!(metrics.histogram("latency_seconds", &[], &DdSketch::new(0.001)?), Err(ExportError::TooFine));
/// let response_body = metrics.into_bytes();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct PrometheusMetrics {
    /// By name and kind.
    families: BTreeMap<(String, i32), Vec<Metric>>,
}

impl PrometheusMetrics {
    /// Adds a series to a gauge, with the float nearest to `value`.
    pub fn gauge(&mut self, name: &str, labels: &[(&str, &str)], value: Number) {
        let metric = Metric { label: pairs(labels), gauge: Some(Gauge { value: value.to_f64() }), histogram: None };
        self.families.entry((name.to_owned(), GAUGE)).or_default().push(metric);
    }

    /// Adds a series to a native histogram, bucket for bucket.
    ///
    /// NaNs are left out. The sum is NaN, because the sketch has none. A negative count, or a scale above 8, is
    /// refused, and nothing changes.
    pub fn histogram(&mut self, name: &str, labels: &[(&str, &str)], sketch: &DdSketch) -> Result<(), ExportError> {
        let metric = Metric { label: pairs(labels), gauge: None, histogram: Some(native(sketch)?) };
        self.families.entry((name.to_owned(), HISTOGRAM)).or_default().push(metric);
        Ok(())
    }

    /// Length-delimited `io.prometheus.client.MetricFamily` messages, in the order of their names.
    pub fn into_bytes(self) -> Vec<u8> {
        let families = self.families.into_iter().map(|((name, kind), metric)| MetricFamily { name, kind, metric });
        families.flat_map(|family| family.encode_length_delimited_to_vec()).collect()
    }
}

fn pairs(labels: &[(&str, &str)]) -> Vec<LabelPair> {
    labels.iter().map(|&(name, value)| LabelPair { name: name.to_owned(), value: value.to_owned() }).collect()
}

fn native(sketch: &DdSketch) -> Result<Histogram, ExportError> {
    let counts = Counts::of(sketch)?;
    if counts.scale > FINEST_SCHEMA {
        return Err(ExportError::TooFine);
    }
    let mut positive_span = spans(&counts.positive);
    if counts.total == 0 {
        // Without a span, an empty histogram would be taken for a classic one.
        positive_span.push(BucketSpan::default());
    }
    Ok(Histogram {
        sample_count: counts.total,
        sample_sum: f64::NAN,
        schema: counts.scale,
        zero_threshold: 0.0,
        zero_count: counts.zeros,
        negative_span: spans(&counts.negative),
        negative_delta: deltas(&counts.negative),
        positive_span,
        positive_delta: deltas(&counts.positive),
    })
}

fn spans(buckets: &[(i32, u64)]) -> Vec<BucketSpan> {
    // Prometheus's index is one above OTLP's, so its 0, from which the first offset counts, is -1 here.
    let mut end = -1;
    let span = |run: &[(i32, u64)]| {
        let offset = run[0].0 - end;
        end = run[run.len() - 1].0 + 1;
        BucketSpan { offset, length: run.len() as u32 }
    };
    buckets.chunk_by(|lower, upper| lower.0 + 1 == upper.0).map(span).collect()
}

fn deltas(buckets: &[(i32, u64)]) -> Vec<i64> {
    let mut previous = 0;
    buckets.iter().map(|&(_, count)| count.wrapping_sub(std::mem::replace(&mut previous, count)) as i64).collect()
}

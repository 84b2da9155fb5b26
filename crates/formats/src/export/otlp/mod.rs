//! OpenTelemetry metrics.

mod messages;

use std::collections::BTreeMap;
use std::ops::Range;

use prost::Message;
use recant_operators::Number;
use recant_operators::sketch::DdSketch;

use super::ExportError;
use super::counts::Counts;
use messages::*;

/// A batch of OpenTelemetry metrics, from the service `recant`.
///
/// Each point has the name of its metric, attributes, and its window in nanoseconds since 1970. A point without a
/// window has no time.
///
/// ```
/// use recant::{export::OtlpMetrics, sketch::DdSketch};
///
/// let mut latencies = DdSketch::default();
/// latencies.update(250.into(), 3);
/// let first_minute = Some(0..60_000_000_000);
///
/// let mut metrics = OtlpMetrics::default();
/// metrics.gauge("requests", &[("host", "a")], first_minute.clone(), 3.into());
/// metrics.histogram("latency", &[("host", "a")], first_minute.clone(), &latencies)?;
/// latencies.update(250.into(), -4);
/// assert!(metrics.histogram("latency", &[("host", "b")], first_minute, &latencies).is_err());
/// let request_body = metrics.into_bytes();
/// # Ok::<(), recant::export::ExportError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OtlpMetrics {
    gauges: BTreeMap<String, Vec<NumberDataPoint>>,
    /// By name and temporality.
    histograms: BTreeMap<(String, i32), Vec<ExponentialHistogramDataPoint>>,
}

impl OtlpMetrics {
    /// Adds a point to a gauge: an integer if 64 bits hold it, and otherwise the nearest float.
    pub fn gauge(&mut self, name: &str, attributes: &[(&str, &str)], window: Option<Range<u64>>, value: Number) {
        let (as_int, window) = (value.to_i64(), window.unwrap_or_default());
        self.gauges.entry(name.to_owned()).or_default().push(NumberDataPoint {
            attributes: key_values(attributes),
            start_time_unix_nano: window.start,
            time_unix_nano: window.end,
            as_int,
            as_double: as_int.is_none().then(|| value.to_f64()),
        });
    }

    /// Adds a point to an exponential histogram, bucket for bucket. It is a delta with a window, and cumulative
    /// without.
    ///
    /// NaNs are left out, and there is no sum, minimum or maximum. A negative count is refused, and nothing changes.
    pub fn histogram(
        &mut self,
        name: &str,
        attributes: &[(&str, &str)],
        window: Option<Range<u64>>,
        sketch: &DdSketch,
    ) -> Result<(), ExportError> {
        let counts = Counts::of(sketch)?;
        let (temporality, window) = window.map_or((CUMULATIVE, 0..0), |window| (DELTA, window));
        self.histograms.entry((name.to_owned(), temporality)).or_default().push(ExponentialHistogramDataPoint {
            attributes: key_values(attributes),
            start_time_unix_nano: window.start,
            time_unix_nano: window.end,
            count: counts.total,
            scale: counts.scale,
            zero_count: counts.zeros,
            positive: dense(&counts.positive),
            negative: dense(&counts.negative),
        });
        Ok(())
    }

    /// The bytes of a `MetricsData`, which are also those of an `ExportMetricsServiceRequest`. Several batches, one
    /// after another, still read as one message. An empty batch has no bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        let gauges = self.gauges.into_iter().map(|(name, data_points)| Metric {
            name,
            gauge: Some(Gauge { data_points }),
            exponential_histogram: None,
        });
        let histograms = self.histograms.into_iter().map(|((name, aggregation_temporality), data_points)| Metric {
            name,
            gauge: None,
            exponential_histogram: Some(ExponentialHistogram { data_points, aggregation_temporality }),
        });
        let metrics: Vec<_> = gauges.chain(histograms).collect();
        if metrics.is_empty() {
            return Vec::new();
        }
        let resource = Resource { attributes: key_values(&[("service.name", "recant")]) };
        let scope_metrics = ScopeMetrics { scope: InstrumentationScope { name: "recant".into() }, metrics };
        MetricsData { resource_metrics: ResourceMetrics { resource, scope_metrics } }.encode_to_vec()
    }
}

fn key_values(attributes: &[(&str, &str)]) -> Vec<KeyValue> {
    let text = |text: &str| AnyValue { string_value: Some(text.to_owned()) };
    attributes.iter().map(|&(key, value)| KeyValue { key: key.to_owned(), value: text(value) }).collect()
}

fn dense(buckets: &[(i32, u64)]) -> Option<Buckets> {
    let &(offset, _) = buckets.first()?;
    let mut bucket_counts = Vec::new();
    for &(index, count) in buckets {
        bucket_counts.resize(index.abs_diff(offset) as usize, 0);
        bucket_counts.push(count);
    }
    Some(Buckets { offset, bucket_counts })
}

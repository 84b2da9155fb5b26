//! Rows as OpenTelemetry metrics: a metric for each aggregate, and a message for each logical time.

use std::mem;
use std::ops::Range;

use recant_operators::Window;

use super::sample::{Sample, refused};
use super::{Encode, Entry, Shape};
use crate::export::OtlpMetrics;
use recant_plan::{Error, Result};

pub struct Otlp {
    metrics: OtlpMetrics,
    nanos_per_unit: i64,
}

impl Otlp {
    pub fn new(shape: &Shape) -> Self {
        Self { metrics: OtlpMetrics::default(), nanos_per_unit: shape.nanos_per_unit() }
    }

    fn nanos(&self, window: Window) -> Result<Range<u64>> {
        let nanos = |time| u64::try_from(i128::from(time) * i128::from(self.nanos_per_unit)).ok();
        nanos(window.start).zip(nanos(window.end)).map(|(start, end)| start..end).ok_or_else(|| {
            Error::Run(format!(
                "the window {window} does not fit OTLP's times, which run from 1970 to 2554; check --time-unit, or \
                 use --output protobuf"
            ))
        })
    }
}

impl Encode for Otlp {
    fn entry(&mut self, shape: &Shape, Entry { cells, .. }: Entry, _: &mut Vec<u8>) -> Result<()> {
        let (keys, window, values) = shape.schema.split(cells);
        let window = window.map(|window| self.nanos(window)).transpose()?;
        let attributes = shape.schema.key_fields().iter().zip(keys);
        let attributes: Vec<_> = attributes.filter_map(|(field, key)| Some((&*field.name, key.text()?))).collect();
        for (column, cell) in shape.schema.value_fields().iter().zip(values) {
            match Sample::of(column, cell)? {
                Some(Sample::Gauge(value)) => self.metrics.gauge(&column.name, &attributes, window.clone(), value),
                Some(Sample::Histogram(sketch)) => {
                    let added = self.metrics.histogram(&column.name, &attributes, window.clone(), &sketch);
                    added.map_err(|error| refused(column, error))?;
                }
                None => {}
            }
        }
        Ok(())
    }

    fn end_of_time(&mut self, out: &mut Vec<u8>) {
        out.append(&mut mem::take(&mut self.metrics).into_bytes());
    }
}

//! Rows as Prometheus series. The aggregate is a label, so that no column's name can spoil a metric's.

use std::mem;

use compact_str::{CompactString, ToCompactString};
use recant_operators::Number;
use recant_operators::sketch::DdSketch;

use super::labels::{self, AGGREGATE, BOUNDS, EMPTY_KEYS};
use super::sample::{Sample, refused};
use super::{Encode, Entry, Shape};
use crate::export::{ExportError, PrometheusMetrics};
use recant_plan::Cell;
use recant_plan::Result;

pub const GAUGES: &str = "recant_value";
pub const HISTOGRAMS: &str = "recant_distribution";

/// One of Prometheus's formats.
pub trait Exposition: Default {
    fn gauge(&mut self, labels: &[(&str, &str)], value: Number);
    fn histogram(&mut self, labels: &[(&str, &str)], sketch: &DdSketch) -> Result<(), ExportError>;
    /// Moves the series so far to `out`.
    fn drain(&mut self, out: &mut Vec<u8>);
}

pub struct Prometheus<E> {
    exposition: E,
    key_labels: Vec<String>,
    notes: Vec<String>,
}

impl<E: Exposition> Prometheus<E> {
    pub fn new(shape: &Shape) -> Self {
        let keys = shape.key_names();
        let key_labels = labels::names(&keys);
        let renamed = keys.iter().zip(&key_labels).filter(|(key, label)| key != label);
        let notes = renamed.map(|(key, label)| format!("the key {key:?} is the label {label}")).collect();
        Self { exposition: E::default(), key_labels, notes }
    }
}

impl<E: Exposition> Encode for Prometheus<E> {
    fn entry(&mut self, shape: &Shape, entry: Entry, _: &mut Vec<u8>) -> Result<()> {
        expose(&mut self.exposition, &self.key_labels, shape, entry)
    }

    fn end_of_time(&mut self, out: &mut Vec<u8>) {
        self.exposition.drain(out);
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}

/// Adds the series of one row.
pub fn expose(exposition: &mut impl Exposition, key_labels: &[String], shape: &Shape, entry: Entry) -> Result<()> {
    let identity = identity(key_labels, shape, entry);
    let mut labels = vec![(AGGREGATE, "")];
    labels.extend(identity.iter().map(|(name, text)| (*name, text.as_str())));
    for (column, cell) in shape.schema.value_fields().iter().zip(shape.schema.split(entry.cells).2) {
        labels[0].1 = &column.name;
        match Sample::of(column, cell)? {
            Some(Sample::Gauge(value)) => exposition.gauge(&labels, value),
            Some(Sample::Histogram(sketch)) => {
                exposition.histogram(&labels, &sketch).map_err(|error| refused(column, error))?;
            }
            None => {}
        }
    }
    Ok(())
}

/// The labels that tell this row's series from those of any other.
fn identity<'a>(key_labels: &'a [String], shape: &Shape, entry: Entry) -> Vec<(&'a str, CompactString)> {
    let (keys, window, _) = shape.schema.split(entry.cells);
    let keys = key_labels.iter().map(String::as_str).zip(keys.iter().cloned());
    let bounds = window.iter().flat_map(|window| [window.start, window.end]);
    let bounds = BOUNDS.into_iter().zip(bounds.map(|time| shape.clock.cell(time, entry.style)));
    let (mut labels, mut empty) = (Vec::new(), Vec::new());
    for (name, cell) in keys.chain(bounds) {
        match cell {
            Cell::Null => {}
            Cell::Number(number) => labels.push((name, number.to_compact_string())),
            Cell::Text(text) if text.is_empty() => empty.push(name),
            Cell::Text(text) => labels.push((name, text)),
            Cell::Json(json) => labels.push((name, json.into())),
            Cell::Document(document) => labels.push((name, document.to_string().into())),
        }
    }
    if !empty.is_empty() {
        labels.push((EMPTY_KEYS, empty.join(",").into()));
    }
    labels
}

/// The protobuf format, whose histograms are native.
#[derive(Default)]
pub struct Native(PrometheusMetrics);

impl Exposition for Native {
    fn gauge(&mut self, labels: &[(&str, &str)], value: Number) {
        self.0.gauge(GAUGES, labels, value);
    }

    fn histogram(&mut self, labels: &[(&str, &str)], sketch: &DdSketch) -> Result<(), ExportError> {
        self.0.histogram(HISTOGRAMS, labels, sketch)
    }

    fn drain(&mut self, out: &mut Vec<u8>) {
        out.append(&mut mem::take(&mut self.0).into_bytes());
    }
}

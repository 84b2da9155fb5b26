//! The formats that tell keys, windows and aggregates apart, and so are for the results of aggregates.

pub mod labels;
pub mod otlp;
pub mod prometheus;
pub mod protobuf;
mod sample;
pub mod text;

use std::io::Write;

use super::escape::visible;
use super::{Destination, Format, Purpose, WriteOptions};
use otlp::Otlp;
use prometheus::{Native, Prometheus};
use protobuf::Protobuf;
use recant_plan::{Cell, Clock, Error, Result, Schema, TimeStyle};
pub use sample::is_metric;
use text::Text;

/// What a job's rows hold.
pub struct Shape {
    pub schema: Schema,
    pub clock: Clock,
    pub is_change_log: bool,
}

/// A row, and how it reached the output.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub cells: &'a [Cell],
    /// The epoch and the diff, in a change log.
    pub change: Option<[i64; 2]>,
    pub style: TimeStyle,
}

/// Appends to `out` whatever of a format's bytes are ready.
pub trait Encode {
    fn entry(&mut self, shape: &Shape, entry: Entry, out: &mut Vec<u8>) -> Result<()>;

    fn end_of_time(&mut self, _out: &mut Vec<u8>) {}

    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

pub struct Exporter {
    shape: Shape,
    encoder: Box<dyn Encode>,
    ready: Vec<u8>,
    destination: Destination,
}

impl Exporter {
    /// `None` if the format is one for a [`Writer`](super::Writer).
    pub fn open(options: &WriteOptions, shape: Shape, purpose: Purpose) -> Result<Option<Self>> {
        let Some(format) = options.format else { return Ok(None) };
        let encoder: Box<dyn Encode> = match format {
            Format::Protobuf => Box::new(Protobuf::new(&shape)),
            Format::Prometheus => Box::new(Prometheus::<Text>::new(&shape)),
            Format::PrometheusProtobuf => Box::new(Prometheus::<Native>::new(&shape)),
            Format::Otlp => Box::new(Otlp::new(&shape)),
            _ => return Ok(None),
        };
        if format != Format::Protobuf {
            sample::check(&shape, format)?;
        }
        let destination = Destination::open(options.file.as_deref(), purpose)?;
        if format != Format::Prometheus {
            destination.refuse_terminal(format)?;
        }
        Ok(Some(Self { shape, encoder, ready: Vec::new(), destination }))
    }

    pub fn write(&mut self, entry: Entry) -> Result<()> {
        self.encoder.entry(&self.shape, entry, &mut self.ready)?;
        self.send()
    }

    /// Ends a logical time: readers can see every row so far.
    pub fn flush(&mut self) -> Result<()> {
        self.encoder.end_of_time(&mut self.ready);
        self.send()?;
        self.destination.flush().map_err(|error| Error::io(self.destination.name(), error))
    }

    /// Puts the output in place, and returns notes for standard error.
    pub fn finish(mut self) -> Result<Vec<String>> {
        self.flush()?;
        self.destination.finish()?;
        Ok(self.encoder.notes())
    }

    fn send(&mut self) -> Result<()> {
        let sent = if self.destination.is_terminal() {
            let text = String::from_utf8_lossy(&self.ready);
            text.lines().try_for_each(|line| writeln!(self.destination, "{}", visible(line)))
        } else {
            self.destination.write_all(&self.ready)
        };
        self.ready.clear();
        sent.map_err(|error| Error::io(self.destination.name(), error))
    }
}

impl Shape {
    pub fn key_names(&self) -> Vec<String> {
        self.schema.key_fields().iter().map(|field| field.name.clone()).collect()
    }

    fn nanos_per_unit(&self) -> i64 {
        self.clock.unit().as_nanos() as i64
    }
}

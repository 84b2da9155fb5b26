//! Datadog's protobuf message for a DDSketch.

use std::collections::BTreeMap;

use prost::Message;

use super::DdSketch;
use super::log_scale::LogScale;
use super::mapping::{DatadogConvention, Mapping};
use crate::Result;
use crate::sketch::quantiles::buckets::Buckets;
use crate::sketch::quantiles::wire::{Parsed, ensure, ensure_room, malformed};

#[derive(Message)]
struct SketchMessage {
    #[prost(message, optional, tag = "1")]
    mapping: Option<IndexMapping>,
    #[prost(message, optional, tag = "2")]
    positive: Option<Store>,
    #[prost(message, optional, tag = "3")]
    negative: Option<Store>,
    #[prost(double, tag = "4")]
    zero_count: f64,
}

#[derive(Message)]
struct IndexMapping {
    #[prost(double, tag = "1")]
    gamma: f64,
    #[prost(double, tag = "2")]
    index_offset: f64,
    #[prost(int32, tag = "3")]
    interpolation: i32,
}

/// Where a bin is in both forms, its counts add up.
#[derive(Message)]
struct Store {
    #[prost(btree_map = "sint32, double", tag = "1")]
    scattered: BTreeMap<i32, f64>,
    #[prost(double, repeated, tag = "2")]
    contiguous: Vec<f64>,
    #[prost(sint32, tag = "3")]
    first_contiguous: i32,
}

impl Store {
    /// Contiguous only, because Python's library ignores the other form.
    fn new(buckets: &Buckets, convention: DatadogConvention) -> Self {
        let occupied = buckets.occupied();
        let (Some(&(first, _)), Some(&(last, _))) = (occupied.first(), occupied.last()) else { return Self::default() };
        let mut contiguous = vec![0.0; last.abs_diff(first) as usize + 1];
        for (index, count) in occupied {
            contiguous[index.abs_diff(first) as usize] = count as f64;
        }
        Self { scattered: BTreeMap::new(), contiguous, first_contiguous: first + convention.shift() }
    }

    fn bins(self) -> impl Iterator<Item = (i64, f64)> {
        let scattered = self.scattered.into_iter().map(|(bin, count)| (i64::from(bin), count));
        (i64::from(self.first_contiguous)..).zip(self.contiguous).chain(scattered).filter(|bin| bin.1 != 0.0)
    }
}

impl DdSketch {
    /// The sketch as Datadog's protobuf message. Equal contents give equal bytes.
    ///
    /// It takes 8 bytes for each bucket from the least to the greatest of each sign, empty or not. A negative count is
    /// written as it is, and a count past 2<sup>53</sup> as the nearest float. An infinity is written in the bin after
    /// that of the largest float. The message has no place for NaNs, nor for the error added by an import.
    pub fn to_datadog(&self, convention: DatadogConvention) -> Vec<u8> {
        let message = SketchMessage {
            mapping: Some(IndexMapping { gamma: LogScale::base(self.scale), index_offset: 0.0, interpolation: 0 }),
            positive: Some(Store::new(&self.positive, convention)),
            negative: Some(Store::new(&self.negative, convention)),
            zero_count: self.zeros as f64,
        };
        message.encode_to_vec()
    }

    /// Reads Datadog's protobuf message, with any gamma, offset and interpolation.
    ///
    /// Bins with the bounds of one of our scales are read without loss. Any others are moved into the buckets that
    /// [`Self::new`] picks for their accuracy, and [`Self::relative_error`] then covers both steps: a sketch of 1% comes
    /// to 1.55%, and merges with the default one.
    ///
    /// Counts must be whole, and may be negative. Protobuf marks no end, so a cut between two fields goes unnoticed.
    pub fn from_datadog(bytes: &[u8], convention: DatadogConvention) -> Result<Self> {
        parse(bytes, convention).map_err(malformed("a DDSketch"))
    }

    /// [`Self::from_datadog`] in Python's convention, which [`to_bytes`](crate::sketch::Sketch::to_bytes) writes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_datadog(bytes, DatadogConvention::Python)
    }
}

fn parse(bytes: &[u8], convention: DatadogConvention) -> Parsed<DdSketch> {
    let message = SketchMessage::decode(bytes).map_err(|error| error.to_string())?;
    let IndexMapping { gamma, index_offset, interpolation } = message.mapping.ok_or("it has no index mapping")?;
    let mapping = Mapping::new(gamma, index_offset, interpolation, convention)?;
    let mut sketch = mapping.sketch();
    sketch.zeros = whole(message.zero_count)?;
    sketch.count = sketch.zeros;
    for (store, buckets) in [(message.positive, &mut sketch.positive), (message.negative, &mut sketch.negative)] {
        for (bin, count) in store.unwrap_or_default().bins() {
            let count = whole(count)?;
            ensure_room(sketch.count, count)?;
            buckets.add(mapping.bucket(bin, LogScale::get(sketch.scale))?, count);
            sketch.count += count;
        }
    }
    Ok(sketch)
}

fn whole(count: f64) -> Parsed<i64> {
    ensure(count.fract() == 0.0 && count.abs() <= i64::MAX as f64, "a count is not a whole number of 64 bits")?;
    Ok(count as i64)
}

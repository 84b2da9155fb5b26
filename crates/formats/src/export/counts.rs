//! A sketch's counts as histograms take them: without a sign.

use recant_operators::sketch::DdSketch;

use super::ExportError;

pub(super) struct Counts {
    pub scale: i32,
    pub total: u64,
    pub zeros: u64,
    /// The buckets that are not empty, by rising OTLP index.
    pub positive: Vec<(i32, u64)>,
    /// The same, by magnitude.
    pub negative: Vec<(i32, u64)>,
}

impl Counts {
    pub fn of(sketch: &DdSketch) -> Result<Self, ExportError> {
        let unsigned = |count| u64::try_from(count).map_err(|_| ExportError::NegativeCount);
        let bucket = |(index, count)| Ok((index, unsigned(count)?));
        Ok(Self {
            scale: sketch.scale().into(),
            total: unsigned(sketch.count())?,
            zeros: unsigned(sketch.zero_count())?,
            positive: sketch.positive_buckets().map(bucket).collect::<Result<_, _>>()?,
            negative: sketch.negative_buckets().map(bucket).collect::<Result<_, _>>()?,
        })
    }
}

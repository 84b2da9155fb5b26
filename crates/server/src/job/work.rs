//! About how much memory an add will take, known before it is applied.

use std::collections::HashMap;

use recant_plan::operators::{Aggregate, Function, Measure};
use recant_plan::{Batch, Operator, Plan, RowRef, Rows};
use tonic::Status;

/// For one logical time.
pub const MOST_BYTES: u64 = 1 << 30;
const LONGEST_KEY: usize = 64 << 10;
/// A result is in the operators, the table, the backlog and the store's buffers at once.
const COPIES: u64 = 6;
const RESULT_BYTES: u64 = 64;
/// Its bytes are as many for one row as for any number, and are kept as base64.
const HYPERLOGLOG_BYTES: u64 = 22 << 10;

#[derive(Default)]
pub struct Work {
    pub bytes: u64,
    longest_key: usize,
    /// The greatest event time among its rows.
    pub latest: Option<i64>,
}

impl Work {
    /// That of a script is not known.
    pub fn of<'a>(plan: &Plan, batches: impl Iterator<Item = &'a Batch>) -> Self {
        let (Operator::Aggregate(Aggregate { keys, measures, windowing, .. }), [_]) = (plan.operator(), plan.inputs())
        else {
            return Self::default();
        };
        let pack = |batch: &'a Batch| {
            let mut packed = Rows::default();
            batch.pack(keys, &mut packed);
            (batch, packed)
        };
        // For each key, its number of rows and its first and last time.
        let (batches, mut spans) = (Vec::from_iter(batches.map(pack)), HashMap::<RowRef, (u64, i64, i64)>::new());
        for (batch, packed) in &batches {
            let times = windowing.as_ref().map(|windowing| batch.times(windowing.time));
            for ((index, _), (key, _)) in batch.changes().zip(packed.iter()) {
                let time = times.as_ref().map_or(0, |times| times[index]);
                let span = spans.entry(key).or_insert((0, time, time));
                *span = (span.0 + 1, span.1.min(time), span.2.max(time));
            }
        }
        let (overlap, length) = windowing.as_ref().map_or((1, 1), |it| (it.overlap(), it.length.unsigned_abs()));
        let values: u64 = measures.iter().map(bytes_of).sum();
        let bytes = spans.iter().map(|(key, &(rows, first, last))| {
            let slides = last.abs_diff(first).div_ceil((length / overlap).max(1));
            let results = rows.saturating_mul(overlap).min(slides.saturating_add(overlap));
            results.saturating_mul(COPIES * (RESULT_BYTES + key.as_bytes().len() as u64 + values))
        });
        Self {
            bytes: bytes.fold(0, u64::saturating_add),
            longest_key: spans.keys().map(|key| key.as_bytes().len()).max().unwrap_or(0),
            latest: spans.values().map(|span| span.2).max().filter(|_| windowing.is_some()),
        }
    }

    pub fn check(&self) -> Result<(), Status> {
        if self.longest_key > LONGEST_KEY {
            return Err(Status::invalid_argument(format!(
                "a key has {} bytes, and may have at most 64 KiB",
                self.longest_key
            )));
        }
        if self.bytes > MOST_BYTES {
            return Err(Status::invalid_argument(format!(
                "the results of this add would take about {} MiB, and may take at most 1024; split it, or use windows that overlap less",
                self.bytes >> 20
            )));
        }
        Ok(())
    }
}

fn bytes_of(measure: &Measure) -> u64 {
    if measure.function == Function::HyperLogLog { HYPERLOGLOG_BYTES } else { size_of::<i128>() as u64 }
}

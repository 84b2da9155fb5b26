//! One journal between the workers and the database: what waits to be saved, and how the rest is made smaller.

use std::mem;
use std::num::Wrapping;

use differential_dataflow::consolidation::consolidate;
use recant_operators::Change;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Fault, Result};
use super::head::Tally;
use super::{Segment, Segments, StoreErrorKind};

/// A smaller journal is not worth compacting.
const SMALL_BYTES: u64 = 64 << 10;
/// Segments that average less than this cost more to keep apart than to join.
const THIN_BYTES: u64 = 1 << 10;
const FEW_SEGMENTS: u64 = 256;

/// Turns all of a journal's segments into those that take their place.
pub(super) type Rewrite = dyn Fn(&Log, &mut dyn Iterator<Item = Result<Segment>>) -> Result<Segments> + Send;
type Replay = dyn Fn(&Log, &Segment) -> Result<()> + Send;

/// A journal, with the type of its rows hidden.
#[derive(Default)]
pub(crate) struct Log {
    pub(crate) name: String,
    pub(crate) is_folded: bool,
    pub(crate) unsaved: Segments,
    /// Why a row could not be encoded. Nothing can be saved after that.
    pub(crate) fault: Option<Fault>,
    /// The watermark that rows are forgotten by, now and at the latest save.
    pub(crate) watermark: Option<i64>,
    pub(super) saved_watermark: Option<i64>,
    compact: Option<Box<Rewrite>>,
    /// For a store of format version 1.
    pub(super) upgrade: Option<Box<Rewrite>>,
    replay: Option<Box<Replay>>,
}

impl Log {
    /// Says how to decode the rows, and which to drop under a watermark.
    pub(crate) fn compact_with<D: Ord + Serialize + DeserializeOwned>(
        &mut self,
        forget: impl Fn(&mut Vec<Change<D>>, i64) + Send + 'static,
    ) {
        self.compact = Some(rewrite(move |log, changes| {
            if log.is_folded {
                *changes = fold(mem::take(changes));
            }
            if let Some(watermark) = log.saved_watermark {
                forget(changes, watermark);
            }
        }));
    }

    pub(crate) fn upgrade_with<D: Serialize + DeserializeOwned>(
        &mut self,
        upgrade: impl Fn(&mut Vec<Change<D>>) + Send + 'static,
    ) {
        self.upgrade = Some(rewrite(move |_, changes| upgrade(changes)));
    }

    pub(crate) fn replay_with<D: DeserializeOwned>(&mut self, take: impl Fn(Vec<Change<D>>) + Send + 'static) {
        self.replay = Some(Box::new(move |log, segment| {
            let mut changes = Vec::new();
            log.decode(segment, &mut changes).map(|()| take(changes))
        }));
    }

    pub(crate) fn replay(&self, segment: &Segment) -> Result<()> {
        self.replay.as_ref().map_or(Ok(()), |replay| replay(self, segment))
    }

    /// How to compact the journal, if that is worth the time. Each test asks for growth in proportion to the journal,
    /// which spreads the cost over the changes.
    pub(super) fn compaction(&self, Tally { contents, compacted_bytes }: &Tally) -> Option<&Rewrite> {
        let has_doubled = contents.bytes > SMALL_BYTES.max(2 * compacted_bytes);
        let can_forget = has_doubled && self.saved_watermark.is_some();
        let is_half_dead = has_doubled && 4 * contents.retractions > contents.changes;
        let is_splintered = contents.segments > FEW_SEGMENTS + contents.bytes / THIN_BYTES;
        self.compact.as_deref().filter(|_| can_forget || self.is_folded && (is_half_dead || is_splintered))
    }

    pub(crate) fn unencodable(&self, error: &postcard::Error) -> Fault {
        Fault(StoreErrorKind::Dataflow(format!("a row of the journal {:?} has no encoding ({error})", self.name)))
    }

    fn decode<D: DeserializeOwned>(&self, segment: &Segment, into: &mut Vec<Change<D>>) -> Result<()> {
        let other_type = |error| format!("its journal {:?} holds another type of row ({error})", self.name);
        segment.decode(into).map_err(|error| Fault(StoreErrorKind::OtherJob(other_type(error))))
    }
}

fn rewrite<D: Serialize + DeserializeOwned>(edit: impl Fn(&Log, &mut Vec<Change<D>>) + Send + 'static) -> Box<Rewrite> {
    Box::new(move |log, segments| {
        let mut changes = Vec::new();
        for segment in segments {
            log.decode(&segment?, &mut changes)?;
        }
        edit(log, &mut changes);
        if !changes.is_sorted_by_key(|change| change.time) {
            changes.sort_by_key(|change| change.time);
        }
        let mut rewritten = Segments::default();
        for change in changes {
            rewritten.push(&change.payload, change.time, change.diff).map_err(|error| log.unencodable(&error))?;
        }
        Ok(rewritten)
    })
}

/// The same net counts, at the last of the times.
fn fold<D: Ord>(mut changes: Vec<Change<D>>) -> Vec<Change<D>> {
    let time = changes.last().map_or(0, |change| change.time);
    // Sorting is most of a compaction's cost, and without a retraction nothing cancels.
    if changes.iter().all(|change| change.diff > 0) {
        changes.iter_mut().for_each(|change| change.time = time);
        return changes;
    }
    let mut counts = changes.into_iter().map(|change| (change.payload, Wrapping(change.diff))).collect();
    consolidate(&mut counts);
    counts.into_iter().map(|(row, count)| (row, time, count.0).into()).collect()
}

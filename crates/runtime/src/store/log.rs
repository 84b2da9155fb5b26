//! One journal between the workers and the database, with the type of its rows hidden.

use std::sync::{Arc, Mutex};

use super::compaction::Rewrite;
use super::error::{Fault, Result};
use super::head::Tally;
use super::{Segment, Segments};

/// A smaller journal is not worth compacting.
const SMALL_BYTES: u64 = 64 << 10;
/// Segments that average less than this cost more to keep apart than to join.
const THIN_BYTES: u64 = 1 << 10;
const FEW_SEGMENTS: u64 = 256;

type Replay = dyn Fn(&Segment) -> Result<()> + Send;

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) terms: Journaling,
    pub(crate) unsaved: Segments,
    /// Why a row could not be encoded. Nothing can be saved after that.
    pub(crate) fault: Option<Fault>,
    /// The watermark that rows are forgotten by: as it is now, and as of the logical times that are staged.
    pub(crate) watermark: Option<i64>,
    staged_watermark: Option<i64>,
    /// For a store of format version 1.
    pub(crate) upgrade: Option<Box<dyn Rewrite>>,
    pub(crate) replay: Option<Box<Replay>>,
}

/// What a save must know of a journal.
#[derive(Clone, Default)]
pub(crate) struct Journaling {
    pub(crate) name: String,
    pub(crate) is_folded: bool,
    pub(crate) is_queue: bool,
    /// The watermark as of the latest save.
    pub(crate) watermark: Option<i64>,
    pub(crate) compaction: Option<Arc<Mutex<dyn Rewrite>>>,
}

/// What one journal adds to a save.
pub(crate) struct Addition {
    pub(super) terms: Journaling,
    pub(super) segments: Vec<Segment>,
    watermark: Option<i64>,
}

impl Log {
    /// Notes that the logical times before `time` may be saved, and drops what they would only have to forget again.
    /// Returns the bytes that wait.
    pub(crate) fn stage(&mut self, time: u64) -> usize {
        self.staged_watermark = self.watermark;
        self.unsaved.0.retain(|it| it.time >= time || it.latest.is_none() || it.latest >= self.watermark);
        self.unsaved.0.iter().map(|segment| segment.bytes.len()).sum()
    }

    pub(crate) fn take_before(&mut self, time: u64) -> Result<Addition> {
        self.fault.clone().map_or(Ok(()), Err)?;
        let segments = self.unsaved.0.extract_if(.., |segment| segment.time < time).collect();
        Ok(Addition { terms: self.terms.clone(), segments, watermark: self.staged_watermark })
    }

    /// Takes back what could not be saved.
    pub(crate) fn settle(&mut self, addition: Addition, is_saved: bool) {
        match is_saved {
            true => self.terms.watermark = addition.watermark,
            false => drop(self.unsaved.0.splice(..0, addition.segments)),
        }
    }
}

impl Journaling {
    /// Each test asks for growth in proportion to the journal, which spreads the cost over the changes.
    pub(super) fn is_worth_compacting(&self, Tally { contents, compacted_bytes }: &Tally) -> bool {
        let has_doubled = contents.bytes > SMALL_BYTES.max(2 * compacted_bytes);
        let is_half_dead = has_doubled && 4 * contents.retractions > contents.changes;
        let is_splintered = contents.segments > FEW_SEGMENTS + contents.bytes / THIN_BYTES;
        has_doubled && self.watermark.is_some() && !self.is_queue || self.is_folded && (is_half_dead || is_splintered)
    }
}

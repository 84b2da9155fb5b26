//! A journal whose rows are forgotten in the order in which they came. It loses a few segments at each save, since a
//! compaction would hold one save up for as long as many take.

use std::sync::PoisonError;

use super::database::Writing;
use super::error::Result;
use super::head::Contents;
use super::log::Journaling;

/// The oldest segment of a queue, when it was last looked at.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Front {
    time: u64,
    /// A watermark above this makes all its rows needless.
    latest: Option<i64>,
}

impl Front {
    /// Deletes the segments that the watermark has passed.
    pub(super) fn advance(&mut self, queue: &Journaling, contents: &mut Contents, writing: &Writing) -> Result<()> {
        let Some(compaction) = &queue.compaction else { return Ok(()) };
        let compaction = compaction.lock().unwrap_or_else(PoisonError::into_inner);
        while contents.segments > 0
            && self.latest < queue.watermark
            && let Some((id, oldest)) = writing.first_since(&queue.name, self.time)?
        {
            *self = Self { time: oldest.segment.time, latest: Some(compaction.latest(&oldest.segment)?) };
            if self.latest < queue.watermark {
                writing.delete(id)?;
                contents.remove(&oldest.segment, &oldest.checksum);
            }
        }
        Ok(())
    }
}

//! The unit in which changes are stored.

use std::mem;

use recant_operators::Change;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A segment takes no more changes once it is this large, so that reading one needs little memory.
const FULL_BYTES: usize = 1 << 20;

/// Some of one journal's changes at one logical time.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) time: u64,
    pub(crate) changes: u64,
    pub(crate) retractions: u64,
    /// Each change as (row, diff) in postcard's wire format.
    pub(crate) bytes: Vec<u8>,
}

impl Segment {
    pub(crate) fn checksum(&self, journal: &str) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        for number in [self.time, self.changes, self.retractions, journal.len() as u64] {
            hasher.update(&number.to_le_bytes());
        }
        hasher.update(journal.as_bytes()).update(&self.bytes).finalize().into()
    }

    pub(crate) fn decode<D: DeserializeOwned>(&self, into: &mut Vec<Change<D>>) -> postcard::Result<()> {
        let mut rest = &self.bytes[..];
        for _ in 0..self.changes {
            let ((row, diff), after) = postcard::take_from_bytes(rest)?;
            into.push((row, self.time, diff).into());
            rest = after;
        }
        if rest.is_empty() { Ok(()) } else { Err(postcard::Error::DeserializeBadEncoding) }
    }
}

/// Segments in the making.
#[derive(Debug, Default)]
pub(crate) struct Segments(pub(crate) Vec<Segment>);

impl Segments {
    pub(crate) fn push<D: Serialize>(&mut self, row: &D, time: u64, diff: isize) -> postcard::Result<()> {
        let segment = self.open_at(time);
        segment.bytes = postcard::to_extend(&(row, diff), mem::take(&mut segment.bytes))?;
        segment.changes += 1;
        segment.retractions += u64::from(diff < 0);
        Ok(())
    }

    /// Moves all of `other` here.
    pub(crate) fn append(&mut self, other: &mut Self) {
        for more in other.0.drain(..) {
            let segment = self.open_at(more.time);
            segment.bytes.extend_from_slice(&more.bytes);
            segment.changes += more.changes;
            segment.retractions += more.retractions;
        }
    }

    fn open_at(&mut self, time: u64) -> &mut Segment {
        if !self.0.last().is_some_and(|last| last.time == time && last.bytes.len() < FULL_BYTES) {
            self.0.push(Segment { time, ..Segment::default() });
        }
        self.0.last_mut().expect("one was just made")
    }
}

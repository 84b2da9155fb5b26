//! The unit in which changes are stored.

use std::mem;

use serde::Serialize;

/// A segment takes no more changes once it is this large, so that reading one needs little memory.
const FULL_BYTES: usize = 1 << 20;

/// Some of one journal's changes at one logical time.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Segment {
    pub(crate) time: u64,
    pub(crate) changes: u64,
    pub(crate) retractions: u64,
    /// Each change as (row, diff), or else each [`Pack`] as a string of bytes, in postcard's wire format.
    pub(crate) bytes: Vec<u8>,
    /// A watermark above this makes all its rows needless. It is not stored.
    pub(crate) latest: Option<i64>,
}

/// Changes that a [`Packing`](super::Packing) has encoded together.
#[derive(Clone, Debug)]
pub struct Pack {
    /// The changes.
    pub bytes: Vec<u8>,
    /// How many there are.
    pub changes: u64,
    /// How many of them are retractions.
    pub retractions: u64,
    /// The greatest of the times by which they are [forgotten](crate::Journal::forget_before), if that is known.
    pub latest: Option<i64>,
}

impl Segment {
    pub(crate) fn checksum(&self, journal: &str) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        for number in [self.time, self.changes, self.retractions, journal.len() as u64] {
            hasher.update(&number.to_le_bytes());
        }
        hasher.update(journal.as_bytes()).update(&self.bytes).finalize().into()
    }

    pub(crate) fn of_pack(pack: &Pack, time: u64) -> Self {
        let mut bytes = postcard::to_stdvec(&pack.bytes.len()).expect("it is a number");
        bytes.extend_from_slice(&pack.bytes);
        Self { time, changes: pack.changes, retractions: pack.retractions, bytes, latest: pack.latest }
    }

    pub(crate) fn push<D: Serialize>(&mut self, row: &D, diff: isize) -> postcard::Result<()> {
        self.bytes = postcard::to_extend(&(row, diff), mem::take(&mut self.bytes))?;
        self.changes += 1;
        self.retractions += u64::from(diff < 0);
        Ok(())
    }

    /// Takes `other` in, or gives it back if it is of another time or there is no room.
    pub(crate) fn absorb(&mut self, other: Self) -> Option<Self> {
        if self.time != other.time || self.is_full() {
            return Some(other);
        }
        self.bytes.extend_from_slice(&other.bytes);
        self.changes += other.changes;
        self.retractions += other.retractions;
        self.latest = self.latest.zip(other.latest).map(|(own, other)| own.max(other));
        None
    }

    fn is_full(&self) -> bool {
        self.bytes.len() >= FULL_BYTES
    }
}

/// Segments in the making.
#[derive(Debug, Default)]
pub(crate) struct Segments(pub(crate) Vec<Segment>);

impl Segments {
    pub(crate) fn push<D: Serialize>(&mut self, row: &D, time: u64, diff: isize) -> postcard::Result<()> {
        match self.0.last_mut() {
            Some(last) if last.time == time && !last.is_full() => last.push(row, diff),
            _ => self.0.push_mut(Segment { time, ..Segment::default() }).push(row, diff),
        }
    }

    pub(crate) fn add(&mut self, segment: Segment) {
        let apart = match self.0.last_mut() {
            Some(last) => last.absorb(segment),
            None => Some(segment),
        };
        self.0.extend(apart);
    }
}

//! What each save writes beside its changes. These types are part of the stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Segment;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) job: String,
    pub(crate) seat: Seat,
    /// The first logical time that is not stored.
    pub(crate) time: u64,
    /// The logical time at which the input ended.
    pub(crate) finished_at: Option<u64>,
    pub(crate) bookmark: Vec<u8>,
    pub(crate) journals: BTreeMap<String, Tally>,
}

/// Which process of which run a store belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) run: u64,
    pub(crate) process: usize,
    pub(crate) processes: usize,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) contents: Contents,
    /// The journal's size right after its latest compaction.
    pub(crate) compacted_bytes: u64,
}

/// What a journal's segments add up to, so that a missing one is noticed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub(crate) segments: u64,
    pub(crate) bytes: u64,
    pub(crate) changes: u64,
    pub(crate) retractions: u64,
    checksums: u128,
}

impl Contents {
    pub(crate) fn add(&mut self, segment: &Segment, checksum: &[u8; 32]) {
        self.segments += 1;
        self.bytes += segment.bytes.len() as u64;
        self.changes += segment.changes;
        self.retractions += segment.retractions;
        self.checksums = self.checksums.wrapping_add(u128::from_le_bytes(std::array::from_fn(|at| checksum[at])));
    }

    /// If the segment was never added, the journal fails its next check.
    pub(crate) fn remove(&mut self, segment: &Segment, checksum: &[u8; 32]) {
        let mut gone = Self::default();
        gone.add(segment, checksum);
        self.segments = self.segments.saturating_sub(1);
        self.bytes = self.bytes.saturating_sub(gone.bytes);
        self.changes = self.changes.saturating_sub(gone.changes);
        self.retractions = self.retractions.saturating_sub(gone.retractions);
        self.checksums = self.checksums.wrapping_sub(gone.checksums);
    }
}

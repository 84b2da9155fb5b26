//! Packed rows that wait for the end of the input.

use std::mem;

use recant_plan::{RowList, Rows};

/// A pile with retractions is consolidated once it has doubled, and grown by this much.
const LEAST_GROWTH: usize = 256 << 10;

#[derive(Default)]
pub struct Pile {
    chunks: Vec<Rows>,
    bytes: usize,
    /// How many there were when the chunks were last consolidated.
    consolidated_bytes: usize,
    has_retractions: bool,
}

impl Pile {
    pub fn add(&mut self, rows: Rows) {
        self.has_retractions |= rows.iter().any(|(_, weight)| weight < 0);
        self.bytes += rows.bytes();
        self.chunks.push(rows);
        if self.has_retractions && self.bytes > 2 * self.consolidated_bytes + LEAST_GROWTH {
            self.consolidate();
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn sorted(self) -> RowList {
        RowList::consolidated(self.chunks)
    }

    /// In any order, with each retraction set against its row.
    pub fn into_chunks(mut self) -> Vec<Rows> {
        if self.has_retractions {
            self.consolidate();
        }
        self.chunks
    }

    fn consolidate(&mut self) {
        let net = mem::take(self).sorted();
        let (bytes, has_retractions) = (net.chunks().map(Rows::bytes).sum(), net.iter().any(|(_, weight)| weight < 0));
        *self = Self { chunks: net.into_chunks().collect(), bytes, consolidated_bytes: bytes, has_retractions };
    }
}

//! 128 bits that stand for a row. They depend on its cells, not on their layout, and hold for one build only.

use std::hash::{Hash, Hasher};

use recant_plan::Batch;
use twox_hash::XxHash3_128;

pub type Fingerprint = (u64, u64);

/// Gathers a row's bytes, since hashing them at once is several times as fast as cell by cell.
#[derive(Default)]
pub struct Fingerprinter(Vec<u8>);

impl Fingerprinter {
    #[inline]
    pub fn of(&mut self, batch: &Batch, index: usize) -> Fingerprint {
        self.0.clear();
        for column in &batch.columns {
            match column.text(index) {
                // No other cell's hash begins with this byte.
                Some(text) => (u8::MAX, text).hash(self),
                None => column.cell(index).hash(self),
            }
        }
        let hash = XxHash3_128::oneshot(&self.0);
        ((hash >> 64) as u64, hash as u64)
    }
}

impl Hasher for Fingerprinter {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.0) as u64
    }
}

//! What keys point to, which their type's size leaves out.

use std::hash::{Hash, Hasher};

/// So many keys stand for all, since this is asked after every logical time.
const SAMPLE: usize = 8;

/// An estimate for all these `keys`. A key hashes what it holds, and a run of bytes that is larger than itself is elsewhere.
pub(crate) fn key_heap<'a, K: Hash + 'a>(keys: impl ExactSizeIterator<Item = &'a K>) -> usize {
    let (count, mut runs) = (keys.len(), LongRuns { inline: size_of::<K>(), bytes: 0 });
    keys.take(if std::mem::needs_drop::<K>() { SAMPLE } else { 0 }).for_each(|key| key.hash(&mut runs));
    runs.bytes * count / count.clamp(1, SAMPLE)
}

struct LongRuns {
    inline: usize,
    bytes: usize,
}

impl Hasher for LongRuns {
    fn write(&mut self, run: &[u8]) {
        self.bytes += if run.len() > self.inline { run.len() } else { 0 };
    }

    fn finish(&self) -> u64 {
        self.bytes as u64
    }
}

#[test]
fn long_keys_count_and_short_ones_do_not() {
    assert_eq!(key_heap(vec!["k".repeat(1000); 50].iter()), 50_000);
    assert_eq!(key_heap([(1_u64, 2_u64)].iter()), 0);
}

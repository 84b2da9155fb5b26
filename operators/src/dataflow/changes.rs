//! One logical time's changes, before a kernel applies them.

use std::hash::Hash;

use foldhash::HashMap;

/// How many buffers, and how many rows in each, are always worth keeping for the next logical time.
pub(crate) const SCRATCH: usize = 256;

pub(crate) type Changes<R> = Vec<(R, isize)>;

/// Sorts, sums the diffs of equal rows and drops those that come to 0. Unlike differential's, it wraps on overflow.
pub(crate) fn net<R: Ord>(changes: &mut Changes<R>) {
    changes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    changes.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = kept.1.wrapping_add(next.1);
        }
        same
    });
    changes.retain(|change| change.1 != 0);
}

/// Changes by key. A key's rows mostly come in order, and then sorting them costs next to nothing.
pub(crate) struct ByKey<K, R> {
    pending: HashMap<K, Changes<R>>,
    spare: Vec<Changes<R>>,
}

impl<K, R> Default for ByKey<K, R> {
    fn default() -> Self {
        Self { pending: HashMap::default(), spare: Vec::new() }
    }
}

impl<K: Hash + Eq, R: Ord> ByKey<K, R> {
    #[inline]
    pub(crate) fn push(&mut self, key: K, row: R, diff: isize) {
        self.pending.entry(key).or_insert_with(|| self.spare.pop().unwrap_or_default()).push((row, diff));
    }

    /// Hands over each key's [net] changes, if it has any.
    pub(crate) fn drain(&mut self, mut apply: impl FnMut(&K, &mut Changes<R>)) {
        let touched = self.pending.len();
        self.spare.truncate(SCRATCH);
        for (key, mut changes) in self.pending.drain() {
            let count = changes.len();
            net(&mut changes);
            if !changes.is_empty() {
                apply(&key, &mut changes);
            }
            changes.clear();
            changes.shrink_to(4 * count + SCRATCH);
            self.spare.push(changes);
        }
        // One large logical time must not make every later one pay, in memory or in draining the table.
        self.pending.shrink_to(4 * touched + SCRATCH);
    }
}

/// Gives back the memory of a table that has lost most of its keys.
pub(crate) fn release<K: Hash + Eq, V>(table: &mut HashMap<K, V>) {
    if table.capacity() > 8 * table.len() + SCRATCH {
        table.shrink_to(2 * table.len());
    }
}

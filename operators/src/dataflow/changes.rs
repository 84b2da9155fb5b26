//! One logical time's changes, before a kernel applies them.

/// How many buffers, and how many rows in each, are always worth keeping for the next logical time.
pub(crate) const SCRATCH: usize = 256;

pub(crate) type Changes<R> = Vec<(R, isize)>;

/// Sorts, sums the diffs of equal rows and drops those that come to 0. Unlike differential's, it wraps on overflow.
pub(crate) fn net<R: Ord>(changes: &mut Changes<R>) {
    net_by(changes, isize::wrapping_add);
}

#[inline]
pub(crate) fn net_by<R: Ord>(changes: &mut Changes<R>, add: impl Fn(isize, isize) -> isize) {
    changes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    changes.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = add(kept.1, next.1);
        }
        same
    });
    changes.retain(|change| change.1 != 0);
}

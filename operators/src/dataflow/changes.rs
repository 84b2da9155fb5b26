//! One logical time's changes, before a kernel applies them.

/// How many buffers, and how many rows in each, are always worth keeping for the next logical time.
pub(crate) const SCRATCH: usize = 256;

/// How far back a change is moved at once. One that belongs further back is a stray.
const NEAR: usize = 8;

pub(crate) type Changes<R> = Vec<(R, isize)>;

/// Sorts, sums the diffs of equal rows and drops those that come to 0. Unlike differential's, it wraps on overflow.
pub(crate) fn net<R: Ord>(changes: &mut Changes<R>) {
    net_by(changes, isize::wrapping_add);
}

#[inline]
pub(crate) fn net_by<R: Ord>(changes: &mut Changes<R>, add: impl Fn(isize, isize) -> isize) {
    if !changes.is_sorted_by(|a, b| a.0 < b.0 && a.1 != 0) || changes.last().is_some_and(|last| last.1 == 0) {
        sort_and_sum(changes, add);
    }
}

fn sort_and_sum<R: Ord>(changes: &mut Changes<R>, add: impl Fn(isize, isize) -> isize) {
    sort(changes);
    changes.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 = add(kept.1, next.1);
        }
        same
    });
    changes.retain(|change| change.1 != 0);
}

/// Linear for a stream that is in order but for a few late rows, on which the standard sorts take their full time.
fn sort<R: Ord>(changes: &mut [(R, isize)]) {
    let by_row = |a: &(R, isize), b: &(R, isize)| a.0.cmp(&b.0);
    // The first `sorted` are in order, and the strays follow them.
    let mut sorted = 0;
    for next in 0..changes.len() {
        let above = changes[..sorted].iter().rev().take(NEAR).take_while(|other| other.0 > changes[next].0).count();
        if above < NEAR {
            changes.swap(sorted, next);
            (sorted - above..sorted).rev().for_each(|at| changes.swap(at, at + 1));
            sorted += 1;
        } else if (next - sorted).pow(2) > 4 * next {
            return changes.sort_unstable_by(by_row);
        }
    }
    let mut strays = changes.len() - sorted;
    changes[sorted..].sort_unstable_by(by_row);
    // Each round moves all the strays, which is why there may only be about the square root of the changes.
    while strays > 0 {
        let place = changes[..sorted].partition_point(|other| other.0 <= changes[sorted + strays - 1].0);
        changes[place..sorted + strays].rotate_right(strays);
        (sorted, strays) = (place, strays - 1);
    }
}

/// Empties a buffer that every key uses in turn. One large logical time must not make every later one pay.
pub(crate) fn release<R>(scratch: &mut Vec<R>) {
    scratch.clear();
    scratch.shrink_to(64 * SCRATCH);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};

    #[test]
    fn netting_agrees_with_a_sorted_map_however_disordered_the_changes_are() {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
        for (count, late_share) in (0..200).chain([3000]).flat_map(|count| [0.0, 0.02, 0.1, 1.0].map(|s| (count, s))) {
            let mut change = |now: i32| {
                let reach = if random.random_bool(late_share) { count } else { count % 5 };
                (now - random.random_range(0..=reach), random.random_range(-1..3_i8).into())
            };
            let (mut changes, mut model) = ((0..count).map(&mut change).collect::<Vec<_>>(), BTreeMap::new());
            changes.iter().for_each(|&(row, diff)| *model.entry(row).or_insert(0) += diff);
            super::net(&mut changes);
            assert_eq!(changes, Vec::from_iter(model.into_iter().filter(|change| change.1 != 0)));
        }
    }
}

//! One key's rows.

use std::collections::BTreeMap;
use std::iter::Peekable;

use super::chunks::Chunks;
use super::stretch::{Entry, Reach, relink};

pub(super) struct Rows<R> {
    live: Chunks<R>,
    /// The rows whose net count is negative. Kept apart, they are never in the way of a search for neighbours.
    owed: BTreeMap<R, isize>,
}

impl<R: Ord + Clone> Rows<R> {
    pub(super) fn new() -> Self {
        Self { live: Chunks::new(), owed: BTreeMap::new() }
    }

    /// The number of distinct rows held.
    pub(super) fn len(&self) -> usize {
        self.live.len() + self.owed.len()
    }

    /// Applies `changes`, which are sorted and distinct, and emits the pairs that change. `stretch` is empty scratch.
    pub(super) fn apply(
        &mut self,
        changes: impl Iterator<Item = (R, isize)>,
        reach: Reach,
        stretch: &mut Vec<Entry<R>>,
        mut emit: impl FnMut(&R, Option<&R>, isize),
    ) {
        let mut changes = changes.peekable();
        while changes.peek().is_some() {
            self.gather(&mut changes, reach.places(), stretch);
            relink(stretch, reach, &mut emit);
            for entry in stretch.drain(..).filter(|entry| entry.old != entry.new) {
                self.live.set(entry.row, entry.new);
            }
        }
    }

    /// Fills `stretch` with the next changes and the rows around them, up to a gap of `places` unchanged copies. No
    /// pair spans such a gap, so one stretch never undoes what another has emitted.
    fn gather(
        &mut self,
        changes: &mut Peekable<impl Iterator<Item = (R, isize)>>,
        places: usize,
        stretch: &mut Vec<Entry<R>>,
    ) {
        let Some((first, _)) = changes.peek() else { return };
        let (mut before, after) = self.live.around(first);
        let unchanged = |(row, copies): &(R, usize)| Entry { row: row.clone(), old: *copies, new: *copies };
        let mut wanted = places;
        while wanted > 0
            && let Some(entry) = before.next()
        {
            wanted = wanted.saturating_sub(entry.1);
            stretch.push(unchanged(entry));
        }
        stretch.reverse();

        for entry in after {
            while let Some((row, diff)) = changes.next_if(|change| change.0 < entry.0) {
                stretch.push(changed(&mut self.owed, row, 0, diff));
                wanted = places;
            }
            if let Some((row, diff)) = changes.next_if(|change| change.0 == entry.0) {
                stretch.push(changed(&mut self.owed, row, entry.1, diff));
                wanted = places;
            } else {
                stretch.push(unchanged(entry));
                wanted = wanted.saturating_sub(entry.1);
            }
            if wanted == 0 {
                return;
            }
        }
        stretch.extend(changes.map(|(row, diff)| changed(&mut self.owed, row, 0, diff)));
    }

    /// Frees the `settled` rows, which are the first ones, except for the last `keep` copies. Returns the first row
    /// that is not settled.
    pub(super) fn evict(&mut self, settled: impl Fn(&R) -> bool, keep: usize) -> Option<&R> {
        while let Some(first) = self.owed.first_entry().filter(|first| settled(first.key())) {
            first.remove();
        }
        let copies = || self.live.iter().take_while(|entry| settled(&entry.0)).map(|entry| entry.1 as u128);
        let surplus = copies().sum::<u128>().saturating_sub(keep as u128);
        let spare = copies().scan(surplus, |surplus, copies| surplus.checked_sub(copies).map(|left| *surplus = left));
        self.live.remove_first(spare.count());
        let live = self.live.iter().map(|entry| &entry.0).find(|row| !settled(row));
        live.into_iter().chain(self.owed.keys().next()).min()
    }
}

/// The entry of a row that had `old` copies, with any debt paid or recorded.
#[inline]
fn changed<R: Ord + Clone>(owed: &mut BTreeMap<R, isize>, row: R, old: usize, diff: isize) -> Entry<R> {
    let debt = if owed.is_empty() { None } else { owed.remove(&row) };
    let count = debt.unwrap_or(old as isize).wrapping_add(diff);
    if count < 0 {
        owed.insert(row.clone(), count);
    }
    Entry { row, old, new: count.max(0) as usize }
}

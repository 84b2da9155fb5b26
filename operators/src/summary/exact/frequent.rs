//! Items in order of their counts.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::tally::{Index, Tally, tally_verbs};
use crate::Item;

/// A count for each item, and the items in order of falling count.
///
/// An item whose count is negative is held, so that a later insert cancels it, and is invisible until then. An update
/// costs O(log n) for n distinct items, and reading the first k costs O(k).
///
/// ```
/// use recant_operators::exact::FrequentItems;
///
/// let mut items = FrequentItems::default();
/// items.update(&'c', 9);
/// items.update(&'b', 4);
/// items.update(&'c', -5);
/// assert_eq!(items.top(3), [('b', 4), ('c', 4)]);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrequentItems<T: Hash + Ord>(Tally<T, Ranking<T>>);
tally_verbs!(FrequentItems);

impl<T: Item> FrequentItems<T> {
    /// At most `k` items with their counts, by falling count and then by rising item.
    pub fn top(&self, k: usize) -> Vec<(T, i64)> {
        self.0.read(|ranking| ranking.0.iter().take(k).map(|(count, item)| (item.clone(), count.0)).collect())
    }

    /// The number of items whose count is positive.
    pub(crate) fn distinct(&self) -> usize {
        self.0.read(|ranking| ranking.0.len())
    }

    /// About how many bytes are held beyond `size_of::<Self>()`.
    pub fn heap_bytes(&self) -> usize {
        // The ranking's nodes are two thirds full on average.
        self.0.heap_bytes() + self.0.hashed_items() * size_of::<(i64, T)>() * 3 / 2
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Ranking<T: Ord>(BTreeSet<(Reverse<i64>, T)>);

impl<T: Ord> Default for Ranking<T> {
    fn default() -> Self {
        Self(BTreeSet::new())
    }
}

impl<T: Ord + Clone> Index<T> for Ranking<T> {
    fn recount(&mut self, item: &T, old: i64, new: i64) {
        let entry = (Reverse(old), item.clone());
        if old > 0 {
            self.0.remove(&entry);
        }
        if new > 0 {
            self.0.insert((Reverse(new), entry.1));
        }
    }
}

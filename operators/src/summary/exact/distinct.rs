//! The exact number of distinct items.

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::tally::{Index, Tally, tally_verbs};
use crate::Item;

/// A hashed count for each item, and how many of the counts are positive.
///
/// An item whose count is negative is held, so that a later insert cancels it, and is invisible until then. Updates and
/// reads cost O(1).
///
/// ```
/// use recant_operators::exact::DistinctItems;
///
/// let mut items = DistinctItems::default();
/// items.update(&'a', 2);
/// items.update(&'b', 1);
/// items.update(&'a', -1);
/// assert_eq!(items.distinct(), 2);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DistinctItems<T: Hash + Eq>(Tally<T, Present>);
tally_verbs!(DistinctItems);

impl<T: Item> DistinctItems<T> {
    /// The number of items whose count is positive.
    pub fn distinct(&self) -> i64 {
        self.0.read(|present| present.0)
    }

    /// About how many bytes are held beyond `size_of::<Self>()`.
    pub fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Present(i64);

impl<T> Index<T> for Present {
    #[inline]
    fn recount(&mut self, _: &T, old: i64, new: i64) {
        self.0 += i64::from(old == 0) - i64::from(new == 0);
    }
}

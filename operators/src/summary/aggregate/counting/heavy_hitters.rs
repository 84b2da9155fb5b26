//! About which items occur most.

use super::sketch_state;
use crate::aggregate::{Context, Summary};
use crate::base::error::{Result, require};
use crate::sketch::{Sketch, SpaceSaving};
use crate::{Categorical, Item};

/// The first k entries of a [`SpaceSaving`] sketch as (item, count, error), by falling count and then by rising item.
///
/// Nulls are left out. Counts are exact until there are more distinct items than the capacity; after that, no error is
/// above total / capacity. An item costs O(log capacity), and a changed result O(capacity + k log k).
///
/// ```
/// use recant_operators::aggregate::{Aggregate, HeavyHitters, Rebuilt};
///
/// let busiest = Rebuilt(HeavyHitters::new(2, 100)?).of(|page: &char| *page);
/// let mut state = busiest.make();
/// for (page, diff) in [('a', 9), ('b', 4), ('c', 4), ('a', -8)] {
///     busiest.update(&mut state, &page, diff);
/// }
/// assert_eq!(busiest.read(&state, &Default::default()), [('b', 4, 0), ('c', 4, 0)]);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HeavyHitters<I> {
    k: usize,
    empty: SpaceSaving<I>,
}

impl<I: Item> HeavyHitters<I> {
    /// Reports `k` items, at least 1, of the `capacity` that the sketch holds.
    pub fn new(k: usize, capacity: usize) -> Result<Self> {
        let empty = SpaceSaving::new(capacity)?;
        require((1..=capacity).contains(&k), "the number of heavy hitters", k, "from 1 to the capacity")?;
        Ok(Self { k, empty })
    }
}

impl<I: Item, V: Categorical<Item = I>> Summary<V> for HeavyHitters<I> {
    type Item = I;
    type Output = Vec<(I, u64, u64)>;
    sketch_state!(SpaceSaving<I>);

    #[inline]
    fn item(&self, value: &V) -> Option<I> {
        value.item().cloned()
    }

    #[inline]
    fn insert(&self, state: &mut SpaceSaving<I>, item: &I, count: u64) {
        state.update(item, count);
    }

    fn read(&self, state: &SpaceSaving<I>, _: &Context) -> Self::Output {
        state.top(self.k)
    }
}

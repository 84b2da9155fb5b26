//! About how many distinct items there are.

use super::sketch_state;
use crate::aggregate::{Aggregate, Context, Summary};
use crate::sketch::{CountingHyperLogLog, HyperLogLog, Sketch, item_hash};
use crate::{Categorical, Result};

/// The number of distinct items, estimated by a [`CountingHyperLogLog`] and rounded. Nulls are left out.
///
/// An item counts until its last copy is retracted. The standard error is 0.57% unless set. A change and a changed
/// result each cost O(1), and the state grows with the distinct items until it levels off below 1 MB.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, Distinct};
///
/// let visitors = Distinct::default().of(|user: &u64| *user);
/// let mut state = visitors.make();
/// for (user, diff) in [(7, 2), (8, 1), (9, 1), (7, -1), (8, -1)] {
///     visitors.update(&mut state, &user, diff);
/// }
/// assert_eq!(visitors.read(&state, &Default::default()), 2);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Distinct {
    empty: CountingHyperLogLog,
}

impl Distinct {
    /// Sets the number of registers, as [`CountingHyperLogLog::new`] does.
    pub fn precision(self, precision: u8) -> Result<Self> {
        Ok(Self { empty: CountingHyperLogLog::new(precision)? })
    }
}

impl<V: Categorical> Aggregate<V> for Distinct {
    type Output = i64;
    sketch_state!(CountingHyperLogLog);

    #[inline]
    fn update(&self, state: &mut CountingHyperLogLog, value: &V, diff: isize) {
        if let Some(item) = value.item() {
            state.update(item, diff);
        }
    }

    fn is_zero(&self, state: &CountingHyperLogLog) -> bool {
        state.is_zero()
    }

    fn read(&self, state: &CountingHyperLogLog, _: &Context) -> i64 {
        state.estimate().round() as i64
    }
}

/// What [`Distinct`] gives, from a [`HyperLogLog`]: at most 32 KiB at the default precision, but items only go in.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, AppendOnly, PlainDistinct};
///
/// let visitors = AppendOnly(PlainDistinct::default()).of(|user: &u64| *user);
/// let mut state = visitors.make();
/// [7, 8, 7].iter().for_each(|user| visitors.update(&mut state, user, 1));
/// assert_eq!(visitors.read(&state, &Default::default()), 2);
/// ```
#[derive(Clone, Debug, Default)]
pub struct PlainDistinct {
    empty: HyperLogLog,
}

impl PlainDistinct {
    /// Sets the number of registers, as [`HyperLogLog::new`] does.
    pub fn precision(self, precision: u8) -> Result<Self> {
        Ok(Self { empty: HyperLogLog::new(precision)? })
    }
}

impl<V: Categorical> Summary<V> for PlainDistinct {
    /// The item's hash, which saves copying the item.
    type Item = (u64, u64);
    type Output = i64;
    const ORDER_MATTERS: bool = false;
    sketch_state!(HyperLogLog);

    #[inline]
    fn item(&self, value: &V) -> Option<(u64, u64)> {
        value.item().map(item_hash)
    }

    #[inline]
    fn insert(&self, state: &mut HyperLogLog, hash: &(u64, u64), _: u64) {
        state.update_hashed(*hash);
    }

    fn read(&self, state: &HyperLogLog, _: &Context) -> i64 {
        state.estimate().round() as i64
    }
}

//! Shannon entropy from an exact running sum.

use std::f64::consts::LOG2_E;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::ValueCounts;
use super::rounding::Truncated;
use super::tally::{Index, Tally, tally_verbs};
use crate::{Item, Number};

/// A count for each item, and the Shannon entropy of those counts.
///
/// The result depends on the counts alone and is within a few units of the last place, also when one item dominates.
/// An item whose count is negative is held, so that a later insert cancels it, and is invisible until then. Updates and
/// reads cost O(log m) for m different counts.
///
/// ```
/// use recant_operators::exact::ItemEntropy;
///
/// let mut items = ItemEntropy::default();
/// items.update(&'a', 7);
/// items.update(&'b', 3);
/// items.update(&'a', -4);
/// assert_eq!(items.entropy(), Some(1.into()));
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ItemEntropy<T: Hash + Eq>(Tally<T, LogSum>);
tally_verbs!(ItemEntropy);

impl<T: Item> ItemEntropy<T> {
    /// The entropy in bits, or `None` of no items. It is exactly k for 2<sup>k</sup> equally frequent items.
    pub fn entropy(&self) -> Option<Number> {
        self.0.read(LogSum::entropy)
    }

    /// About how many bytes are held beyond `size_of::<Self>()`.
    pub fn heap_bytes(&self) -> usize {
        self.0.heap_bytes()
    }
}

/// The most that keeps a count times its logarithm within an `i128`.
const FRACTION_BITS: i32 = 58;

/// What entropy needs to know of some items' counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LogSum {
    items: i64,
    total: i64,
    /// The sum of c log2 c over the counts, in fixed point.
    sum: i128,
    /// The counts above 1, for the greatest of them.
    repeats: ValueCounts<i64>,
}

impl<T> Index<T> for LogSum {
    fn recount(&mut self, _: &T, old: i64, new: i64) {
        self.update(old, new);
    }
}

impl LogSum {
    /// An item's count went from `old` to `new`. Neither is negative.
    #[inline]
    pub(crate) fn update(&mut self, old: i64, new: i64) {
        self.items += i64::from(old == 0) - i64::from(new == 0);
        self.total = self.total.wrapping_add(new - old);
        for (count, diff) in [(old, -1), (new, 1)] {
            if count > 1 {
                self.sum = self.sum.wrapping_add(diff as i128 * i128::from(count) * log2(count));
                self.repeats.update(count, diff);
            }
        }
    }

    pub(crate) fn items(&self) -> i64 {
        self.items
    }

    pub(crate) fn total(&self) -> i64 {
        self.total
    }

    /// The mean of log2 n - log2 c over the rows. The difference is at least 1, and so loses no digits, except for an
    /// item that has more than half of the rows. That one's share is computed apart.
    pub(crate) fn entropy(&self) -> Option<Number> {
        let total = Some(self.total).filter(|&total| total > 0)?;
        let greatest = self.repeats.nth(self.repeats.count() - 1);
        let majority = greatest.copied().filter(|&count| count > total / 2).unwrap_or(0);
        let others = total - majority;
        let others_sum = self.sum.wrapping_sub(i128::from(majority) * log2(majority.max(1)));
        let others_bits = (i128::from(others) * log2(total)).wrapping_sub(others_sum);
        let mut entropy = Truncated::narrow_ratio(others_bits, -FRACTION_BITS, total).round();
        if majority > 0 {
            entropy += majority as f64 / total as f64 * libm::log1p(others as f64 / majority as f64) * LOG2_E;
        }
        Some(entropy.into())
    }

    /// The entropy over the most that so many items can have: exactly 1 if their counts are equal, and 0 for one item.
    pub(crate) fn normalized_entropy(&self) -> Option<Number> {
        let (entropy, greatest) = (self.entropy()?, self.repeats.nth(self.repeats.count() - 1).unwrap_or(&1));
        Some(match self.items {
            1 => Number::ZERO,
            items if greatest.checked_mul(items) == Some(self.total) => 1.into(),
            items => (entropy.to_f64() / libm::log2(items as f64)).min(1.0).into(),
        })
    }

    /// The entropy that is left when each item's group is known. It is exactly 0 if no group has two items.
    pub(crate) fn entropy_given(&self, groups: &Self) -> Number {
        let bits = groups.sum.wrapping_sub(self.sum).max(0);
        Truncated::narrow_ratio(bits, -FRACTION_BITS, self.total.max(1)).round().into()
    }
}

/// The logarithm of a positive count, in fixed point. Only its fraction is a float, so the error does not grow with the
/// count, and doubling the count adds exactly 1.
fn log2(count: i64) -> i128 {
    let whole = count.ilog2();
    let fraction = libm::log2(count as f64 / (1_u64 << whole) as f64);
    (i128::from(whole) << FRACTION_BITS) + i128::from((fraction * (1_u64 << FRACTION_BITS) as f64) as i64)
}

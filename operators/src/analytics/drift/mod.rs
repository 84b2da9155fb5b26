//! How far two distributions are apart: those of two collections, or of one window and the next.

mod distance;
mod figures;
mod succession;
mod tally;
mod windows;

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};

pub use distance::{jensen_shannon, wasserstein};
pub use figures::{Drift, Fleeting, Sample};
pub use windows::{DriftSince, WindowDriftRows};

use crate::sealed::Sealed;
use crate::{FinalGroups, GroupRows, LogicalTime, Value, Watermark};
use tally::{Compared, Counted};

/// Compares two collections of rows of the form (key, value), where the values convert into a [`Value`].
pub trait DriftRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// One row (key, drift) from these rows to the `new` ones, for each key that has more inserts than retractions.
    ///
    /// A key that only one side has keeps its row, without distances. A change that alters a figure retracts the old
    /// row and inserts the new. A diff of 2 is two values; [`Value::NULL`] is counted apart; a value whose net count is
    /// negative is held and ignored. A count is kept for each key, side and distinct value. A change costs O(log n),
    /// but it alters every value's share, so each key that a logical time touches costs O(d), for d distinct values.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::drift::DriftRows;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let rows = |prices: Vec<i32>| scope.new_collection_from(prices).1.map(|price| ('a', price));
    ///     let new = rows(vec![20, 30, 999]).concat(rows(vec![999]).negate());
    ///     let figures = rows(vec![10, 20]).drift(new).map(|(_, drift)| (drift.jsd, drift.wasserstein));
    ///     figures.assert_eq(scope.new_collection_from([(Some(0.5.into()), Some(10.into()))]).1);
    /// });
    /// ```
    fn drift(self, new: Self) -> VecCollection<'s, T, (K, Drift)>;

    /// As [`drift`](Self::drift), but each key is compared only once, when `watermark` reaches the end of the input.
    /// Until then a change costs O(log n), and after that it is late.
    fn drift_final(self, new: Self, watermark: &Watermark<'s, T>) -> FinalGroups<'s, T, K, V, Drift>;
}

impl<'s, T, K, V> DriftRows<'s, T, K, V> for VecCollection<'s, T, (K, V)>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    V: Clone + Into<Value> + 'static,
{
    fn drift(self, new: Self) -> VecCollection<'s, T, (K, Drift)> {
        both([self, new]).group(Compared(Counted { is_live: true })).results
    }

    fn drift_final(self, new: Self, watermark: &Watermark<'s, T>) -> FinalGroups<'s, T, K, V, Drift> {
        let groups = both([self, new]).group_final(Compared(Counted { is_live: false }), watermark);
        let rejected = groups.rejected.map(|((key, (_, value)), why)| ((key, value), why));
        FinalGroups { closed: groups.closed, rejected }
    }
}

/// Each value with whether it is new.
fn both<'s, T: LogicalTime, K: Clone + 'static, V: Clone + 'static>(
    [old, new]: [VecCollection<'s, T, (K, V)>; 2],
) -> VecCollection<'s, T, (K, (bool, V))> {
    old.map(|(key, value)| (key, (false, value))).concat(new.map(|(key, value)| (key, (true, value))))
}

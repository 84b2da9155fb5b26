//! Equi-joins, on differential's shared arrangements.

mod index;
mod live;
mod plan;

use std::hash::Hash;

use differential_dataflow::lattice::Lattice;
use differential_dataflow::{ExchangeData, VecCollection};

pub use index::Indexed;

use crate::LogicalTime;
use crate::sealed::Sealed;

/// Which rows [`JoinRows::join_as`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JoinKind {
    /// Each pair of rows with the same key.
    Inner,
    /// The pairs, and the left rows that have no match.
    Left,
    /// The pairs, and the right rows that have no match.
    Right,
    /// The pairs, and the rows of either side that have no match.
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
}

type Joined<'s, T, K, V, W> = VecCollection<'s, T, (K, (V, W))>;

/// Joins rows of the form (key, value) by key. Either side is a collection or an [`Indexed`] one.
///
/// Keys and values are sorted and hashed, so a float in either must be a [`Number`](crate::Number).
///
/// Multiplicities are SQL's: a pair has the product of its rows' counts, and a row on its own keeps its count. A
/// retraction takes back the row's pairs, and brings back the padded rows that it was the last match for. The changes
/// of a logical time are consolidated. A row whose net count is negative is held, and ignored until inserts cancel it.
/// Keys match by `Eq`, so `None` matches `None`: for SQL's nulls, give each side a null key of its own.
///
/// Both sides are kept, as [`Indexed`] says. A change costs O(log n) plus the outputs that it changes.
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::prelude::*;
///
/// recant_operators::timely::example(|scope| {
///     let rows = |rows: Vec<(u8, char)>| scope.new_collection_from(rows).1;
///     let orders = rows(vec![(1, 'p'), (2, 'q')]).indexed();
///     let payments = rows(vec![(1, 'x'), (2, 'y')]).concat(rows(vec![(2, 'y')]).negate()).indexed();
///     let expected = scope.new_collection_from([(1, ('p', Some('x'))), (2, ('q', None))]).1;
///     orders.clone().left_join(payments.clone()).assert_eq(expected);
///     orders.anti_join(payments).assert_eq(rows(vec![(2, 'q')]));
/// });
/// ```
///
/// # Counts past 2^63
///
/// Products are exact, and a change that does not fit in a diff is emitted as `isize::MAX` or its negation. So the
/// output is exact until a row's diffs add up to `isize::MAX` or more, which they do at the first logical time at which
/// its true count does. To detect that, add them up with checked or wider arithmetic.
pub trait JoinRows<'s, T, K, V>: Sealed + Sized
where
    T: LogicalTime + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
    /// Indexes the rows by key, once for any number of joins.
    fn indexed(self) -> Indexed<'s, T, K, V>;

    /// A join whose kind is chosen at run time. A side that has no row is `None`, as the right always is in a semi-join
    /// or an anti-join.
    fn join_as<W: ExchangeData + Hash>(
        self,
        kind: JoinKind,
        other: impl JoinRows<'s, T, K, W>,
    ) -> Joined<'s, T, K, Option<V>, Option<W>> {
        plan::join(kind, &self.indexed(), &other.indexed())
    }

    /// Each pair of rows with the same key.
    fn inner_join<W: ExchangeData + Hash>(self, other: impl JoinRows<'s, T, K, W>) -> Joined<'s, T, K, V, W> {
        self.join_as(JoinKind::Inner, other).flat_map(|(key, (left, right))| Some((key, (left?, right?))))
    }

    /// The pairs, and each left row that has no match, with `None`.
    fn left_join<W: ExchangeData + Hash>(self, other: impl JoinRows<'s, T, K, W>) -> Joined<'s, T, K, V, Option<W>> {
        self.join_as(JoinKind::Left, other).flat_map(|(key, (left, right))| Some((key, (left?, right))))
    }

    /// The pairs, and each right row that has no match, with `None`.
    fn right_join<W: ExchangeData + Hash>(self, other: impl JoinRows<'s, T, K, W>) -> Joined<'s, T, K, Option<V>, W> {
        self.join_as(JoinKind::Right, other).flat_map(|(key, (left, right))| Some((key, (left, right?))))
    }

    /// The pairs, and each row of either side that has no match, with `None`.
    fn full_join<W: ExchangeData + Hash>(
        self,
        other: impl JoinRows<'s, T, K, W>,
    ) -> Joined<'s, T, K, Option<V>, Option<W>> {
        self.join_as(JoinKind::Full, other)
    }

    /// The left rows that have a match, however many. Differential's `semijoin` multiplies the counts instead.
    fn semi_join<W: ExchangeData + Hash>(self, other: impl JoinRows<'s, T, K, W>) -> VecCollection<'s, T, (K, V)> {
        self.join_as(JoinKind::Semi, other).flat_map(|(key, (left, _))| Some((key, left?)))
    }

    /// The left rows that have no match.
    fn anti_join<W: ExchangeData + Hash>(self, other: impl JoinRows<'s, T, K, W>) -> VecCollection<'s, T, (K, V)> {
        self.join_as(JoinKind::Anti, other).flat_map(|(key, (left, _))| Some((key, left?)))
    }
}

impl<'s, T, K, V> JoinRows<'s, T, K, V> for VecCollection<'s, T, (K, V)>
where
    T: LogicalTime + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
    fn indexed(self) -> Indexed<'s, T, K, V> {
        Indexed::new(self)
    }
}

impl<T: LogicalTime + Lattice, K: ExchangeData, V: ExchangeData> Sealed for Indexed<'_, T, K, V> {}

impl<'s, T, K, V> JoinRows<'s, T, K, V> for Indexed<'s, T, K, V>
where
    T: LogicalTime + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
    fn indexed(self) -> Self {
        self
    }
}

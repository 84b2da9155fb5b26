//! Joins by key: of collections in a kernel that holds each side once, and of arrangements through differential.

mod band;
mod chain;
mod index;
mod kernel;
mod kind;
mod plan;
mod probe;
mod side;

use std::hash::Hash;

use differential_dataflow::lattice::Lattice;
use differential_dataflow::{ExchangeData, VecCollection};
use timely::progress::Timestamp;

pub(crate) use band::{Interval, Table};
pub use index::{Indexed, JoinSide};
pub use kind::JoinKind;

use super::sides::both;
use crate::core::sequence::live;
use crate::dataflow::shell::{Shell, by_key};
use crate::{LogicalTime, Watermark};
use band::{Band, Whole};
use kernel::{Join, Late};

type Joined<'s, T, K, R> = VecCollection<'s, T, (K, R)>;

/// The kinds of join as methods that take `$receiver`, which `$join` builds from `$left`.
macro_rules! join_methods {
    ($join:ident, [$($receiver:tt)*], $left:expr) => {
        join_methods! { $join, [$($receiver)*], $left;
            /// Each pair of rows with the same key.
            inner_join, Inner, (V, W), |left, right| (left?.clone(), right?.clone());
            /// The pairs, and each left row that has no match, with `None`.
            left_join, Left, (V, Option<W>), |left, right| (left?.clone(), right.cloned());
            /// The pairs, and each right row that has no match, with `None`.
            right_join, Right, (Option<V>, W), |left, right| (left.cloned(), right?.clone());
            /// The pairs, and each row of either side that has no match, with `None`.
            full_join, Full, (Option<V>, Option<W>), |left, right| (left.cloned(), right.cloned());
            /// The left rows that have a match, however many. Differential's `semijoin` multiplies the counts instead.
            semi_join, Semi, V, |left, _| left?.clone();
            /// The left rows that have no match.
            anti_join, Anti, V, |left, _| left?.clone();
        }

        /// A join whose kind is chosen at run time. A side that has no row is `None`, as the right always is in a
        /// semi-join or an anti-join.
        fn join_as<W: ExchangeData + Hash>(
            $($receiver)*,
            kind: JoinKind,
            other: impl JoinSide<'s, T, K, W>,
        ) -> Joined<'s, T, K, (Option<V>, Option<W>)> {
            $join(kind, $left, other, |left, right| Some((left.cloned(), right.cloned())))
        }
    };
    ($join:ident, $receiver:tt, $left:expr; $(#[$doc:meta] $name:ident, $kind:ident, $row:ty, |$v:pat_param, $w:pat_param| $shape:expr;)*) => {
        $(join_methods! { $join, $receiver, $left, #[$doc] $name, $kind, $row, |$v, $w| Some($shape) })*
    };
    ($join:ident, [$($receiver:tt)*], $left:expr, #[$doc:meta] $name:ident, $kind:ident, $row:ty, $shape:expr) => {
        #[$doc]
        fn $name<W: ExchangeData + Hash>($($receiver)*, other: impl JoinSide<'s, T, K, W>) -> Joined<'s, T, K, $row> {
            $join(JoinKind::$kind, $left, other, $shape)
        }
    };
}

/// Joins rows of the form (key, value) by key. Either side is a collection or an arranged one: see [`JoinSide`].
///
/// Keys and values are sorted and hashed, so a float in either must be a [`Number`](crate::Number).
///
/// Multiplicities are SQL's: a pair has the product of its rows' counts, and a row on its own keeps its count. A
/// retraction takes back the row's pairs, and brings back the padded rows that it was the last match for. The changes
/// of a logical time are consolidated. A row whose net count is negative is held, and ignored until inserts cancel it.
/// Keys match by `Eq`, so `None` matches `None`: for SQL's nulls, give each side a null key of its own.
///
/// Each distinct row of both sides is kept once; [`Timed`](crate::Timed) has joins that free theirs. A change costs
/// O(log n) plus the outputs that it changes.
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::prelude::*;
///
/// recant_operators::timely::example(|scope| {
///     let rows = |rows: Vec<(u8, char)>| scope.new_collection_from(rows).1;
///     let orders = rows(vec![(1, 'p'), (2, 'q')]);
///     let payments = rows(vec![(1, 'x'), (2, 'y')]).concat(rows(vec![(2, 'y')]).negate());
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
pub trait JoinRows<'s, T, K, V>: JoinSide<'s, T, K, V>
where
    T: LogicalTime + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
    /// Arranges the rows by key, once for any number of joins.
    fn indexed(self) -> Indexed<'s, T, K, V> {
        JoinSide::index_of(self, live)
    }

    join_methods!(join_in_order, [self], self);
}

impl<'s, T, K, V, S: JoinSide<'s, T, K, V>> JoinRows<'s, T, K, V> for S
where
    T: LogicalTime + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
}

/// [`JoinRows`] where logical time is only a lattice, as inside `iterate`. The compiler picks it where that does not apply.
///
/// Both sides are arranged, as by [`indexed`](Self::indexed), which keeps each distinct row three times.
pub trait LatticeJoinRows<'s, T, K, V>: JoinSide<'s, T, K, V>
where
    T: Timestamp + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
    /// Arranges the rows by key, once for any number of joins.
    fn indexed(&self) -> Indexed<'s, T, K, V> {
        JoinSide::index_of(self.clone(), |rows| rows.threshold(|_, count| *count.max(&0)))
    }

    join_methods!(join_in_lattice, [&self], self);
}

impl<'s, T, K, V, S: JoinSide<'s, T, K, V>> LatticeJoinRows<'s, T, K, V> for S
where
    T: Timestamp + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
{
}

fn join_in_order<'s, T, K, V, W, O: Clone + 'static, L: JoinSide<'s, T, K, V>, R: JoinSide<'s, T, K, W>>(
    kind: JoinKind,
    left: L,
    right: R,
    shape: impl Fn(Option<&V>, Option<&W>) -> Option<O> + 'static,
) -> Joined<'s, T, K, O>
where
    T: LogicalTime + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
    W: ExchangeData + Hash,
{
    // A constant, so that differential's operators, which are slow to compile, are left out where they can be.
    if const { L::IS_ARRANGED || R::IS_ARRANGED } {
        join_in_lattice(kind, &JoinRows::indexed(left), JoinRows::indexed(right), shape)
    } else {
        join_within(kind, Whole, (L::rows_of(left), R::rows_of(right)), None, shape).0
    }
}

fn join_in_lattice<'s, T, K, V, W, O: Clone + 'static>(
    kind: JoinKind,
    left: &impl JoinSide<'s, T, K, V>,
    right: impl JoinSide<'s, T, K, W>,
    shape: impl Fn(Option<&V>, Option<&W>) -> Option<O> + 'static,
) -> Joined<'s, T, K, O>
where
    T: Timestamp + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
    W: ExchangeData + Hash,
{
    let joined = plan::join(kind, LatticeJoinRows::indexed(left), LatticeJoinRows::indexed(&right));
    joined.flat_map(move |(key, (left, right))| Some((key, shape(left.as_ref(), right.as_ref())?)))
}

type Within<'s, T, K, V, W, O> = (Joined<'s, T, K, O>, VecCollection<'s, T, Late<K, V, W>>);

/// Joins the rows that `band` matches. Also returns the late changes.
pub(crate) fn join_within<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData, W: ExchangeData, O: 'static>(
    kind: JoinKind,
    band: impl Band<V, W>,
    (left, right): (Joined<'s, T, K, V>, Joined<'s, T, K, W>),
    watermark: Option<&Watermark<'s, T>>,
    shape: impl Fn(Option<&V>, Option<&W>) -> Option<O> + 'static,
) -> Within<'s, T, K, V, W, O> {
    let shell = Shell::new("Join", both(left, right)).watermark(watermark).parameters((kind, &band));
    let shape = move |key: &K, left: Option<&V>, right: Option<&W>| Some((key.clone(), shape(left, right)?));
    shell.routed(by_key, Join::new(kind, band, shape))
}

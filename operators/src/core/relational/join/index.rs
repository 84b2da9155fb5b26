//! One side of a join, as a collection or as differential's arrangement.

use std::cell::OnceCell;
use std::hash::Hash;
use std::num::Wrapping;
use std::rc::Rc;

use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::trace::implementations::ValSpine;
use differential_dataflow::{AsCollection, ExchangeData, VecCollection, lattice::Lattice};
use timely::dataflow::operators::vec::Map;
use timely::progress::Timestamp;

use crate::sealed::Sealed;

/// Holds the product of any two counts. A partial sum may wrap, but a logical time's total fits, and so is exact.
pub(super) type Wide = Wrapping<i128>;

pub(super) type Arrangement<'s, T, K, V> = Arranged<'s, TraceAgent<ValSpine<K, V, T, isize>>>;
type Rows<'s, T, K, V> = VecCollection<'s, T, (K, V)>;

pub(super) fn widened<T: Timestamp, D: 'static>(rows: VecCollection<'_, T, D>) -> VecCollection<'_, T, D, Wide> {
    rows.inner.map(|(row, time, diff)| (row, time, Wrapping(diff as i128))).as_collection()
}

/// A collection's live rows in one of differential's arrangements, from [`indexed`](super::JoinRows::indexed). Its clones
/// share that, and so do all the joins that they are in.
///
/// To keep negative counts out, each distinct row is also kept with its net count. So it saves memory only across
/// several joins; a join of two plain collections is faster.
#[derive(Clone)]
pub struct Indexed<'s, T: Timestamp + Lattice, K: ExchangeData, V: ExchangeData> {
    rows: Arrangement<'s, T, K, V>,
    /// Each key that has a row, once. It is arranged when a join first asks which keys are present.
    keys: Rc<OnceCell<Arrangement<'s, T, K, ()>>>,
}

impl<'s, T: Timestamp + Lattice, K: ExchangeData + Hash, V: ExchangeData> Indexed<'s, T, K, V> {
    /// The arrangement, for differential's own operators.
    pub fn arranged(&self) -> Arrangement<'s, T, K, V> {
        self.rows.clone()
    }

    pub(super) fn keys(&self) -> Arrangement<'s, T, K, ()> {
        let present = || {
            widened(self.arranged().as_collection(|key, _| key.clone())).threshold(|_, count| isize::from(count.0 > 0))
        };
        self.keys.get_or_init(|| present().map(|key| (key, ())).arrange_by_key()).clone()
    }
}

/// What a join takes on either side: a collection of (key, value), an [`Indexed`] one, or what differential's
/// `arrange_by_key` gives. An arrangement is shared as it is, so its counts must not be negative.
pub trait JoinSide<'s, T: Timestamp + Lattice, K: ExchangeData, V: ExchangeData>: Sealed + Clone {
    #[doc(hidden)]
    const IS_ARRANGED: bool;

    #[doc(hidden)]
    fn rows_of(side: Self) -> Rows<'s, T, K, V>;

    /// `live` leaves out the rows whose net count is negative.
    #[doc(hidden)]
    fn index_of(side: Self, live: impl FnOnce(Rows<'s, T, K, V>) -> Rows<'s, T, K, V>) -> Indexed<'s, T, K, V>;
}

impl<'s, T: Timestamp + Lattice, K: ExchangeData + Hash, V: ExchangeData> JoinSide<'s, T, K, V> for Rows<'s, T, K, V> {
    const IS_ARRANGED: bool = false;

    fn rows_of(side: Self) -> Self {
        side
    }

    fn index_of(side: Self, live: impl FnOnce(Self) -> Self) -> Indexed<'s, T, K, V> {
        Indexed { rows: live(side).arrange_by_key(), keys: Rc::default() }
    }
}

impl<T: Timestamp + Lattice, K: ExchangeData, V: ExchangeData> Sealed for Arrangement<'_, T, K, V> {}

impl<'s, T: Timestamp + Lattice, K: ExchangeData, V: ExchangeData> JoinSide<'s, T, K, V> for Arrangement<'s, T, K, V> {
    const IS_ARRANGED: bool = true;

    fn rows_of(side: Self) -> Rows<'s, T, K, V> {
        side.as_collection(|key, value| (key.clone(), value.clone()))
    }

    fn index_of(side: Self, _: impl FnOnce(Rows<'s, T, K, V>) -> Rows<'s, T, K, V>) -> Indexed<'s, T, K, V> {
        Indexed { rows: side, keys: Rc::default() }
    }
}

impl<T: Timestamp + Lattice, K: ExchangeData, V: ExchangeData> Sealed for Indexed<'_, T, K, V> {}

impl<'s, T: Timestamp + Lattice, K: ExchangeData, V: ExchangeData> JoinSide<'s, T, K, V> for Indexed<'s, T, K, V> {
    const IS_ARRANGED: bool = true;

    fn rows_of(side: Self) -> Rows<'s, T, K, V> {
        JoinSide::rows_of(side.rows)
    }

    fn index_of(side: Self, _: impl FnOnce(Rows<'s, T, K, V>) -> Rows<'s, T, K, V>) -> Self {
        side
    }
}

//! One side of a join, arranged by key.

use std::cell::OnceCell;
use std::hash::Hash;
use std::num::Wrapping;
use std::rc::Rc;

use differential_dataflow::operators::arrange::arrangement::arrange_core;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::trace::implementations::{ValBatcher, ValSpine};
use differential_dataflow::{AsCollection, ExchangeData, Hashable, VecCollection, lattice::Lattice};
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::vec::Map;

use super::live::Live;
use crate::LogicalTime;
use crate::dataflow::shell::Shell;

/// Holds the product of any two counts. A partial sum may wrap, but a logical time's total fits, and so is exact.
pub(super) type Wide = Wrapping<i128>;

/// Rows as (key, `Some(value)`), or keys as (key, `None`). With one type for both, differential's operators, which are
/// slow to compile, are instantiated once.
pub(super) type Arrangement<'s, T, K, V> = Arranged<'s, TraceAgent<ValSpine<K, Option<V>, T, Wide>>>;

/// A collection indexed by key, from [`indexed`](super::JoinRows::indexed). Its clones share the index.
///
/// Each distinct row is kept with its net count, and again in an arrangement if a join reads the rows. The keys get an
/// arrangement of their own if a join asks which of them are present.
#[derive(Clone)]
pub struct Indexed<'s, T: LogicalTime + Lattice, K: ExchangeData, V: ExchangeData> {
    pub(super) rows: Rc<Part<'s, T, K, V>>,
    /// Each key that has a live row, once.
    pub(super) keys: Rc<Part<'s, T, K, V>>,
}

impl<'s, T: LogicalTime + Lattice, K: ExchangeData + Hash, V: ExchangeData + Hash> Indexed<'s, T, K, V> {
    /// This is a join's only exchange: from here on, all that concerns a key stays on one worker.
    pub(super) fn new(rows: VecCollection<'s, T, (K, V)>) -> Self {
        let (rows, keys) = Shell::new("JoinIndex", rows).routed(|(key, _)| key.hashed(), Live::new());
        Self { rows: Rc::new(Part::new(rows)), keys: Rc::new(Part::new(keys)) }
    }
}

/// A collection that is arranged when a join first needs it.
pub(super) struct Part<'s, T: LogicalTime + Lattice, K: ExchangeData, V: ExchangeData> {
    changes: VecCollection<'s, T, (K, Option<V>)>,
    arrangement: OnceCell<Arrangement<'s, T, K, V>>,
}

impl<'s, T: LogicalTime + Lattice, K: ExchangeData, V: ExchangeData> Part<'s, T, K, V> {
    fn new(changes: VecCollection<'s, T, (K, Option<V>)>) -> Self {
        Self { changes, arrangement: OnceCell::new() }
    }

    pub(super) fn changes(&self) -> VecCollection<'s, T, (K, Option<V>), Wide> {
        self.changes.inner.clone().map(|(row, time, diff)| (row, time, Wrapping(diff as i128))).as_collection()
    }

    pub(super) fn arranged(&self) -> Arrangement<'s, T, K, V> {
        let arrange = || arrange_core(self.changes().inner, Pipeline, "JoinArrange", ValBatcher::new);
        self.arrangement.get_or_init(arrange).clone()
    }
}

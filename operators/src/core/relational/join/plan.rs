//! Every kind of join, as a sum of inner joins.
//!
//! Joining one side's rows with the other's keys gives the rows that have a match, already padded with `None`. Taking
//! those from all of that side's rows leaves the ones that have none.

use differential_dataflow::consolidation::consolidate;
use differential_dataflow::{AsCollection, ExchangeData, VecCollection, lattice::Lattice};
use timely::dataflow::operators::vec::Map;

use super::JoinKind;
use super::index::{Indexed, Part, Wide};
use crate::LogicalTime;
use crate::core::relational::count::saturated;
use crate::dataflow::shell::{Kernel, Shell, Sink};

type Padded<K, V, W> = (K, (Option<V>, Option<W>));

pub(super) fn join<'s, T: LogicalTime + Lattice, K: ExchangeData, V: ExchangeData, W: ExchangeData>(
    kind: JoinKind,
    left: &Indexed<'s, T, K, V>,
    right: &Indexed<'s, T, K, W>,
) -> VecCollection<'s, T, Padded<K, V, W>> {
    let pairs = || product(&left.rows, &right.rows);
    let left_matched = || product(&left.rows, &right.keys);
    let right_matched = || product(&left.keys, &right.rows);
    let left_alone = || left.rows.changes().map(|(key, value)| (key, (value, None))).concat(left_matched().negate());
    let right_alone = || right.rows.changes().map(|(key, value)| (key, (None, value))).concat(right_matched().negate());
    let terms = match kind {
        JoinKind::Inner => pairs(),
        JoinKind::Left => pairs().concat(left_alone()),
        JoinKind::Right => pairs().concat(right_alone()),
        JoinKind::Full => pairs().concat(left_alone()).concat(right_alone()),
        JoinKind::Semi => left_matched(),
        JoinKind::Anti => left_alone(),
    };
    // The shell's diffs are too narrow, so these travel in the data.
    let terms = terms.inner.map(|(row, time, diff)| ((row, diff), time, 1)).as_collection();
    Shell::new("JoinTotal", terms).in_place(Total(Vec::new())).0
}

fn product<'s, T: LogicalTime + Lattice, K: ExchangeData, V: ExchangeData, W: ExchangeData>(
    left: &Part<'s, T, K, V>,
    right: &Part<'s, T, K, W>,
) -> VecCollection<'s, T, Padded<K, V, W>, Wide> {
    left.arranged().join_core(right.arranged(), |key, left, right| Some((key.clone(), (left.clone(), right.clone()))))
}

/// Adds up a logical time's terms, and only then narrows the diffs.
struct Total<D>(Vec<(D, Wide)>);

impl<D: Ord + 'static> Kernel for Total<D> {
    type In = (D, Wide);
    type Out = D;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.0.extend(changes.map(|(term, _)| term));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<D>, _: &mut impl Sink<()>) {
        consolidate(&mut self.0);
        out.emit_all(self.0.drain(..).map(|(row, diff)| (row, saturated(diff.0))));
    }
}

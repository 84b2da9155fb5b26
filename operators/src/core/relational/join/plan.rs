//! Every kind of join of arrangements, as a sum of differential's inner joins. It holds at any lattice time.
//!
//! Joining one side's rows with the other's keys gives the rows that have a match. Taking those from all of that side's
//! rows leaves the ones that have none.

use std::hash::Hash;
use std::num::Wrapping;

use differential_dataflow::consolidation::ConsolidatingContainerBuilder;
use differential_dataflow::operators::join::join_traces;
use differential_dataflow::{AsCollection, ExchangeData, VecCollection, lattice::Lattice};
use timely::container::PushInto;
use timely::dataflow::operators::vec::Map;
use timely::progress::Timestamp;

use super::index::{Arrangement, Indexed, JoinSide, Wide, widened};
use super::kind::{JoinKind, Singles};
use crate::core::relational::sides::saturated;

type Padded<K, V, W> = (K, (Option<V>, Option<W>));

pub(super) fn join<
    's,
    T: Timestamp + Lattice,
    K: ExchangeData + Hash,
    V: ExchangeData + Hash,
    W: ExchangeData + Hash,
>(
    kind: JoinKind,
    left: Indexed<'s, T, K, V>,
    right: Indexed<'s, T, K, W>,
) -> VecCollection<'s, T, Padded<K, V, W>> {
    let [lefts, rights] = kind.singles();
    let pairs =
        kind.has_pairs().then(|| product(left.arranged(), right.arranged(), |v, w| (Some(v.clone()), Some(w.clone()))));
    let lefts = singles(lefts, &left, || right.keys()).map(|rows| rows.map(|(key, v)| (key, (Some(v), None))));
    let rights = singles(rights, &right, || left.keys()).map(|rows| rows.map(|(key, w)| (key, (None, Some(w)))));
    let terms =
        [pairs, lefts, rights].into_iter().flatten().reduce(VecCollection::concat).expect("every kind has rows");
    terms.consolidate().inner.map(|(row, time, diff)| (row, time, saturated(diff.0))).as_collection()
}

fn singles<'s, T: Timestamp + Lattice, K: ExchangeData + Hash, V: ExchangeData>(
    wanted: Singles,
    own: &Indexed<'s, T, K, V>,
    other_keys: impl FnOnce() -> Arrangement<'s, T, K, ()>,
) -> Option<VecCollection<'s, T, (K, V), Wide>> {
    let matched =
        (wanted != Singles::None).then(|| product(own.arranged(), other_keys(), |value, ()| value.clone()))?;
    Some(if wanted == Singles::Matched {
        matched
    } else {
        widened(JoinSide::rows_of(own.clone())).concat(matched.negate())
    })
}

fn product<'s, T: Timestamp + Lattice, K: ExchangeData, V: ExchangeData, W: ExchangeData, O: ExchangeData>(
    left: Arrangement<'s, T, K, V>,
    right: Arrangement<'s, T, K, W>,
    shape: impl Fn(&V, &W) -> O + 'static,
) -> VecCollection<'s, T, (K, O), Wide> {
    let products = join_traces::<_, _, _, _, ConsolidatingContainerBuilder<Vec<_>>>(
        left,
        right,
        "Join",
        move |key, left, right, time, a, b, out| {
            out.push_into(((key.clone(), shape(left, right)), time, Wrapping(*a as i128 * *b as i128)));
        },
    );
    products.as_collection()
}

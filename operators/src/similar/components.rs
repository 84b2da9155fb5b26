//! Connected components, by `iterate`.

use differential_dataflow::VecCollection;
use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::Iterate;

use super::features::Digest;
use crate::LogicalTime;

/// Each end of a link with the least digest that it is connected to.
///
/// The nodes are digests, not the rows' ids, for two reasons. The stock operators are compiled once for all types of id.
/// And digests are in random order, so a node's label changes O(log n) times on the way, even along a chain.
pub(super) fn components<'s, T: LogicalTime + Lattice>(
    links: VecCollection<'s, T, (Digest, Digest)>,
) -> VecCollection<'s, T, (Digest, Digest)> {
    let links = links.flat_map(|(a, b)| [(a, b), (b, a)]);
    let first = links.clone().map(|(a, b)| (a, a.min(b)));
    let links = links.arrange_by_key();
    first.clone().filter(|_| false).iterate(|scope, labels| {
        let offers = labels.join_core(links.enter(scope), |_, &label, &neighbour| Some((neighbour, label)));
        offers.concat(first.enter(scope)).reduce(|_, offers, least| least.push((*offers[0].0, 1)))
    })
}

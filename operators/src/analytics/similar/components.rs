//! Connected components, by `iterate`.

use differential_dataflow::VecCollection;
use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::Iterate;

use super::features::Digest;
use crate::LogicalTime;

/// How long labels of one length have to spread. Rounds in which nothing happens cost nothing.
const ROUNDS_EACH: u64 = 1 << 32;

/// Each end of a link with the least digest that it is connected to.
///
/// The nodes are digests, not the rows' ids, for two reasons. The stock operators are compiled once for all types of id.
/// And digests are in random order, so few of a component's labels are as short as its least. The shorter labels spread
/// first, and the others then come too late to change anything: a node's label changes O(1) times on the way.
pub(super) fn components<'s, T: LogicalTime + Lattice>(
    links: VecCollection<'s, T, (Digest, Digest)>,
) -> VecCollection<'s, T, (Digest, Digest)> {
    let links = links.flat_map(|(a, b)| [(a, b), (b, a)]);
    let first = links.clone().map(|(node, _)| (node, node));
    let links = links.arrange_by_key();
    first.clone().filter(|_| false).iterate(|scope, labels| {
        let offers = labels.join_core(links.enter(scope), |_, &label, &neighbour| Some((neighbour, label)));
        let own = first.enter_at(scope, |(_, label)| u64::from(u64::BITS - label[0].leading_zeros()) * ROUNDS_EACH);
        offers.concat(own).reduce(|_, offers, least| least.push((*offers[0].0, 1)))
    })
}

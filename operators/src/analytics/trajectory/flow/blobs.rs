//! One stream's components, rebuilt when one of their edges changes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::runs::{Run, Runs};
use super::streams::Stream;
use crate::NetCounts;
use crate::trajectory::{Edge, Interval, Network, Node, Port, TooRegular};

/// One blob of ink. Components sort by their first slice, and then their position in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Component {
    first: i64,
    position: i64,
    last: i64,
    text: Result<String, TooRegular>,
    network: Network,
}

impl Component {
    fn new(network: Network) -> Option<Self> {
        let (first, last) = network.slices()?.into_inner();
        Some(Self { first, position: network.edges()[0].intervals[0].low, last, text: network.text(), network })
    }

    /// The time of its first slice.
    pub fn first(&self) -> i64 {
        self.first
    }

    /// The time of its last slice.
    pub fn last(&self) -> i64 {
        self.last
    }

    /// Its lowest position in its first slice. With [`first`](Self::first), it tells a stream's components apart.
    pub fn position(&self) -> i64 {
        self.position
    }

    /// Its canonical text.
    pub fn text(&self) -> Result<&str, TooRegular> {
        self.text.as_deref().map_err(|refusal| *refusal)
    }

    /// Its nodes and edges, with their times and their [relations](Network::edge_relations).
    pub fn network(&self) -> &Network {
        &self.network
    }

    fn bytes(&self) -> usize {
        // An edge has two ports, and each is held by the edge, by its node and by the wire between them.
        let port = size_of::<(Port, Interval, usize)>();
        let edge = |edge: &Edge| size_of::<Edge>() + size_of_val(edge.intervals()) + 2 * port;
        size_of::<(BlobId, Self)>()
            + self.text().map_or(0, str::len)
            + self.network.nodes().len() * (size_of::<Node>() + size_of::<usize>())
            + self.network.edges().iter().map(edge).sum::<usize>()
    }
}

/// (last slice, first slice, position): the order in which components close.
type BlobId = (i64, i64, i64);

#[derive(Default)]
pub(super) struct Blobs {
    components: BTreeMap<BlobId, Component>,
    /// The first and last run of each edge, which is where other edges can touch it.
    tips: Runs<BlobId>,
    /// The first slices of the components.
    starts: NetCounts<i64>,
    bytes: usize,
}

impl Blobs {
    fn put(&mut self, component: Component) {
        let id = (component.last, component.first, component.position);
        component.network.edges().iter().flat_map(tips).for_each(|tip| self.tips.insert(tip, id));
        self.bytes += component.bytes();
        self.starts.update(component.first, 1);
        self.components.insert(id, component);
    }

    fn take(&mut self, id: BlobId) -> Option<Component> {
        let component = self.components.remove(&id)?;
        component.network.edges().iter().flat_map(tips).for_each(|tip| self.tips.remove(tip));
        self.bytes -= component.bytes();
        self.starts.update(component.first, -1);
        Some(component)
    }
}

fn tips(edge: &Edge) -> [Run; 2] {
    [(edge.first, edge.intervals[0]), (edge.last(), edge.intervals[edge.intervals.len() - 1])]
}

impl Stream for Blobs {
    type In = Edge;
    type Out = Component;

    /// Edges come consolidated. So each component that is taken out loses or gains one, and never comes back the same.
    fn apply(&mut self, changes: impl Iterator<Item = (Edge, isize)>, emit: &mut impl FnMut(Component, isize)) {
        let (mut touched, mut gone, mut come) = (Vec::new(), BTreeSet::new(), Vec::new());
        for (edge, diff) in changes {
            let [head, tail] = tips(&edge);
            if diff < 0 {
                touched.extend(self.tips.get_mut(head).copied());
                gone.insert(head);
            } else {
                let before = self.tips.touching(i128::from(head.0) - 1, head.1);
                touched.extend(before.chain(self.tips.touching(i128::from(tail.0) + 1, tail.1)).map(|(_, id)| id));
                come.push(edge);
            }
        }
        let old: Vec<_> = touched.into_iter().filter_map(|id| self.take(id)).collect();
        let kept = old.iter().flat_map(|old| old.network.edges()).filter(|edge| !gone.contains(&tips(edge)[0]));
        let network = Network::from_edges(kept.chain(&come));
        for component in network.components().into_iter().filter_map(Component::new) {
            emit(component.clone(), 1);
            self.put(component);
        }
        old.into_iter().for_each(|component| emit(component, -1));
    }

    fn due(&self) -> Option<i64> {
        self.components.first_key_value().map(|(id, _)| id.0)
    }

    fn start(&self) -> Option<i64> {
        self.starts.live().next().map(|(start, _)| *start)
    }

    fn free(&mut self) -> Option<Component> {
        self.take(*self.components.first_key_value()?.0)
    }

    fn bytes(&self) -> usize {
        self.bytes + self.tips.bytes()
    }
}

//! The nodes and edges of a whole picture.

use std::mem;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{Bitmap, Edge, Interval, Node, Relation, TooRegular, Turn, text};

/// Where an edge is attached to a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Port {
    /// An index into [`Network::nodes`].
    pub node: usize,
    /// Which of the node's inputs or outputs, from 0 at the bottom.
    pub index: usize,
}

/// Something that happens at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    /// The node with this index.
    Node(usize),
    /// A change of direction in the edge with this index. Its time is that of its first slice.
    Turn(usize, Turn),
}

/// The nodes and edges of a picture. It takes time linear in the picture to build.
///
/// ```
/// use recant_operators::trajectory::Network;
///
/// let peak = Network::from_pixels([(0, 0), (1, 1), (2, 0)]);
/// assert_eq!(peak.text().unwrap(), "A0-rCf-D1");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Network {
    edges: Vec<Edge>,
    nodes: Vec<Node>,
    /// For each edge, its source and its target.
    ends: Vec<[Port; 2]>,
    /// The edges at the ports of one node after another: its inputs, and then its outputs.
    wires: Vec<usize>,
    /// For each node, where its `wires` start.
    offsets: Vec<usize>,
}

impl Network {
    /// The network of a picture, scanned by columns.
    pub fn of(bitmap: &Bitmap) -> Self {
        Self::from_pixels(bitmap.pixels())
    }

    /// The network of black pixels, as (slice time, position), in any order.
    pub fn from_pixels(pixels: impl IntoIterator<Item = (i64, i64)>) -> Self {
        Self::from_slices(pixels.into_iter().map(|(time, at)| (time, [Interval { low: at, high: at }])))
    }

    /// The network of (slice time, intervals), in any order. Intervals of one slice that touch are united.
    pub fn from_slices<S: IntoIterator<Item = Interval>>(slices: impl IntoIterator<Item = (i64, S)>) -> Self {
        let mut network = Self::default();
        let (mut old, mut new, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let runs = maximal_runs(slices);
        let mut slices = runs.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(slice) = slices.next() {
            let time = i128::from(slice[0].0);
            new.extend(slice.iter().map(|run| run.1));
            network.cross(time, &old, &new, &mut open);
            mem::swap(&mut old, &mut new);
            new.clear();
            if slices.peek().is_none_or(|next| i128::from(next[0].0) != time + 1) {
                network.cross(time + 1, &old, &[], &mut open);
                old.clear();
            }
        }
        network
    }

    /// Crosses the boundary before slice `time`. `open` holds the edges of `old`, and afterwards those of `new`.
    fn cross(&mut self, time: i128, old: &[Interval], new: &[Interval], open: &mut Vec<usize>) {
        for (inputs, outputs) in junctions(old, new) {
            if (inputs.len(), outputs.len()) == (1, 1) {
                let edge = open[inputs.start];
                self.edges[edge].intervals.push(new[outputs.start]);
                open.push(edge);
                continue;
            }
            let node = self.nodes.len();
            self.nodes.push(Node::new(time, &old[inputs.clone()], &new[outputs.clone()]));
            self.offsets.push(self.wires.len());
            for (index, &edge) in open[inputs].iter().enumerate() {
                self.ends[edge][1] = Port { node, index };
                self.wires.push(edge);
            }
            for (index, &interval) in new[outputs].iter().enumerate() {
                open.push(self.edges.len());
                self.wires.push(self.edges.len());
                self.ends.push([Port { node, index }, Port::default()]);
                self.edges.push(Edge { first: time as i64, intervals: vec![interval] });
            }
        }
        open.drain(..old.len());
    }

    /// The nodes, by time and then position.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The edges, by their first slice and then position.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The out-port at which an edge starts. Panics if there is no such edge.
    pub fn source(&self, edge: usize) -> Port {
        self.ends[edge][0]
    }

    /// The in-port at which an edge ends. Panics if there is no such edge.
    pub fn target(&self, edge: usize) -> Port {
        self.ends[edge][1]
    }

    /// The edges that end at a node, from the bottom up. Panics if there is no such node.
    pub fn inputs(&self, node: usize) -> &[usize] {
        &self.wires[self.offsets[node]..][..self.nodes[node].inputs().len()]
    }

    /// The edges that start at a node, from the bottom up. Panics if there is no such node.
    pub fn outputs(&self, node: usize) -> &[usize] {
        &self.wires[self.offsets[node] + self.inputs(node).len()..][..self.nodes[node].outputs().len()]
    }

    /// The nodes at the far ends of a node's inputs, and then of its outputs.
    pub(super) fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        let sources = self.inputs(node).iter().map(|&edge| self.source(edge).node);
        sources.chain(self.outputs(node).iter().map(|&edge| self.target(edge).node))
    }

    /// The first and the last slice with ink, if any has.
    pub fn slices(&self) -> Option<RangeInclusive<i64>> {
        Some(self.edges.first()?.first..=(self.nodes.last()?.time() - 1) as i64)
    }

    /// The nodes and the changes of direction, by time and then lowest position.
    pub fn events(&self) -> Vec<Event> {
        let turns =
            self.edges.iter().enumerate().flat_map(|(at, edge)| edge.turns().map(move |turn| Event::Turn(at, turn)));
        let mut events: Vec<_> = (0..self.nodes.len()).map(Event::Node).chain(turns).collect();
        events.sort_by_cached_key(|event| match *event {
            Event::Node(node) => (self.nodes[node].time(), self.nodes[node].extent().low),
            Event::Turn(_, turn) => (turn.first.into(), turn.interval.low),
        });
        events
    }

    /// Allen's relation between the time spans of every two edges, as (lesser index, greater index, relation).
    pub fn edge_relations(&self) -> impl Iterator<Item = (usize, usize, Relation)> + '_ {
        let edges = &self.edges;
        (0..edges.len()).flat_map(move |a| (a + 1..edges.len()).map(move |b| (a, b, edges[a].relation(&edges[b]))))
    }

    /// The network of each blob of ink, by its first slice and then position. Diagonal neighbours are connected.
    pub fn components(&self) -> Vec<Self> {
        let edges =
            |nodes: Vec<usize>| nodes.into_iter().flat_map(|node| self.outputs(node)).map(|&at| &self.edges[at]);
        self.connected().map(|nodes| Self::from_edges(edges(nodes))).collect()
    }

    /// How many [`components`](Self::components) there are.
    pub fn component_count(&self) -> usize {
        self.connected().count()
    }

    /// How many white regions the ink encloses.
    pub fn holes(&self) -> usize {
        self.edges.len() + self.component_count() - self.nodes.len()
    }

    /// The canonical text, such as `A0-r-S1 S1--M2.0 S1-rCf-M2.1 M2-f-D3`: the same wherever the blobs lie, and however
    /// often each column or row is repeated. Components are sorted and joined by ` | `.
    pub fn text(&self) -> Result<String, TooRegular> {
        text::canonical(self, Edge::label)
    }

    /// The same, with each edge's [growth](Edge::label_with_growth), which tells a diamond from a bar.
    pub fn text_with_growth(&self) -> Result<String, TooRegular> {
        text::canonical(self, Edge::label_with_growth)
    }

    /// The edges must make up whole components.
    pub(super) fn from_edges<'a>(edges: impl Iterator<Item = &'a Edge>) -> Self {
        Self::from_slices(edges.flat_map(Edge::slices).map(|(time, interval)| (time, [interval])))
    }

    /// The nodes of one component after another.
    pub(super) fn connected(&self) -> impl Iterator<Item = Vec<usize>> + '_ {
        let mut seen = vec![false; self.nodes.len()];
        (0..self.nodes.len()).filter_map(move |root| {
            let mut nodes = (!mem::replace(&mut seen[root], true)).then(|| vec![root])?;
            let mut visited = 0;
            while let Some(&node) = nodes.get(visited) {
                nodes.extend(self.neighbours(node).filter(|&next| !mem::replace(&mut seen[next], true)));
                visited += 1;
            }
            Some(nodes)
        })
    }
}

/// Sorted, with the intervals that touch within a slice united.
fn maximal_runs<S: IntoIterator<Item = Interval>>(slices: impl IntoIterator<Item = (i64, S)>) -> Vec<(i64, Interval)> {
    let unite = |next: &mut (i64, Interval), kept: &mut (i64, Interval)| {
        let joins = next.0 == kept.0 && next.1.touches(kept.1);
        if joins {
            kept.1 = Interval { low: kept.1.low.min(next.1.low), high: kept.1.high.max(next.1.high) };
        }
        joins
    };
    let mut runs = Vec::new();
    for (time, slice) in slices {
        for interval in slice {
            // Uniting as they come keeps a solid picture from taking a run for each pixel.
            if !runs.last_mut().is_some_and(|kept| unite(&mut (time, interval), kept)) {
                runs.push((time, interval));
            }
        }
    }
    runs.sort_unstable();
    runs.dedup_by(unite);
    runs
}

/// The groups of linked intervals in two neighbouring slices, from the bottom up, as ranges of indices.
///
/// Links never cross, so an interval belongs to the group below it only if it touches the top one on the other side.
pub(super) fn junctions(old: &[Interval], new: &[Interval]) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let (mut i, mut j) = (0, 0);
    std::iter::from_fn(move || {
        let (first_old, first_new) = (i, j);
        match (old.get(i), new.get(j)) {
            (None, None) => return None,
            (Some(a), b) if b.is_none_or(|b| a.low <= b.low) => i += 1,
            _ => j += 1,
        }
        loop {
            if j > first_new && old.get(i).is_some_and(|next| next.touches(new[j - 1])) {
                i += 1;
            } else if i > first_old && new.get(j).is_some_and(|next| next.touches(old[i - 1])) {
                j += 1;
            } else {
                return Some((first_old..i, first_new..j));
            }
        }
    })
}

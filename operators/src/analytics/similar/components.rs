//! Connected components under links that come and go.

use std::collections::VecDeque;
use std::mem;

use differential_dataflow::VecCollection;
use differential_dataflow::consolidation::consolidate;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::features::Digest;
use crate::LogicalTime;
use crate::dataflow::shell::{Kernel, Shell, Sink};

/// The number of a component. It depends on the history, so it must not reach a result.
type Component = u64;

/// Each end of a link, with its component. No link's count may be negative.
///
/// The first worker has the whole graph. That has about one link for each set, which is little beside the buckets.
pub(super) fn components<'s, T: LogicalTime>(
    links: VecCollection<'s, T, (Digest, Digest)>,
) -> VecCollection<'s, T, (Digest, Component)> {
    Shell::new("Components", links).routed(|_| 0, Graph::default()).0
}

#[derive(Default)]
struct Graph {
    nodes: HashMap<Digest, Node>,
    sizes: HashMap<Component, usize>,
    next: Component,
    changes: Vec<((Digest, Digest), isize)>,
    /// The nodes that this logical time has moved, each with the component that it had before.
    moved: HashMap<Digest, Option<Component>>,
    links: usize,
}

struct Node {
    component: Component,
    neighbours: SmallVec<[Digest; 2]>,
}

/// What has been reached from some ends of the links that are gone.
#[derive(Default)]
struct Search {
    found: Vec<Digest>,
    frontier: VecDeque<Digest>,
    /// The search that it has met, and is now part of.
    joined: Option<usize>,
}

impl Graph {
    fn new_component(&mut self) -> Component {
        self.next += 1;
        self.next
    }

    /// Puts a node in a component, or takes it out of the graph.
    fn place(&mut self, digest: Digest, component: Option<Component>) {
        let before = match (self.nodes.get_mut(&digest), component) {
            (Some(node), Some(component)) => Some(mem::replace(&mut node.component, component)),
            (None, Some(component)) => {
                self.nodes.insert(digest, Node { component, neighbours: SmallVec::new() });
                None
            }
            (_, None) => self.nodes.remove(&digest).map(|node| node.component),
        };
        self.moved.entry(digest).or_insert(before);
        component.into_iter().for_each(|component| *self.sizes.entry(component).or_default() += 1);
        if let Some(before) = before {
            match self.sizes[&before] {
                1 => self.sizes.remove(&before),
                size => self.sizes.insert(before, size - 1),
            };
        }
    }

    fn component(&self, digest: &Digest) -> Option<Component> {
        Some(self.nodes.get(digest)?.component)
    }

    /// The smaller component joins the larger, so a node moves O(log n) times.
    fn link(&mut self, a: Digest, b: Digest) {
        let mut ends = [a, b].map(|end| (end, self.component(&end)));
        ends.sort_by_key(|(_, component)| component.map(|component| self.sizes[&component]));
        let [(smaller, _), (larger, component)] = ends;
        let component = component.unwrap_or_else(|| self.new_component());
        let mut waiting = SmallVec::<[Digest; 8]>::from_slice(&[smaller, larger]);
        while let Some(digest) = waiting.pop() {
            if self.component(&digest) != Some(component) {
                self.place(digest, Some(component));
                waiting.extend_from_slice(&self.nodes[&digest].neighbours);
            }
        }
        for (end, other) in [(a, b), (b, a)] {
            self.nodes.entry(end).and_modify(|node| node.neighbours.push(other));
        }
    }

    fn unlink(&mut self, a: Digest, b: Digest) {
        for (end, other) in [(a, b), (b, a)] {
            let Some(Node { neighbours, .. }) = self.nodes.get_mut(&end) else { continue };
            neighbours.iter().position(|own| *own == other).map(|at| neighbours.swap_remove(at));
            if neighbours.is_empty() {
                self.place(end, None);
            }
        }
    }

    /// Gives new numbers to the parts of one component that has lost links, of which these are the `ends`.
    ///
    /// Every part has an end. The searches from them take turns until all but one have met or run out, so the largest
    /// part is seldom walked, and no node twice.
    fn split(&mut self, ends: impl Iterator<Item = Digest>) {
        let start = |end| Search { found: vec![end], frontier: [end].into(), joined: None };
        let mut searches = Vec::from_iter(ends.map(start));
        let mut finders = HashMap::from_iter(searches.iter().enumerate().map(|(at, search)| (search.found[0], at)));
        let (mut turns, mut open) = (VecDeque::from_iter(0..searches.len()), searches.len());
        while open > 1
            && let Some(own) = turns.pop_front()
        {
            if searches[own].joined.is_some() {
                continue;
            }
            let Some(digest) = searches[own].frontier.pop_front() else {
                let component = self.new_component();
                mem::take(&mut searches[own].found).into_iter().for_each(|digest| self.place(digest, Some(component)));
                open -= 1;
                continue;
            };
            for &neighbour in &self.nodes[&digest].neighbours {
                match finders.get(&neighbour) {
                    Some(&finder) => open -= usize::from(join(&mut searches, own, finder)),
                    None => {
                        finders.insert(neighbour, own);
                        searches[own].found.push(neighbour);
                        searches[own].frontier.push_back(neighbour);
                    }
                }
            }
            turns.push_back(own);
        }
    }
}

/// Makes the `other` search, with all that it has joined, part of this one. Says whether it was not already.
fn join(searches: &mut [Search], own: usize, mut other: usize) -> bool {
    while other != own
        && let Some(next) = searches[other].joined.replace(own)
    {
        other = next;
    }
    let Ok([own, other]) = searches.get_disjoint_mut([own, other]) else { return false };
    if own.found.len() < other.found.len() {
        mem::swap(&mut own.found, &mut other.found);
        mem::swap(&mut own.frontier, &mut other.frontier);
    }
    own.found.extend(mem::take(&mut other.found));
    own.frontier.extend(mem::take(&mut other.frontier));
    true
}

impl Kernel for Graph {
    type In = (Digest, Digest);
    type Out = (Digest, Component);
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes);
    }

    /// New links come first, since they often mend what the old ones leave.
    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        let (mut changes, mut ends) = (mem::take(&mut self.changes), Vec::new());
        consolidate(&mut changes);
        for &((a, b), diff) in &changes {
            (0..diff).for_each(|_| self.link(a, b));
            self.links = self.links.saturating_add_signed(diff);
        }
        for ((a, b), diff) in changes.into_iter().filter(|(_, diff)| *diff < 0) {
            (diff..0).for_each(|_| self.unlink(a, b));
            ends.extend([a, b]);
        }
        let mut ends = Vec::from_iter(ends.into_iter().filter_map(|end| Some((self.component(&end)?, end))));
        ends.sort_unstable();
        ends.dedup();
        ends.chunk_by(|a, b| a.0 == b.0).for_each(|ends| self.split(ends.iter().map(|(_, end)| *end)));
        for (digest, before) in mem::take(&mut self.moved) {
            let now = self.component(&digest);
            let moves = [(before, -1), (now, 1)].into_iter().filter(|_| before != now);
            out.emit_all(moves.filter_map(|(component, diff)| Some(((digest, component?), diff))));
        }
    }

    fn bytes(&self) -> usize {
        self.nodes.len() * size_of::<(Digest, Node)>() + self.links * size_of::<Digest>()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn model(links: &[(Digest, Digest)]) -> BTreeSet<BTreeSet<Digest>> {
        links.iter().fold(BTreeSet::new(), |parts, &(a, b)| {
            let (touched, mut rest): (BTreeSet<_>, _) =
                parts.into_iter().partition(|part: &BTreeSet<_>| part.contains(&a) || part.contains(&b));
            rest.insert(touched.into_iter().flatten().chain([a, b]).collect());
            rest
        })
    }

    #[test]
    fn components_follow_random_links_with_cycles_loops_and_copies() {
        for seed in 0..40 {
            let (mut random, mut graph) = (Xoshiro256PlusPlus::seed_from_u64(seed), Graph::default());
            let (mut links, mut shown) = (Vec::new(), Vec::<((Digest, Component), isize)>::new());
            for _ in 0..60 {
                for _ in 0..random.random_range(1..12) {
                    let change = if random.random_range(0..60) < links.len() {
                        (links.swap_remove(random.random_range(0..links.len())), -1)
                    } else {
                        (*links.push_mut(([random.random_range(0..36), 0], [random.random_range(0..36), 0])), 1)
                    };
                    graph.absorb([change].into_iter());
                }
                graph.commit(0, &mut shown, &mut Vec::new());
                consolidate(&mut shown);
                let mut parts = BTreeMap::<_, BTreeSet<_>>::new();
                for &((digest, component), count) in &shown {
                    assert!(count == 1 && parts.entry(component).or_default().insert(digest));
                }
                assert_eq!(BTreeSet::from_iter(parts.into_values()), model(&links), "seed {seed}");
            }
        }
    }
}

//! The canonical text: the least of the edge lists that start from each `A` of a component.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::{Edge, Network, NodeKind};

/// The search for a component's root may visit this many ports, and [`VISITS_FOR_EACH_NODE`] more for each node.
const FREE_VISITS: usize = 1 << 22;
const VISITS_FOR_EACH_NODE: usize = 256;
/// As long as `A0--M1.0`, which tells the inputs of one large merge apart without a visit to it.
const FIRST_PREFIX: usize = 8;

/// A component has no canonical text, because it looks alike from too many of its `A`s.
///
/// The search for the least text stops after 2^22 visits to ports, plus 256 for each of the component's nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, thiserror::Error)]
#[error("the shape that starts in slice {time} is too large and too regular for a canonical text ({nodes} nodes)")]
#[non_exhaustive]
pub struct TooRegular {
    /// The component's first slice.
    pub time: i64,
    /// How many nodes it has.
    pub nodes: usize,
}

pub(super) fn canonical(network: &Network, label: fn(&Edge) -> String) -> Result<String, TooRegular> {
    let labels = network.edges().iter().map(label).collect();
    let mut writer = Writer { network, labels, numbers: vec![None; network.nodes().len()], order: Vec::new() };
    let mut texts = network.connected().map(|nodes| writer.least(nodes)).collect::<Result<Vec<_>, _>>()?;
    texts.sort_unstable();
    Ok(texts.join(" | "))
}

struct Writer<'a> {
    network: &'a Network,
    labels: Vec<String>,
    /// Each node's place in `order`. Both are empty between calls to `write`.
    numbers: Vec<Option<usize>>,
    order: Vec<usize>,
}

impl Writer<'_> {
    /// Writes a prefix from every root, keeps the roots with the least one, and doubles the prefix. Unless the shape
    /// repeats itself, few roots get far.
    fn least(&mut self, mut roots: Vec<usize>) -> Result<String, TooRegular> {
        let nodes = self.network.nodes();
        let refusal = TooRegular { time: nodes[roots[0]].time() as i64, nodes: roots.len() };
        let mut allowed = FREE_VISITS.saturating_add(roots.len().saturating_mul(VISITS_FOR_EACH_NODE));
        roots.retain(|&node| nodes[node].kind() == NodeKind::Appear);

        let (mut best, mut text, mut length) = (String::new(), String::new(), FIRST_PREFIX);
        while roots.len() > 1 {
            for root in std::mem::take(&mut roots) {
                allowed = allowed.checked_sub(self.write(root, length, &mut text)).ok_or(refusal)?;
                if roots.is_empty() || text < best {
                    roots.clear();
                    best.clone_from(&text);
                }
                if text == best {
                    roots.push(root);
                }
            }
            if best.len() < length {
                return Ok(best);
            }
            length = length.saturating_mul(2);
        }
        self.write(roots[0], usize::MAX, &mut best);
        Ok(best)
    }

    /// Sets `text` to the first `length` bytes of the edge list from `root`, and returns how many ports that visited.
    fn write(&mut self, root: usize, length: usize, text: &mut String) -> usize {
        let network = self.network;
        let (mut from, mut visits) = (0, 0);
        text.clear();
        self.number(root);
        while let Some(&node) = self.order.get(from).filter(|_| text.len() < length) {
            for neighbour in network.neighbours(node) {
                self.number(neighbour);
                visits += 1;
            }
            for &edge in network.outputs(node) {
                let port = network.target(edge);
                let (source, target) = (&network.nodes()[node], &network.nodes()[port.node]);
                let (to, space) = (self.number(port.node), if text.is_empty() { "" } else { " " });
                // Writing to a string cannot fail.
                let _ = write!(text, "{space}{}{from}-{}-{}{to}", source.kind(), self.labels[edge], target.kind());
                if target.inputs().len() > 1 {
                    let _ = write!(text, ".{}", port.index);
                }
            }
            from += 1;
        }
        text.truncate(length);
        self.order.drain(..).for_each(|node| self.numbers[node] = None);
        visits
    }

    fn number(&mut self, node: usize) -> usize {
        *self.numbers[node].get_or_insert_with(|| {
            self.order.push(node);
            self.order.len() - 1
        })
    }
}

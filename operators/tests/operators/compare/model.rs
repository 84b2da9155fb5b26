//! Comparison done naively, on trees of small integers.

use std::collections::BTreeSet;

use rand::RngExt;
use recant_operators::compare::Relation::{self, *};
use recant_operators::compare::{Metric, Mode, Op, Unequal};
use recant_operators::{Number, Value};

use crate::generate::Random;

pub const MODES: [Mode; 17] = [
    Mode::Aggregate(Op::Sum),
    Mode::Aggregate(Op::Product),
    Mode::Aggregate(Op::Min),
    Mode::Aggregate(Op::Max),
    Mode::Aggregate(Op::Mean),
    Mode::Structure,
    Mode::Depth,
    Mode::Elementwise(Unequal::Incomparable),
    Mode::Elementwise(Unequal::Truncate),
    Mode::Elementwise(Unequal::Pad(Number::ZERO)),
    Mode::Elementwise(Unequal::Reduce(Op::Sum)),
    Mode::Lexicographic,
    Mode::Levels(Op::Sum),
    Mode::Set,
    Mode::Measure(Metric::Euclidean),
    Mode::Measure(Metric::Cosine),
    Mode::Measure(Metric::Jaccard),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tree {
    Leaf(i32),
    Link(u8),
    List(Vec<Tree>),
}
use Tree::*;

impl Tree {
    pub fn random(random: &mut Random, depth: u32, links: bool) -> Self {
        match random.random_range(0..8) {
            0..2 if links => Link(random.random_range(0..4)),
            kind if kind == 2 || depth == 0 => Leaf(random.random_range(-1..3)),
            kind => {
                let (length, depth) = ([0, 1, 2, 2, 2][kind % 5], random.random_range(0..depth));
                List((0..length).map(|_| Self::random(random, depth, links)).collect())
            }
        }
    }

    pub fn value(&self) -> Value {
        match self {
            Leaf(number) => (*number).into(),
            Link(id) => Value::reference(&id.to_string()),
            List(children) => Value::list(children.iter().map(Self::value)).unwrap(),
        }
    }

    /// A copy without links, unless one is dangling, ambiguous or in a cycle.
    pub fn resolved(&self, referents: &[(u8, Tree)], above: &[u8]) -> Option<Self> {
        match self {
            Leaf(_) => Some(self.clone()),
            Link(id) => match referents.iter().filter(|referent| referent.0 == *id).collect::<Vec<_>>()[..] {
                [(_, only)] if !above.contains(id) => only.resolved(referents, &[above, &[*id]].concat()),
                _ => None,
            },
            List(children) => {
                children.iter().map(|child| child.resolved(referents, above)).collect::<Option<_>>().map(List)
            }
        }
    }

    pub fn children(&self) -> &[Self] {
        if let List(children) = self { children } else { &[] }
    }

    pub fn at_level(&self, level: usize) -> Vec<&Self> {
        if level == 0 {
            vec![self]
        } else {
            self.children().iter().flat_map(|child| child.at_level(level - 1)).collect()
        }
    }

    fn leaves(&self) -> Vec<f64> {
        if let Leaf(number) = self {
            vec![(*number).into()]
        } else {
            self.children().iter().flat_map(Self::leaves).collect()
        }
    }

    fn zeroed(&self) -> Self {
        if let List(children) = self { List(children.iter().map(Self::zeroed).collect()) } else { Leaf(0) }
    }

    fn depth(&self) -> usize {
        if let List(children) = self { 1 + children.iter().map(Self::depth).max().unwrap_or(0) } else { 0 }
    }

    fn aggregate(&self, op: Op) -> f64 {
        let leaves = self.leaves().into_iter();
        match op {
            Op::Sum => leaves.sum(),
            Op::Product => leaves.product(),
            Op::Min => leaves.fold(f64::NAN, f64::min),
            Op::Max => leaves.fold(f64::NAN, f64::max),
            _ => leaves.clone().sum::<f64>() / leaves.len() as f64,
        }
    }
}

fn sign(change: f64) -> Relation {
    change.partial_cmp(&0.0).map_or(Incomparable, |order| [Decreasing, Stable, Increasing][(order as i8 + 1) as usize])
}

fn overall(parts: impl Iterator<Item = Relation>) -> Relation {
    match parts.filter(|part| *part != Stable).collect::<Vec<_>>() {
        parts if parts.contains(&Incomparable) => Incomparable,
        parts if parts.iter().any(|part| *part != parts[0]) => Mixed,
        parts => parts.first().copied().unwrap_or(Stable),
    }
}

fn elementwise(a: &Tree, b: &Tree, rule: Unequal) -> Relation {
    match (a, b, rule) {
        (List(a), List(b), _) if a.len() == b.len() || rule == Unequal::Truncate => {
            overall(a.iter().zip(b).map(|(a, b)| elementwise(a, b, rule)))
        }
        (List(a), List(b), Unequal::Pad(_)) => {
            let padded = |own: &[Tree], other: &[Tree]| {
                List(own.iter().cloned().chain(other.iter().skip(own.len()).map(Tree::zeroed)).collect())
            };
            elementwise(&padded(a, b), &padded(b, a), rule)
        }
        (Leaf(_), Leaf(_), _) | (_, _, Unequal::Reduce(_)) => sign(b.aggregate(Op::Sum) - a.aggregate(Op::Sum)),
        _ => Incomparable,
    }
}

fn lexicographic(a: &Tree, b: &Tree) -> Relation {
    let (List(a), List(b)) = (a, b) else { return elementwise(a, b, Unequal::Incomparable) };
    let decided = a.iter().zip(b).map(|(a, b)| lexicographic(a, b)).find(|relation| *relation != Stable);
    decided.unwrap_or(sign(b.len() as f64 - a.len() as f64))
}

/// Each place, with whether it has a list.
fn places(tree: &Tree, path: &[usize]) -> BTreeSet<(Vec<usize>, bool)> {
    let inside = tree.children().iter().enumerate().flat_map(|(at, child)| places(child, &[path, &[at]].concat()));
    inside.chain([(path.to_vec(), matches!(tree, List(_)))]).collect()
}

/// The relation and the measure.
pub fn relate(mode: Mode, a: &Tree, b: &Tree) -> (Relation, Option<Number>) {
    let [left, right] = [a, b].map(|tree| tree.children().iter().collect::<BTreeSet<_>>());
    let (shared, all) = ((&left & &right).len(), (&left | &right).len());
    let (same_shape, lists) = (a.zeroed() == b.zeroed(), a.depth().min(b.depth()) > 0);
    let dot = |a: &Tree, b: &Tree| a.leaves().iter().zip(b.leaves()).map(|(a, b)| a * b).sum::<f64>();
    let measure = match mode {
        Mode::Structure => {
            places(a, &[]).iter().chain(&places(b, &[])).map(|(path, _)| path).collect::<BTreeSet<_>>().len() as f64
                - (&places(a, &[]) & &places(b, &[])).len() as f64
        }
        Mode::Set if lists => shared as f64,
        Mode::Measure(Metric::Euclidean) if same_shape => (dot(a, a) - 2.0 * dot(a, b) + dot(b, b)).sqrt(),
        Mode::Measure(Metric::Cosine) if same_shape => dot(a, b) / (dot(a, a) * dot(b, b)).sqrt(),
        Mode::Measure(Metric::Jaccard) if lists && all == 0 => 1.0,
        Mode::Measure(Metric::Jaccard) if lists => shared as f64 / all as f64,
        _ => f64::NAN,
    };
    let relation = match mode {
        Mode::Aggregate(op) => sign(b.aggregate(op) - a.aggregate(op)),
        Mode::Structure if same_shape => Stable,
        Mode::Depth => sign(b.depth() as f64 - a.depth() as f64),
        Mode::Elementwise(rule) => elementwise(a, b, rule),
        Mode::Lexicographic => lexicographic(a, b),
        Mode::Levels(op) => {
            let [a, b] = [a, b].map(|tree| {
                let level =
                    |level| List(tree.at_level(level).iter().map(|part| Leaf(part.aggregate(op) as i32)).collect());
                List((0..tree.depth().max(1)).map(level).collect())
            });
            elementwise(&a, &b, Unequal::Incomparable)
        }
        Mode::Set if lists && all == left.len().max(right.len()) => sign(right.len() as f64 - left.len() as f64),
        Mode::Set if shared > 0 => Mixed,
        _ => Incomparable,
    };
    (relation, (!measure.is_nan()).then(|| measure.into()))
}

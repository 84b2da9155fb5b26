//! A sorted multiset that finds a value by its rank.

use std::mem;

use serde::{Deserialize, Serialize};

use super::ExactSum;
use crate::{Number, Quantile};

/// The most entries in a leaf, and children in a branch.
const FANOUT: usize = 48;

/// How often each value occurs, in order: the state of exact minima, maxima, medians and quantiles.
///
/// A value whose count is negative is held, so that a later insert cancels it, and is invisible until then. Updates and
/// look-ups cost O(log n) for n distinct values, whatever the diff.
///
/// ```
/// use recant_operators::exact::ValueCounts;
///
/// let mut counts = ValueCounts::default();
/// counts.update("b", 1_000_000);
/// counts.update("a", 1);
/// assert_eq!((counts.nth(0), counts.nth(1)), (Some(&"a"), Some(&"b")));
/// counts.update("a", -1);
/// assert_eq!(counts.nth(0), Some(&"b"));
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ValueCounts<T> {
    root: Node<T>,
    /// The sum of the positive counts.
    live: i64,
    entries: usize,
}

/// A B-tree node. Empty nodes are removed but thin ones are not joined: the height stays logarithmic in the inserts.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Node<T> {
    Leaf(Vec<(T, i64)>),
    Branch(Vec<Child<T>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Child<T> {
    /// No value of this child is below it, unless this is its parent's first child.
    from: T,
    live: i64,
    node: Node<T>,
}

impl<T> Default for ValueCounts<T> {
    fn default() -> Self {
        Self { root: Node::Leaf(Vec::new()), live: 0, entries: 0 }
    }
}

impl<T: Ord + Clone> ValueCounts<T> {
    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    pub fn update(&mut self, value: T, diff: isize) {
        if diff != 0 {
            self.recount(value, diff as i64);
        }
    }

    /// From each value once, in rising order, with a count that is not zero. It costs O(n).
    pub(crate) fn from_sorted(entries: Vec<(T, i64)>) -> Self {
        fn level<E, T: Ord + Clone>(items: Vec<E>, node: fn(Vec<E>) -> Node<T>) -> Vec<Child<T>> {
            let (nodes, mut items) = (items.len().div_ceil(FANOUT), items.into_iter());
            (0..nodes).map(|_| Child::of(node(items.by_ref().take(FANOUT).collect()))).collect()
        }
        let length = entries.len();
        let mut children = level(entries, Node::Leaf);
        while children.len() > 1 {
            children = level(children, Node::Branch);
        }
        children.pop().map_or_else(Self::default, |top| Self { root: top.node, live: top.live, entries: length })
    }

    /// As [`Self::update`] with a diff that is not zero. Returns the value's count before and after.
    pub(crate) fn recount(&mut self, value: T, diff: i64) -> (i64, i64) {
        let (old, new) = self.root.update(value, diff);
        self.live = self.live.wrapping_add(new.max(0) - old.max(0));
        self.entries = self.entries + usize::from(old == 0) - usize::from(new == 0);
        if self.root.len() > FANOUT {
            let upper = Child::of(self.root.split());
            let lower = Child::of(mem::replace(&mut self.root, Node::Leaf(Vec::new())));
            self.root = Node::Branch(vec![lower, upper]);
        }
        while let Node::Branch(children) = &mut self.root
            && children.len() == 1
        {
            self.root = children.remove(0).node;
        }
        (old, new)
    }

    /// Adds all of `other`'s counts, the negative ones too.
    pub fn merge(&mut self, other: &Self) {
        // A copy costs far less for each value than an update does.
        let own = (self.entries <= other.entries / 4).then(|| mem::replace(self, other.clone()));
        own.as_ref().unwrap_or(other).entries().for_each(|(value, count)| self.update(value.clone(), count as isize));
    }

    /// The number of values, repeats included.
    pub fn count(&self) -> i64 {
        self.live
    }

    /// The value of zero-based `rank`, repeats included.
    pub fn nth(&self, mut rank: i64) -> Option<&T> {
        let mut holds = |count: i64| {
            let inside = (0..count).contains(&rank);
            rank = rank.saturating_sub(if inside { 0 } else { count.max(0) });
            inside
        };
        let mut node = &self.root;
        loop {
            match node {
                Node::Branch(children) => node = &children.iter().find(|child| holds(child.live))?.node,
                Node::Leaf(entries) => return entries.iter().find(|entry| holds(entry.1)).map(|entry| &entry.0),
            }
        }
    }

    /// The number of values below `value`, repeats included.
    pub fn rank(&self, value: &T) -> i64 {
        let (mut node, mut below) = (&self.root, 0i64);
        loop {
            match node {
                Node::Branch(children) => {
                    let index = route(children, value);
                    below = children[..index].iter().fold(below, |sum, child| sum.wrapping_add(child.live));
                    node = &children[index].node;
                }
                Node::Leaf(entries) => {
                    let lower = entries.iter().take_while(|entry| entry.0 < *value);
                    return lower.fold(below, |sum, entry| sum.wrapping_add(entry.1.max(0)));
                }
            }
        }
    }

    /// Each value with its count, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = (&T, i64)> {
        self.entries().filter(|&(_, count)| count > 0)
    }

    /// As [`Self::iter`], with the negative counts.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&T, i64)> {
        let (mut next, mut waiting) = (Some(&self.root), Vec::new());
        let leaves = std::iter::from_fn(move || {
            loop {
                match next.take().or_else(|| waiting.pop())? {
                    Node::Leaf(entries) => return Some(entries),
                    Node::Branch(children) => waiting.extend(children.iter().rev().map(|child| &child.node)),
                }
            }
        });
        leaves.flatten().map(|(value, count)| (value, *count))
    }

    /// Whether every count is zero.
    pub fn is_zero(&self) -> bool {
        self.entries == 0
    }

    /// About how many bytes are held beyond `size_of::<Self>()`, not counting what the values point to.
    pub fn heap_bytes(&self) -> usize {
        // Leaves are two thirds full on average.
        self.entries * size_of::<(T, i64)>() * 3 / 2
    }
}

/// Counts each value once. It costs O(n) if they are sorted.
impl<T: Ord + Clone> FromIterator<T> for ValueCounts<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        Self::from_sorted(values.chunk_by(PartialEq::eq).map(|same| (same[0].clone(), same.len() as i64)).collect())
    }
}

impl ValueCounts<Number> {
    /// The value of [rank](Quantile) max(ceil(q n) - 1, 0) among the n values that are not NaN.
    pub fn quantile(&self, q: Quantile) -> Option<Number> {
        self.nth(q.rank(self.without_nan())?).copied()
    }

    /// The middle value, or the mean of the middle two, of the values that are not NaN. It is as exact as a
    /// [sum](ExactSum).
    pub fn median(&self) -> Option<Number> {
        let count = self.without_nan();
        Some(ExactSum::midpoint(*self.nth(Quantile::MEDIAN.rank(count)?)?, *self.nth(count / 2)?))
    }

    /// The least value.
    pub fn min(&self) -> Option<Number> {
        self.nth(0).copied()
    }

    /// The greatest value, which is NaN if there is one.
    pub fn max(&self) -> Option<Number> {
        self.nth(self.live.saturating_sub(1)).copied()
    }

    pub(super) fn without_nan(&self) -> i64 {
        self.rank(&Number::NAN)
    }
}

fn route<T: Ord>(children: &[Child<T>], value: &T) -> usize {
    children[1..].partition_point(|child| child.from <= *value)
}

impl<T: Ord + Clone> Child<T> {
    /// `node` is not empty.
    fn of(node: Node<T>) -> Self {
        let (from, live) = match &node {
            Node::Leaf(entries) => {
                (&entries[0].0, entries.iter().map(|entry| entry.1.max(0)).fold(0, i64::wrapping_add))
            }
            Node::Branch(children) => (&children[0].from, children.iter().map(|c| c.live).fold(0, i64::wrapping_add)),
        };
        Self { from: from.clone(), live, node }
    }
}

impl<T: Ord + Clone> Node<T> {
    fn len(&self) -> usize {
        match self {
            Self::Leaf(entries) => entries.len(),
            Self::Branch(children) => children.len(),
        }
    }

    /// Takes off the upper half.
    fn split(&mut self) -> Self {
        fn upper_half<E>(items: &mut Vec<E>) -> Vec<E> {
            let upper = items.split_off(FANOUT / 2);
            items.shrink_to_fit();
            upper
        }
        match self {
            Self::Leaf(entries) => Self::Leaf(upper_half(entries)),
            Self::Branch(children) => Self::Branch(upper_half(children)),
        }
    }

    /// Returns the value's count before and after. The caller splits or removes this node if need be.
    fn update(&mut self, value: T, diff: i64) -> (i64, i64) {
        match self {
            Self::Leaf(entries) => match entries.binary_search_by(|entry| entry.0.cmp(&value)) {
                Ok(index) => {
                    let old = entries[index].1;
                    match old.wrapping_add(diff) {
                        0 => drop(entries.remove(index)),
                        new => entries[index].1 = new,
                    }
                    (old, old.wrapping_add(diff))
                }
                Err(index) => {
                    entries.insert(index, (value, diff));
                    (0, diff)
                }
            },
            Self::Branch(children) => {
                let index = route(children, &value);
                let child = &mut children[index];
                let (old, new) = child.node.update(value, diff);
                child.live = child.live.wrapping_add(new.max(0) - old.max(0));
                if child.node.len() > FANOUT {
                    let upper = Child::of(child.node.split());
                    child.live = child.live.wrapping_sub(upper.live);
                    children.insert(index + 1, upper);
                } else if child.node.len() == 0 {
                    children.remove(index);
                }
                (old, new)
            }
        }
    }
}

//! Applies a logical time's changes to both sides of an as-of join.

use std::hash::Hash;

use differential_dataflow::consolidation::consolidate;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::timeline::Timeline;
use crate::dataflow::shell::{Kernel, Sink};

pub(super) type Matched<K, P, V, W> = (K, (P, (V, Option<(P, W)>)));
type Row<K, P, V, W> = (K, P, Either<V, W>);
type Change<K, P, V, W> = (Row<K, P, V, W>, i128);
type Output<K, P, V, W> = Vec<(Matched<K, P, V, W>, isize)>;
/// A position at which right rows change, with the match that it had before.
type Touched<P, W> = (P, Option<(P, W)>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Either<V, W> {
    Left(V),
    Right(W),
}

pub(super) struct Asof<K, P, V, W> {
    keys: HashMap<K, Sides<P, V, W>>,
    changes: Vec<Change<K, P, V, W>>,
    touched: Vec<Touched<P, W>>,
    output: Output<K, P, V, W>,
    bytes: usize,
}

impl<K, P, V, W> Asof<K, P, V, W> {
    pub(super) fn new() -> Self {
        Self { keys: HashMap::default(), changes: Vec::new(), touched: Vec::new(), output: Vec::new(), bytes: 0 }
    }
}

impl<K, P, V, W> Kernel for Asof<K, P, V, W>
where
    K: Clone + Ord + Hash + 'static,
    P: Clone + Ord + 'static,
    V: Clone + Ord + 'static,
    W: Clone + Ord + 'static,
{
    type In = Row<K, P, V, W>;
    type Out = Matched<K, P, V, W>;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes.map(|(row, diff)| (row, diff as i128)));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        consolidate(&mut self.changes);
        for changes in self.changes.chunk_by(|a, b| a.0.0 == b.0.0) {
            let key = &changes[0].0.0;
            let sides = self.keys.entry(key.clone()).or_insert_with(Sides::new);
            self.bytes -= sides.bytes();
            // In this order, no left row is given a match that the same logical time takes away.
            sides.update_left(changes, i128::is_negative, &mut self.output);
            sides.update_right(changes, &mut self.touched);
            sides.rematch(key, &mut self.touched, &mut self.output);
            sides.update_left(changes, i128::is_positive, &mut self.output);
            self.bytes += sides.bytes();
            if sides.left.len() + sides.right.len() == 0 {
                self.keys.remove(key);
            }
            consolidate(&mut self.output);
            out.emit_all(self.output.drain(..));
        }
        self.changes.clear();
    }

    fn bytes(&self) -> usize {
        self.bytes + self.keys.len() * size_of::<(K, Sides<P, V, W>)>()
    }
}

/// One key's rows. The changes that its methods take are that key's, consolidated and in order of position.
struct Sides<P, V, W> {
    left: Timeline<P, V>,
    right: Timeline<P, W>,
}

impl<P: Clone + Ord, V: Clone + Ord, W: Clone + Ord> Sides<P, V, W> {
    fn new() -> Self {
        Self { left: Timeline::default(), right: Timeline::default() }
    }

    fn bytes(&self) -> usize {
        self.left.len() * size_of::<(P, V, i128)>() + self.right.len() * size_of::<(P, W, i128)>()
    }

    /// Applies the left changes whose diff is `chosen`.
    fn update_left<K: Clone>(
        &mut self,
        changes: &[Change<K, P, V, W>],
        chosen: fn(i128) -> bool,
        out: &mut Output<K, P, V, W>,
    ) {
        for ((key, position, side), diff) in changes.iter().filter(|change| chosen(change.1)) {
            let Either::Left(value) = side else { continue };
            let copies = self.left.update(position.clone(), value.clone(), *diff);
            out.emit((key.clone(), (position.clone(), (value.clone(), self.right.as_of(position)))), copies);
        }
    }

    fn update_right<K>(&mut self, changes: &[Change<K, P, V, W>], touched: &mut Vec<Touched<P, W>>) {
        let rights = changes.iter().filter_map(|((_, position, side), diff)| match side {
            Either::Left(_) => None,
            Either::Right(value) => Some((position, value, *diff)),
        });
        for (position, ..) in rights.clone() {
            if touched.last().is_none_or(|(last, _)| last != position) {
                touched.push((position.clone(), self.right.as_of(position)));
            }
        }
        for (position, value, diff) in rights {
            self.right.update(position.clone(), value.clone(), diff);
        }
    }

    /// From a touched position up to the next that is touched or has a right row, all left rows had one match and now
    /// have one. So each is visited at most once, and only if its match has changed.
    fn rematch<K: Clone>(&self, key: &K, touched: &mut Vec<Touched<P, W>>, out: &mut Output<K, P, V, W>) {
        let mut touched = touched.drain(..).peekable();
        while let Some((start, old)) = touched.next() {
            let new = self.right.as_of(&start);
            if new == old {
                continue;
            }
            let end = touched.peek().map(|(next, _)| next).into_iter().chain(self.right.after(&start)).min();
            let moved = self.left.iter_from(&start).take_while(|(position, ..)| end.is_none_or(|end| *position < end));
            for (position, value, count) in moved {
                let row = |matched| (key.clone(), (position.clone(), (value.clone(), matched)));
                out.emit_all([(row(old.clone()), -count), (row(new.clone()), count)]);
            }
        }
    }
}

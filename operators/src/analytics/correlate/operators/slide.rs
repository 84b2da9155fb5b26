//! Slides a register along each key's sequence, and again wherever an edit reaches.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Bound::{Excluded, Unbounded};

use differential_dataflow::consolidation::consolidate;
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::dataflow::shell::{Kernel, Sink};

type View<V, O> = Box<dyn Fn(&[V], usize) -> O>;
type Change<K, P, V> = ((K, (P, V)), i128);

pub(super) struct Slide<K, P, V, O> {
    reach: usize,
    view: View<V, O>,
    lines: HashMap<K, Line<P, V>>,
    /// The positions of all keys.
    held: usize,
    changes: Vec<Change<K, P, V>>,
}

impl<K, P, V, O> Slide<K, P, V, O> {
    pub(super) fn new(reach: usize, view: impl Fn(&[V], usize) -> O + 'static) -> Self {
        Self { reach, view: Box::new(view), lines: HashMap::default(), held: 0, changes: Vec::new() }
    }
}

impl<K, P, V, O> Kernel for Slide<K, P, V, O>
where
    K: Clone + Ord + Hash + 'static,
    P: Clone + Ord + 'static,
    V: Clone + Ord + 'static,
    O: Ord + 'static,
{
    type In = (K, (P, V));
    type Out = (K, (P, O));
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes.map(|(row, diff)| (row, diff as i128)));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        let mut changes = std::mem::take(&mut self.changes);
        consolidate(&mut changes);
        let (mut touched, mut near) = (Vec::<(P, Option<O>)>::new(), Vec::new());
        for changes in changes.chunk_by(|a, b| a.0.0 == b.0.0) {
            let key = &changes[0].0.0;
            let line = self.lines.entry(key.clone()).or_insert_with(Line::new);

            // No edit lies between a position and its nearest one, so the old line shows all that are reached.
            for ((_, (position, _)), _) in changes {
                let reached = line.before(position).take(self.reach).chain(line.after(position).take(self.reach));
                touched.extend(reached.map(|(other, _)| other).chain([position]).map(|other| (other.clone(), None)));
            }
            touched.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            touched.dedup_by(|a, b| a.0 == b.0);

            let mut view = |line: &Line<P, V>, position: &P| {
                line.read(position, self.reach, &mut near).map(|centre| (self.view)(&near, centre))
            };
            touched.iter_mut().for_each(|(position, old)| *old = view(line, position));
            self.held -= line.counts.len();
            changes.iter().for_each(|((_, (position, value)), diff)| line.update(position, value, *diff));
            self.held += line.counts.len();
            for (position, old) in touched.drain(..) {
                let new = view(line, &position);
                if new != old {
                    out.emit_all(old.map(|old| ((key.clone(), (position.clone(), old)), -1)));
                    out.emit_all(new.map(|new| ((key.clone(), (position, new)), 1)));
                }
            }
            if line.counts.is_empty() {
                self.lines.remove(key);
            }
        }
    }

    fn bytes(&self) -> usize {
        self.held * (size_of::<(P, Counts<V>)>() + size_of::<(P, V)>())
            + self.lines.len() * size_of::<(K, Line<P, V>)>()
    }
}

/// The net counts of one position's values, in order of value. None is zero.
type Counts<V> = SmallVec<[(V, i128); 1]>;

/// One key's rows.
struct Line<P, V> {
    counts: BTreeMap<P, Counts<V>>,
    /// Each position's greatest value with a positive count. Kept apart, so that debts are never in a search's way.
    live: BTreeMap<P, V>,
}

impl<P: Clone + Ord, V: Clone + Ord> Line<P, V> {
    fn new() -> Self {
        Self { counts: BTreeMap::new(), live: BTreeMap::new() }
    }

    fn before(&self, position: &P) -> impl Iterator<Item = (&P, &V)> {
        self.live.range(..position).rev()
    }

    fn after(&self, position: &P) -> impl Iterator<Item = (&P, &V)> {
        self.live.range((Excluded(position), Unbounded))
    }

    /// If `position` has a value, fills `near` with those up to `reach` places away, and returns the index of its own.
    fn read(&self, position: &P, reach: usize, near: &mut Vec<V>) -> Option<usize> {
        let own = self.live.get(position)?;
        near.clear();
        near.extend(self.before(position).take(reach).map(|(_, value)| value.clone()));
        near.reverse();
        let centre = near.len();
        near.push(own.clone());
        near.extend(self.after(position).take(reach).map(|(_, value)| value.clone()));
        Some(centre)
    }

    fn update(&mut self, position: &P, value: &V, diff: i128) {
        let counts = self.counts.entry(position.clone()).or_default();
        match counts.binary_search_by(|(other, _)| other.cmp(value)) {
            Ok(index) if counts[index].1 == -diff => drop(counts.remove(index)),
            Ok(index) => counts[index].1 += diff,
            Err(index) => counts.insert(index, (value.clone(), diff)),
        }
        match counts.iter().rfind(|(_, count)| *count > 0) {
            Some((greatest, _)) => self.live.insert(position.clone(), greatest.clone()),
            None => self.live.remove(position),
        };
        if counts.is_empty() {
            self.counts.remove(position);
        }
    }
}

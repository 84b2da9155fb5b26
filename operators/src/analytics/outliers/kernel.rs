//! Keeps each key's outliers, and judges all of them afresh only when its median or spread has moved.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::mem;

use differential_dataflow::consolidation::consolidate;
use foldhash::HashMap;

use super::scale::{Distances, Scale};
use super::score::unscored;
use super::{ModifiedZ, Outlier, Unscored};
use crate::Number;
use crate::dataflow::shell::{Kernel, Sink};
use crate::exact::ValueCounts;

pub(super) struct Judge<K> {
    rule: ModifiedZ,
    groups: HashMap<K, Group>,
    /// This logical time's changes.
    changes: HashMap<K, Vec<(Number, isize)>>,
    bytes: usize,
}

/// A key's values, and what downstream holds for it.
#[derive(Default)]
struct Group {
    counts: ValueCounts<Number>,
    scale: Option<Scale>,
    /// Kept from the first time that the MAD is 0, so that no later change needs a pass over all the values.
    distances: Option<Box<Distances>>,
    outliers: BTreeMap<Number, Outlier>,
    unscored: Vec<Unscored>,
}

impl<K> Judge<K> {
    pub(super) fn new(rule: ModifiedZ) -> Self {
        Self { rule, groups: HashMap::default(), changes: HashMap::default(), bytes: 0 }
    }
}

impl<K: Clone + Hash + Eq + 'static> Kernel for Judge<K> {
    type In = (K, Number);
    type Out = (K, Outlier);
    type Side = (K, Unscored);

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        changes.for_each(|((key, value), diff)| self.changes.entry(key).or_default().push((value, diff)));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>) {
        for (key, changes) in mem::take(&mut self.changes) {
            let group = self.groups.entry(key.clone()).or_default();
            self.bytes -= group.heap_bytes();
            out.emit_all(group.apply(self.rule, changes).map(|(outlier, diff)| ((key.clone(), outlier), diff)));
            side.emit_all(group.refresh_unscored().map(|(values, diff)| ((key.clone(), values), diff)));
            if group.counts.is_zero() {
                self.groups.remove(&key);
            } else {
                self.bytes += group.heap_bytes();
            }
        }
    }

    fn bytes(&self) -> usize {
        self.bytes + self.groups.len() * size_of::<(K, Group)>()
    }
}

impl Group {
    /// Returns how the outliers changed.
    fn apply(&mut self, rule: ModifiedZ, mut changes: Vec<(Number, isize)>) -> impl Iterator<Item = (Outlier, isize)> {
        consolidate(&mut changes);
        // From here on a diff is the change in the value's live count, which leaves out what is held below zero.
        for (value, diff) in &mut changes {
            let before = self.counts.count();
            self.counts.update(*value, *diff);
            *diff = self.counts.count().wrapping_sub(before) as isize;
            self.distances.iter_mut().for_each(|distances| distances.update(*value, *diff));
        }
        let before = mem::replace(&mut self.scale, Scale::of(&self.counts, &mut self.distances));
        let (mut old, mut new) = (Vec::new(), Vec::new());
        if let (Some(before), Some(scale)) = (&before, &self.scale)
            && scale.scores_like(before)
        {
            for (value, diff) in changes {
                let known = self.outliers.remove(&value);
                let count = known.map_or(0, |outlier| outlier.count).wrapping_add(diff as i64);
                old.extend(known);
                new.extend(rule.judge(scale, value, count).filter(|_| count > 0));
            }
        } else {
            old.extend(mem::take(&mut self.outliers).into_values());
            new.extend(self.scale.iter().flat_map(|scale| rule.outliers(scale, &self.counts)));
        }
        self.outliers.extend(new.iter().map(|outlier| (outlier.value, *outlier)));
        difference(old, new)
    }

    fn refresh_unscored(&mut self) -> impl Iterator<Item = (Unscored, isize)> {
        let new = unscored(self.scale.as_ref(), &self.counts);
        difference(mem::replace(&mut self.unscored, new.clone()), new)
    }

    fn heap_bytes(&self) -> usize {
        let distances = self.distances.as_ref().map_or(0, |_| size_of::<Distances>());
        distances + self.counts.heap_bytes() + self.outliers.len() * size_of::<(Number, Outlier)>()
    }
}

fn difference<D: Ord>(old: Vec<D>, new: Vec<D>) -> impl Iterator<Item = (D, isize)> {
    let mut changes = old.into_iter().map(|row| (row, -1)).chain(new.into_iter().map(|row| (row, 1))).collect();
    consolidate(&mut changes);
    changes.into_iter()
}

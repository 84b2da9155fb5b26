//! The rows of one key on one side of an as-of join.

use std::collections::BTreeMap;

use crate::core::relational::count::live;

/// A value, or a bound on all the values at a position, to search by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place<V> {
    First,
    Value(V),
    Last,
}

/// Net counts in (position, value) order.
pub(super) struct Timeline<P, V> {
    live: BTreeMap<(P, Place<V>), i128>,
    /// The negative counts are apart, so that no search has to step over them.
    held: BTreeMap<(P, Place<V>), i128>,
}

impl<P, V> Default for Timeline<P, V> {
    fn default() -> Self {
        Self { live: BTreeMap::new(), held: BTreeMap::new() }
    }
}

impl<P: Ord + Clone, V: Ord> Timeline<P, V> {
    /// The number of distinct rows, live or held.
    pub(super) fn len(&self) -> usize {
        self.live.len() + self.held.len()
    }

    /// Returns the change in the number of live copies.
    pub(super) fn update(&mut self, position: P, value: V, diff: i128) -> isize {
        let row = (position, Place::Value(value));
        let before = self.live.remove(&row).or_else(|| self.held.remove(&row)).unwrap_or(0);
        let after = before + diff;
        if after != 0 {
            let counts = if after > 0 { &mut self.live } else { &mut self.held };
            counts.insert(row, after);
        }
        live(after) - live(before)
    }

    /// The last live row at or before `position`.
    pub(super) fn as_of(&self, position: &P) -> Option<(P, V)>
    where
        V: Clone,
    {
        let (position, value, _) = self.live.range(..(position.clone(), Place::Last)).next_back().and_then(row)?;
        Some((position.clone(), value.clone()))
    }

    /// The first position after `position` that has a live row.
    pub(super) fn after(&self, position: &P) -> Option<&P> {
        self.live.range((position.clone(), Place::Last)..).next().map(|((position, _), _)| position)
    }

    /// The live rows from `position` on, with their counts.
    pub(super) fn iter_from(&self, position: &P) -> impl Iterator<Item = (&P, &V, isize)> {
        self.live.range((position.clone(), Place::First)..).filter_map(row)
    }
}

fn row<'a, P, V>(((position, place), count): (&'a (P, Place<V>), &i128)) -> Option<(&'a P, &'a V, isize)> {
    match place {
        Place::Value(value) => Some((position, value, live(*count))),
        Place::First | Place::Last => None,
    }
}

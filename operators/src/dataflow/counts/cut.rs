//! Lets a `BTreeMap` be searched by a predicate, such as "is before this time", where no row could stand for the place.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::btree_map::Range;
use std::ops::Bound::{Included, Unbounded};

/// A row as a map's key.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key<R>(pub(super) R);

/// The entries from the first whose key `is_below` does not hold for.
pub(super) fn range_from<'a, R: Ord, V>(
    map: &'a BTreeMap<Key<R>, V>,
    is_below: &impl Fn(&R) -> bool,
) -> Range<'a, Key<R>, V> {
    map.range::<dyn Place<R>, _>((Included(&Cut(is_below) as &dyn Place<R>), Unbounded))
}

struct Cut<F>(F);

/// A key, or a cut between two keys.
trait Place<R> {
    fn row(&self) -> Option<&R>;
    fn against(&self, row: &R) -> Ordering;
}

impl<R: Ord> Place<R> for Key<R> {
    fn row(&self) -> Option<&R> {
        Some(&self.0)
    }

    fn against(&self, row: &R) -> Ordering {
        self.0.cmp(row)
    }
}

impl<R, F: Fn(&R) -> bool> Place<R> for Cut<F> {
    fn row(&self) -> Option<&R> {
        None
    }

    fn against(&self, row: &R) -> Ordering {
        if self.0(row) { Ordering::Greater } else { Ordering::Less }
    }
}

impl<R> Borrow<R> for Key<R> {
    fn borrow(&self) -> &R {
        &self.0
    }
}

impl<'a, R: Ord + 'a> Borrow<dyn Place<R> + 'a> for Key<R> {
    fn borrow(&self) -> &(dyn Place<R> + 'a) {
        self
    }
}

impl<R> Ord for dyn Place<R> + '_ {
    fn cmp(&self, other: &Self) -> Ordering {
        match other.row() {
            Some(row) => self.against(row),
            None => self.row().map_or(Ordering::Equal, |row| other.against(row).reverse()),
        }
    }
}

impl<R> PartialOrd for dyn Place<R> + '_ {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<R> PartialEq for dyn Place<R> + '_ {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<R> Eq for dyn Place<R> + '_ {}

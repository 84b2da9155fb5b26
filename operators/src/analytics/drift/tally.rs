//! The aggregates that count a key's values.
//!
//! A distance reads every value, so a tree would buy nothing. Values are appended to a list that is sorted now and then.

use std::borrow::Cow;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Drift;
use super::figures::Counts;
use crate::Value;
use crate::aggregate::{Aggregate, Context};

/// No list shorter than this is worth sorting early.
const LEAST_UNSORTED: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    entries: Vec<(Value, i64)>,
    /// So many of the entries rise and are distinct.
    sorted: usize,
}

impl Tally {
    #[inline]
    fn update(&mut self, value: Value, diff: isize) {
        match self.entries[..self.sorted].binary_search_by(|entry| entry.0.cmp(&value)) {
            Ok(index) => self.entries[index].1 = self.entries[index].1.wrapping_add(diff as i64),
            Err(_) => {
                self.entries.push((value, diff as i64));
                self.sort_if_doubled();
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        self.entries.extend_from_slice(&other.entries);
        self.sort_if_doubled();
    }

    #[inline]
    fn sort_if_doubled(&mut self) {
        if self.entries.len() >= 2 * self.sorted + LEAST_UNSORTED {
            self.sort();
        }
    }

    /// The stable sort finds the runs that are in order, so a short tail costs one pass.
    fn sort(&mut self) {
        self.entries.sort_by(|a, b| a.0.cmp(&b.0));
        self.entries.dedup_by(|next, kept| {
            let is_repeat = next.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if is_repeat { next.1 } else { 0 });
            is_repeat
        });
        self.entries.retain(|entry| entry.1 != 0);
        self.sorted = self.entries.len();
    }

    fn in_order(&self) -> Cow<'_, Counts> {
        if self.sorted == self.entries.len() {
            return Cow::Borrowed(&self.entries);
        }
        let mut copy = self.clone();
        copy.sort();
        Cow::Owned(copy.entries)
    }

    fn live(&self) -> Cow<'_, Counts> {
        let mut counts = self.in_order();
        if counts.iter().any(|entry| entry.1 <= 0) {
            counts.to_mut().retain(|entry| entry.1 > 0);
        }
        counts
    }

    fn is_zero(&self) -> bool {
        self.in_order().iter().all(|entry| entry.1 == 0)
    }

    fn heap_bytes(&self) -> usize {
        self.entries.capacity() * size_of::<(Value, i64)>()
    }
}

/// The live values with their counts.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    /// Whether the state is read after each logical time, and so had better be kept in order.
    pub(super) is_live: bool,
}

impl<V: Clone + Into<Value>> Aggregate<V> for Counted {
    type State = Tally;
    type Output = Rc<Counts>;

    fn make(&self) -> Tally {
        Tally::default()
    }

    #[inline]
    fn update(&self, tally: &mut Tally, value: &V, diff: isize) {
        tally.update(value.clone().into(), diff);
    }

    fn merge(&self, tally: &mut Tally, other: &Tally) {
        tally.merge(other);
    }

    fn settle(&self, tally: &mut Tally) {
        if self.is_live && tally.sorted < tally.entries.len() {
            tally.sort();
        }
    }

    fn is_zero(&self, tally: &Tally) -> bool {
        tally.is_zero()
    }

    fn read(&self, tally: &Tally, _: &Context) -> Rc<Counts> {
        tally.live().into()
    }

    fn heap_bytes(&self, tally: &Tally) -> usize {
        tally.heap_bytes()
    }
}

/// The drift between the values that come with `false` and those that come with `true`.
#[derive(Clone, Copy)]
pub(super) struct Compared(pub(super) Counted);

impl<V: Clone + Into<Value>> Aggregate<(bool, V)> for Compared {
    type State = [Tally; 2];
    type Output = Drift;

    fn make(&self) -> [Tally; 2] {
        Default::default()
    }

    #[inline]
    fn update(&self, sides: &mut [Tally; 2], (is_new, value): &(bool, V), diff: isize) {
        self.0.update(&mut sides[usize::from(*is_new)], value, diff);
    }

    fn merge(&self, sides: &mut [Tally; 2], other: &[Tally; 2]) {
        sides.iter_mut().zip(other).for_each(|(side, other)| side.merge(other));
    }

    fn settle(&self, sides: &mut [Tally; 2]) {
        sides.iter_mut().for_each(|side| Aggregate::<V>::settle(&self.0, side));
    }

    fn is_zero(&self, sides: &[Tally; 2]) -> bool {
        sides.iter().all(Tally::is_zero)
    }

    fn read(&self, [old, new]: &[Tally; 2], _: &Context) -> Drift {
        Drift::between(&old.live(), &new.live())
    }

    fn heap_bytes(&self, sides: &[Tally; 2]) -> usize {
        sides.iter().map(Tally::heap_bytes).sum()
    }
}

//! The changes to the rows behind the first. Most never come forward, and so are never sorted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use crate::dataflow::changes::{Changes, net};

pub(super) struct Rest<R> {
    heap: BinaryHeap<Reverse<(R, isize)>>,
    /// Those that came since a row was last taken.
    unsorted: Changes<R>,
    /// The retractions since all were last netted.
    retractions: usize,
}

impl<R: Ord> Default for Rest<R> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<R: Ord> Rest<R> {
    pub(super) fn with_capacity(changes: usize) -> Self {
        Self { heap: BinaryHeap::new(), unsorted: Vec::with_capacity(changes), retractions: 0 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.heap.len() + self.unsorted.len()
    }

    #[inline]
    pub(super) fn push(&mut self, row: R, diff: isize) {
        self.retractions += usize::from(diff < 0);
        self.unsorted.push((row, diff));
    }

    /// Takes out the least row with the sum of its diffs, if it is `wanted`.
    pub(super) fn pop_if(&mut self, wanted: impl FnOnce(&R) -> bool) -> Option<(R, isize)> {
        self.heap.extend(mem::take(&mut self.unsorted).into_iter().map(Reverse));
        self.heap.peek().filter(|least| wanted(&least.0.0))?;
        let Reverse((row, mut count)) = self.heap.pop()?;
        while let Some(Reverse((_, diff))) = self.heap.peek().filter(|next| next.0.0 == row) {
            count = count.wrapping_add(*diff);
            self.heap.pop();
        }
        Some((row, count))
    }

    /// Cancels retractions against their rows, once there are enough of them to pay for it.
    #[inline]
    pub(super) fn tidy(&mut self) {
        if 4 * self.retractions > self.len() {
            self.unsorted.extend(mem::take(&mut self.heap).into_iter().map(|Reverse(change)| change));
            net(&mut self.unsorted);
            self.unsorted.shrink_to(2 * self.unsorted.len());
            self.retractions = 0;
        }
    }
}

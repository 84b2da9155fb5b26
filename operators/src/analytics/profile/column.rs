//! The changes to one path's values, as they travel between workers.

use std::num::Wrapping;

use differential_dataflow::Hashable;
use differential_dataflow::consolidation::consolidate;
use serde::{Deserialize, Serialize};

use super::label::Label;
use crate::Number;
use crate::document::Path;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Part {
    Column(Path, Box<Column>),
    /// The change in the number of documents, which every worker is told.
    Documents {
        worker: usize,
        diff: i128,
    },
}

impl Part {
    pub(super) fn route(&self) -> u64 {
        match self {
            Self::Column(path, _) => path.hashed(),
            Self::Documents { worker, .. } => *worker as u64,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Column {
    pub shape: Shape,
    pub numbers: Run<Number>,
    pub labels: Run<Label>,
    /// For each place in its short arrays of scalars, the values there.
    pub places: Vec<Column>,
}

impl Column {
    pub(super) fn append(&mut self, other: Self) {
        self.shape.add(&other.shape);
        self.numbers.counts.extend(other.numbers.counts);
        self.labels.counts.extend(other.labels.counts);
        other.places.into_iter().enumerate().for_each(|(index, place)| self.place(index).append(place));
    }

    pub(super) fn place(&mut self, index: usize) -> &mut Self {
        self.places.resize_with(self.places.len().max(index + 1), Self::default);
        &mut self.places[index]
    }

    pub(super) fn settle(&mut self) {
        self.numbers.settle();
        self.labels.settle();
        self.places.iter_mut().for_each(Self::settle);
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.numbers.counts)
            + size_of_val(&*self.labels.counts)
            + self.places.iter().map(Self::bytes).sum::<usize>()
    }
}

/// The counts that need no values. They are wide because a long array multiplies a diff.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Shape {
    /// In the order of [`JsonType`](crate::document::JsonType).
    pub types: [i128; 6],
    pub empty: i128,
    pub documents: i128,
}

impl Shape {
    pub(super) fn add(&mut self, other: &Self) {
        self.types.iter_mut().zip(other.types).for_each(|(count, diff)| *count += diff);
        self.empty += other.empty;
        self.documents += other.documents;
    }
}

/// Values with their diffs. It is sorted and netted whenever it has doubled, so its size follows the distinct values.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Run<V> {
    pub counts: Vec<(V, Wrapping<i64>)>,
    settled: usize,
}

impl<V> Default for Run<V> {
    fn default() -> Self {
        Self { counts: Vec::new(), settled: 0 }
    }
}

impl<V: Ord> Run<V> {
    /// Returns where the value is, until the run next settles.
    #[inline]
    pub(super) fn push(&mut self, value: V, diff: Wrapping<i64>) -> usize {
        if self.counts.len() >= 2 * self.settled + 4096 {
            self.settle();
        }
        if self.counts.is_empty() {
            // Where keys are data, most paths have one value.
            self.counts.reserve_exact(1);
        }
        self.counts.push((value, diff));
        self.counts.len() - 1
    }

    fn settle(&mut self) {
        consolidate(&mut self.counts);
        self.settled = self.counts.len();
    }

    /// Each value once, in rising order, with a diff that is not zero.
    pub(super) fn into_sorted(mut self) -> Vec<(V, i64)> {
        self.settle();
        self.counts.into_iter().map(|(value, diff)| (value, diff.0)).collect()
    }
}

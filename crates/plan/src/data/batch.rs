//! Changes as columns.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::array::Array;
use super::builder::ArrayBuilder;
use super::cell::Cell;
use super::packing;
use super::row::{Row, RowRef};
use super::rows::Rows;

/// Where a row stands in its logical time. Origins sort in the order of reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// The number of the block within the logical time. Of n processes, each has every nth number, from its own index.
    pub block: u32,
    /// The number of the record within the block.
    pub record: u32,
}

impl Origin {
    /// That of a row which is in no block: an earlier run stored it, or an operator made it.
    pub const NONE: Self = Self { block: u32::MAX, record: 0 };
}

impl From<Origin> for u64 {
    fn from(origin: Origin) -> Self {
        Self::from(origin.block) << 32 | Self::from(origin.record)
    }
}

impl From<u64> for Origin {
    fn from(number: u64) -> Self {
        Self { block: (number >> 32) as u32, record: number as u32 }
    }
}

/// The columns, the weights and the origins all have one entry for each row. A clone shares them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Packed", from = "Packed")]
pub struct Batch {
    pub columns: Vec<Array>,
    /// How many times each row is inserted, or retracted if it is negative. A row of weight 0 is not there.
    pub weights: Arc<[isize]>,
    pub origins: Arc<[Origin]>,
}

impl Batch {
    /// Of rows that an operator has made.
    pub fn new(columns: Vec<Array>, weights: Arc<[isize]>) -> Self {
        Self { columns, origins: vec![Origin::NONE; weights.len()].into(), weights }
    }

    /// As [`new`](Self::new), from packed rows with so many columns.
    pub fn of_rows(rows: &Rows, width: usize) -> Self {
        let mut batch = BatchBuilder::new(width, rows.len());
        rows.iter().for_each(|(row, weight)| batch.push_row(row, weight));
        batch.finish()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    #[inline]
    pub fn cell(&self, column: usize, index: usize) -> Cell {
        self.columns[column].cell(index)
    }

    /// Some `columns` of one row.
    pub fn row(&self, columns: &[usize], index: usize) -> Row {
        columns.iter().map(|&column| self.cell(column, index)).collect()
    }

    /// Adds some `columns` of every row to `rows`, with its weight.
    pub fn pack(&self, columns: &[usize], rows: &mut Rows) {
        let columns = Vec::from_iter(columns.iter().map(|&column| &self.columns[column]));
        for (index, weight) in self.changes() {
            for column in &columns {
                rows.push_from(column, index);
            }
            rows.end_row(weight);
        }
    }

    /// All its rows, packed.
    pub fn to_rows(&self) -> Rows {
        let is_natural = |integers: &&[i64]| integers.iter().fold(0, |bits, integer| bits | integer) >= 0;
        let naturals: Option<Vec<_>> = self.columns.iter().map(|column| column.integers().filter(is_natural)).collect();
        if let Some(columns) = naturals.filter(|_| !self.weights.contains(&0)) {
            return Rows::of_naturals(&columns, &self.weights);
        }
        let mut rows = Rows::with_capacity(self.len(), 8 * self.len() * self.columns.len());
        self.pack(&Vec::from_iter(0..self.columns.len()), &mut rows);
        rows
    }

    /// A column of event times. A cell that is no time, as a delete has, counts as 0.
    pub fn times(&self, column: usize) -> Cow<'_, [i64]> {
        match &self.columns[column] {
            // What lies under a null may be anything.
            column @ Array::Integers(times) if column.has_nulls() => times.iter().map(|it| it.unwrap_or(0)).collect(),
            Array::Integers(times) => Cow::Borrowed(times.values()),
            other => (0..self.len()).map(|index| other.cell(index).integer().unwrap_or(0)).collect(),
        }
    }

    /// The same columns, with a weight of 0 for each row whose index and weight do not pass `keeps`.
    pub fn masked(&self, mut keeps: impl FnMut(usize, isize) -> bool) -> Self {
        let weights = self.weights.iter().enumerate().map(|(at, &weight)| if keeps(at, weight) { weight } else { 0 });
        Self { weights: weights.collect(), ..self.clone() }
    }

    /// The index and the weight of each row that is there.
    #[inline]
    pub fn changes(&self) -> impl Iterator<Item = (usize, isize)> + Clone {
        self.weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0)
    }

    pub fn cells(&self, index: usize) -> impl Iterator<Item = Cell> {
        self.columns.iter().map(move |column| column.cell(index))
    }

    /// These columns, in this order.
    pub fn project(&self, columns: &[usize]) -> Self {
        let (weights, origins) = (self.weights.clone(), self.origins.clone());
        Self { columns: columns.iter().map(|&column| self.columns[column].clone()).collect(), weights, origins }
    }

    /// Retracts what it inserts, and the other way round.
    pub fn negated(self) -> Self {
        Self { weights: self.weights.iter().map(|weight| weight.saturating_neg()).collect(), ..self }
    }

    /// Without the rows of weight 0.
    pub fn compacted(self) -> Self {
        if self.weights.contains(&0) {
            self.take(&Vec::from_iter(self.changes().map(|(index, _)| index)))
        } else {
            self
        }
    }

    /// Only the rows whose indexes pass `keeps`.
    pub fn filter(self, mut keeps: impl FnMut(usize) -> bool) -> Self {
        let Some(first_gone) = (0..self.len()).find(|&index| !keeps(index)) else { return self };
        let indexes: Vec<_> =
            (0..first_gone).chain((first_gone + 1..self.len()).filter(|&index| keeps(index))).collect();
        self.take(&indexes)
    }

    /// The rows at these indexes.
    pub fn take(&self, indexes: &[usize]) -> Self {
        Self {
            columns: self.columns.iter().map(|column| column.take(indexes)).collect(),
            weights: indexes.iter().map(|&index| self.weights[index]).collect(),
            origins: indexes.iter().map(|&index| self.origins[index]).collect(),
        }
    }
}

/// A batch as it crosses between processes, without its rows of weight 0.
#[derive(Serialize, Deserialize)]
struct Packed {
    width: usize,
    rows: Rows,
    origins: Vec<Origin>,
}

impl From<Batch> for Packed {
    fn from(batch: Batch) -> Self {
        let origins = batch.changes().map(|(index, _)| batch.origins[index]).collect();
        Self { width: batch.columns.len(), rows: batch.to_rows(), origins }
    }
}

impl From<Packed> for Batch {
    fn from(Packed { width, rows, origins }: Packed) -> Self {
        Self { origins: origins.into(), ..Self::of_rows(&rows, width) }
    }
}

/// Makes a [`Batch`] of rows.
#[derive(Debug)]
pub struct BatchBuilder {
    columns: Vec<ArrayBuilder>,
    weights: Vec<isize>,
    origins: Vec<Origin>,
}

impl BatchBuilder {
    pub fn new(width: usize, capacity: usize) -> Self {
        let columns = (0..width).map(|_| ArrayBuilder::with_capacity(capacity)).collect();
        Self { columns, weights: Vec::with_capacity(capacity), origins: Vec::with_capacity(capacity) }
    }

    #[expect(clippy::len_without_is_empty, reason = "it only tells when to finish")]
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// Columns that get no cell get a null.
    #[inline]
    pub fn push(&mut self, cells: impl IntoIterator<Item = Cell>, weight: isize, origin: Origin) {
        let mut cells = cells.into_iter();
        self.columns.iter_mut().for_each(|column| column.push(cells.next().unwrap_or(Cell::Null)));
        self.weights.push(weight);
        self.origins.push(origin);
    }

    /// As [`push`](Self::push), for a row that has no origin.
    #[inline]
    fn push_row(&mut self, Row(mut rest): RowRef, weight: isize) {
        for column in &mut self.columns {
            rest = match packing::split_integer(rest) {
                Some((integer, rest)) => {
                    column.push_integer(integer);
                    rest
                }
                None => {
                    let (cell, rest) = packing::split_cell(rest).unwrap_or((Cell::Null, &[]));
                    column.push(cell);
                    rest
                }
            };
        }
        self.weights.push(weight);
        self.origins.push(Origin::NONE);
    }

    pub fn finish(self) -> Batch {
        let columns = self.columns.into_iter().map(ArrayBuilder::finish).collect();
        Batch { columns, weights: self.weights.into(), origins: self.origins.into() }
    }
}
